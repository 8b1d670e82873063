package tui

import (
	"fmt"
	"slices"
	"strings"

	"delta/tui/look"
)

// section is one list with its preview.
type section interface {
	list() *rows
	// load says which queries the section wants. It runs after every message.
	load()
	// preview fills the page for the selected row, and returns its title.
	preview(*look.Page) look.Line
	// empty says what to do next when there is no row.
	empty(*look.Page)
	actions() []action
}

// A paged list starts with firstPage rows, and doubles as the selection nears its end.
const firstPage, mostRows = 64, 4096

// rows is the part of a list that does not depend on the type of its items.
//
// The selection follows an id. When its item goes away, the row stays, marked as gone, until the person moves: the
// next key must not fall on a neighbour.
type rows struct {
	name     string
	columns  []look.Column
	cells    func(index int) []look.Line
	text     func(index int) string // what y copies
	searches string                 // if set, the daemon applies the filter, and this is its hint

	ids    []string
	cursor int
	absent bool // the row at the cursor was not in the last reply
	gone   bool // nor does its item exist elsewhere
	moveOn bool // the next reply may take the selected row away
	marked map[string]bool
	filter string

	loaded bool
	err    error
	limit  int // zero where the list is fetched whole
	more   bool
	note   look.Line // stands in for the count

	moved, revisited bool // since the last pass

	top, scroll int // the first row shown, and the preview's first line
}

func (r *rows) list() *rows { return r }

func (r *rows) selectedID() string {
	if len(r.ids) == 0 {
		return ""
	}
	return r.ids[r.cursor]
}

func (r *rows) has(id string) bool {
	return slices.Contains(r.ids, id) && (!r.gone || id != r.selectedID())
}

// targetIDs are the marked rows, or else the selected one.
func (r *rows) targetIDs() (ids []string) {
	for _, id := range r.ids {
		if r.marked[id] && r.has(id) {
			ids = append(ids, id)
		}
	}
	if len(r.marked) == 0 && r.has(r.selectedID()) {
		return []string{r.selectedID()}
	}
	return ids
}

// revisit is for a list that nobody has been reading: its selected row need not stay if the item has gone.
func (r *rows) revisit() { r.moveOn, r.revisited = true, true }

func (r *rows) moveTo(index int) {
	r.moved = true
	if index = max(0, min(index, len(r.ids)-1)); index != r.cursor {
		r.cursor, r.scroll, r.absent, r.gone, r.moveOn = index, 0, false, false, false
	}
}

func (r *rows) toggleMark() {
	if id := r.selectedID(); r.marked[id] {
		delete(r.marked, id)
	} else {
		r.marked[id] = true
	}
	r.moveTo(r.cursor + 1)
}

// listOf holds a section's items.
type listOf[T any] struct {
	rows
	items  []T
	id     func(T) string
	source query[[]T]
	shown  showing
	// restart says that the rows are those of an earlier search, so the next reply starts at its best match.
	restart bool
}

// showing is what the rows were last built from.
type showing struct {
	replies  int
	filter   string
	selected string
}

func (l *listOf[T]) init(name string, columns []look.Column, id func(T) string, cells func(T) []look.Line, text func(T) string) {
	l.id, l.rows = id, rows{name: name, columns: columns, marked: map[string]bool{}}
	l.cells = func(i int) []look.Line { return cells(l.items[i]) }
	l.text = func(i int) string { return text(l.items[i]) }
}

// want is [query.want] for the list's items. The rows stay until those of a new key come.
func (l *listOf[T]) want(sh *shell, key string, concern concern, fetch fetcher[[]T]) {
	if l.source.loaded {
		l.take(l.source.value, l.source.replies)
	}
	if l.err = l.source.err; l.revisited {
		l.revisited, l.source.pass = false, 0
	}
	l.source.want(sh, key, concern, fetch)
}

// wantPages is want for a list that may be too long to hold. page gets the number of rows to read.
func (l *listOf[T]) wantPages(sh *shell, key string, concern concern, page func(limit int) fetcher[[]T]) {
	if l.searches != "" {
		key += "\n" + l.filter
	}
	if key != l.source.key || l.limit == 0 {
		l.limit, l.restart, l.moveOn, l.source.loaded = firstPage, l.filter != "", true, false
	}
	if l.source.loaded && l.source.replies != l.shown.replies {
		l.more = len(l.source.value) >= l.limit
	}
	// Only the person's own moves load more. A row that new ones push down must not drag pages in behind it.
	switch full := len(l.source.value) >= l.limit; {
	case l.moved && full && l.limit < mostRows && l.cursor+firstPage/2 >= len(l.ids):
		l.limit, l.source.pass = 2*l.limit, 0
	case l.moved && l.cursor == 0:
		l.limit = firstPage
	}
	l.moved = false
	l.want(sh, key, concern, page(l.limit))
}

// take builds the rows from a reply, if it or anything else that they depend on is new.
func (l *listOf[T]) take(items []T, replies int) {
	was := l.shown
	if l.loaded && was == (showing{replies, l.filter, l.selectedID()}) {
		return
	}
	refiltered := was.filter != l.filter && l.searches == ""
	if l.restart {
		l.items, l.ids, l.cursor, l.restart = nil, nil, 0, false
	}
	l.show(items, refiltered || l.moveOn && replies != was.replies)
	if replies != was.replies {
		l.moveOn = false
	}
	l.loaded, l.shown = true, showing{replies, l.filter, l.selectedID()}
}

func (l *listOf[T]) show(items []T, mayMove bool) {
	selected, had := l.selected()
	selectedID, following := l.selectedID(), slices.Clone(l.ids[min(l.cursor+1, len(l.ids)):])
	l.items, l.ids = make([]T, 0, len(items)+1), make([]string, 0, len(items)+1)
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		id := l.id(item)
		// An item that moves while pages are read comes twice.
		if l.items = append(l.items, item); seen[id] || !l.matches(len(l.items)-1) {
			l.items = l.items[:len(l.items)-1]
		} else {
			l.ids, seen[id] = append(l.ids, id), true
		}
	}
	place := min(l.cursor, len(l.ids))
	if next := slices.IndexFunc(following, func(id string) bool { return seen[id] }); next >= 0 {
		place = slices.Index(l.ids, following[next])
	}
	switch l.absent, l.gone = false, false; {
	case seen[selectedID]:
		l.cursor = slices.Index(l.ids, selectedID)
	case had && !mayMove:
		l.items, l.ids = slices.Insert(l.items, place, selected), slices.Insert(l.ids, place, selectedID)
		l.cursor, l.absent, l.gone = place, true, true
	default:
		l.cursor, l.scroll = max(0, min(place, len(l.ids)-1)), 0
	}
}

func (l *listOf[T]) matches(index int) bool {
	if l.filter == "" || l.searches != "" {
		return true
	}
	row := strings.ToLower(look.Join(" ", l.cells(index)...).Bare())
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(l.filter)), func(word string) bool { return !strings.Contains(row, word) })
}

func (l *listOf[T]) selected() (item T, ok bool) {
	if len(l.items) == 0 {
		return item, false
	}
	return l.items[l.cursor], true
}

// current is the selected item, or the zero one.
func (l *listOf[T]) current() T {
	item, _ := l.selected()
	return item
}

// targets are the marked items, or else the selected one.
func (l *listOf[T]) targets() []T {
	return each(l.targetIDs(), func(id string) T { return l.items[slices.Index(l.ids, id)] })
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// count gives a number with its noun.
func count(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, pick(n == 1, "", "s")) }

func find[T any](items []T, matches func(T) bool) (item T, ok bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}
