package tui

import (
	"slices"

	"delta/tui/look"
)

// action is a key and what it does. The footer, the help and the palette are all made from these.
type action struct {
	keys    []string // the first is the one shown
	label   string
	run     func()
	changes bool // a read-only console leaves it out
	onRow   bool // it needs a selected row that is still there
	bulk    bool // it applies to the marked rows, if there are any
	off     bool
	minor   bool // in the help and the palette, but not in the footer
}

// goes is an action that changes nothing in the daemon.
func goes(key, label string, run func()) action {
	return action{keys: []string{key}, label: label, run: run}
}

// opens is [goes] for the selected row.
func opens(key, label string, run func()) action {
	return action{keys: []string{key}, label: label, run: run, onRow: true}
}

// does is an action that changes something other than a row.
func does(key, label string, run func()) action {
	return action{keys: []string{key}, label: label, run: run, changes: true}
}

// alters is an action that changes the selected row.
func alters(key, label string, run func()) action {
	return action{keys: []string{key}, label: label, run: run, changes: true, onRow: true}
}

func (a action) when(possible bool) action {
	a.off = a.off || !possible
	return a
}

func (a action) or(keys ...string) action {
	a.keys = slices.Concat(a.keys, keys)
	return a
}

func (a action) inBulk() action {
	a.bulk = true
	return a
}

func (a action) quietly() action {
	a.minor = true
	return a
}

func keyName(key string) string {
	names := map[string]string{" ": "space", "up": "↑", "down": "↓", "left": "←", "right": "→"}
	if name, special := names[key]; special {
		return name
	}
	return key
}

func (a action) hint() look.Line { return look.Hint(keyName(a.keys[0]), a.label) }

// target is the rows that an action began on. A dialog stays bound to them, wherever the selection goes.
type target struct {
	rows *rows
	ids  []string
}

func (r *rows) targetOf(a action) target {
	switch {
	case a.bulk:
		return target{r, r.targetIDs()}
	case a.onRow:
		return target{r, []string{r.selectedID()}}
	}
	return target{}
}

func (t target) gone() bool {
	return slices.ContainsFunc(t.ids, func(id string) bool { return !t.rows.has(id) })
}

// settle lets the selection leave a row that the person's own action has cleared.
func (t target) settle() {
	if len(t.ids) > 0 {
		t.rows.moveOn = slices.Contains(t.ids, t.rows.selectedID())
		clear(t.rows.marked)
	}
}

func pick[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
