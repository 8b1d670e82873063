// Package widget holds the parts that screens are made of: lists, actions, forms and other dialogs.
package widget

import (
	"slices"

	"delta/tui/look"
)

// Action is a key and what it does. The footer, the help and the command palette are all made from these.
type Action struct {
	Keys  []string // as Bubble Tea names them; the first is the one shown
	Label string
	Run   func()

	Writes    bool // a read-only console leaves it out
	NeedsRow  bool // it needs a selected row that is still there
	OnMarked  bool // it applies to the marked rows, if there are any
	NoRepeat  bool // a second press, right after the first, does nothing
	Disabled  bool
	Secondary bool // in the help and the palette, but not in the footer
}

// Key is an action that needs no row, and changes nothing in the daemon.
func Key(key, label string, run func()) Action {
	return Action{Keys: []string{key}, Label: label, Run: run}
}

// RowKey is an action on the selected row that changes nothing in the daemon.
func RowKey(key, label string, run func()) Action {
	return Action{Keys: []string{key}, Label: label, Run: run, NeedsRow: true}
}

// WriteKey is an action that changes something in the daemon, and needs no row.
func WriteKey(key, label string, run func()) Action {
	return Action{Keys: []string{key}, Label: label, Run: run, Writes: true}
}

// RowWriteKey is an action that changes the selected row in the daemon.
func RowWriteKey(key, label string, run func()) Action {
	return Action{Keys: []string{key}, Label: label, Run: run, Writes: true, NeedsRow: true}
}

// If disables the action unless it is possible.
func (a Action) If(possible bool) Action {
	a.Disabled = a.Disabled || !possible
	return a
}

// Or binds more keys.
func (a Action) Or(keys ...string) Action {
	a.Keys = slices.Concat(a.Keys, keys)
	return a
}

// Bulk lets the action apply to the marked rows.
func (a Action) Bulk() Action {
	a.OnMarked = true
	return a
}

// Deliberate keeps a second press from falling on something that the person has not seen.
func (a Action) Deliberate() Action {
	a.NoRepeat = true
	return a
}

// Unlisted keeps the action out of the footer.
func (a Action) Unlisted() Action {
	a.Secondary = true
	return a
}

// Hint shows the action's first key and its label.
func (a Action) Hint() look.Line { return look.Hint(KeyName(a.Keys[0]), a.Label) }

// KeyName is a key as the console shows it.
func KeyName(key string) string {
	switch key {
	case " ":
		return "space"
	case "up":
		return "↑"
	case "down":
		return "↓"
	case "left":
		return "←"
	case "right":
		return "→"
	}
	return key
}

// GoneMessage says why an action on a row that has gone did nothing.
const GoneMessage = "That is no longer here, so nothing was done"

// GoneWarning stands above whatever shows a row that has gone.
func GoneWarning() look.Line {
	return look.Notice.Text(" gone ") + look.Warn.Text(" This ended or was dealt with elsewhere.")
}

// Target is the rows that an action began on. A dialog stays bound to them, wherever the selection goes.
type Target struct {
	rows *Rows
	ids  []string
}

// TargetOf returns the rows that an action would apply to now.
func (r *Rows) TargetOf(action Action) Target {
	switch {
	case action.OnMarked:
		return Target{r, r.targetIDs()}
	case action.NeedsRow:
		return Target{r, []string{r.selectedID()}}
	}
	return Target{}
}

// Gone reports whether any of the rows has gone.
func (t Target) Gone() bool {
	return slices.ContainsFunc(t.ids, func(id string) bool { return !t.rows.has(id) })
}

// Done is for after the action has succeeded. It drops the marks, and lets the selection leave a row that the
// person's own action has cleared.
func (t Target) Done() {
	if len(t.ids) == 0 {
		return
	}
	t.rows.MayMove = slices.Contains(t.ids, t.rows.selectedID())
	t.rows.ClearMarks()
}
