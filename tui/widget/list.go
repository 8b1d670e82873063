package widget

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"delta/tui/data"
	"delta/tui/look"
)

// A paged list starts with FirstPage rows, and doubles as the selection nears its end, up to MaxRows.
const (
	FirstPage = 64
	MaxRows   = 4096
)

// ListConfig describes a list. All but SearchHint are required.
type ListConfig[T any] struct {
	Name    string
	Columns []look.Column
	// ID must be unique, and stay the same while the item does. Of two items with one id, only the first is shown.
	ID func(T) string
	// Cells returns one cell for each column.
	Cells func(T) []look.Line
	// Copy is what the key y copies.
	Copy func(T) string
	// SearchHint is set where the daemon applies the filter, which the request must then pass on.
	// Without it, the list filters the text of its own rows.
	SearchHint string
}

// List is a table of items from the daemon, with a selection, marks and a filter.
type List[T any] struct {
	Rows
	// Query holds the daemon's last reply, before any filter.
	Query data.Query[[]T]

	items []T
	id    func(T) string
	built buildInputs

	pages     pagesKey
	limit     int  // how many rows a paged list reads
	newSearch bool // the rows are those of an earlier search, so the next reply starts at its best match
}

type pagesKey struct {
	key    any
	search string
}

// buildInputs is what the rows were last built from.
type buildInputs struct {
	replies  int
	filter   string
	selected string
}

// NewList returns an empty list. Fill it after every message with one of Watch, WatchPages and SetItems.
func NewList[T any](config ListConfig[T]) *List[T] {
	if config.Name == "" || len(config.Columns) == 0 || config.ID == nil || config.Cells == nil || config.Copy == nil {
		panic(fmt.Sprintf("list %q needs a Name, Columns, ID, Cells and Copy", config.Name))
	}
	l := &List[T]{id: config.ID}
	l.Rows = Rows{Name: config.Name, SearchHint: config.SearchHint, columns: config.Columns, marked: map[string]bool{}}
	l.copyText = func(index int) string { return config.Copy(l.items[index]) }
	l.cells = func(index int) []look.Line {
		cells := config.Cells(l.items[index])
		if len(cells) != len(config.Columns) {
			panic(fmt.Sprintf("list %q has %d columns, but a row has %d cells", config.Name, len(config.Columns), len(cells)))
		}
		return cells
	}
	return l
}

// Watch is [data.Query.Watch] for the list's items. The rows stay until those of a new request come.
func (l *List[T]) Watch(s *data.Session, request data.Request[[]T], trigger data.Trigger) {
	if l.Query.Loaded {
		l.SetItems(l.Query.Value, l.Query.Replies)
	}
	l.err = l.Query.Err
	if l.revisited {
		l.revisited = false
		l.Query.Refresh()
	}
	l.Query.Watch(s, request, trigger)
}

// WatchPages is Watch for a list that may be too long to hold. fetch is told how many rows to read.
// The key is all that fetch depends on, apart from the filter.
func (l *List[T]) WatchPages(s *data.Session, key any, fetch func(limit int) data.Fetch[[]T], trigger data.Trigger) {
	pages := pagesKey{key: key}
	if l.SearchHint != "" {
		pages.search = l.Filter
	}
	if l.limit == 0 || !reflect.DeepEqual(pages, l.pages) {
		l.pages = pages
		l.limit = FirstPage
		l.newSearch = l.Filter != ""
		l.MayMove = true
		l.Query.Loaded = false
	}
	full := len(l.Query.Value) >= l.limit
	if l.Query.Loaded && l.Query.Replies != l.built.replies {
		l.more = full
	}
	// Only the person's own moves load more. A row that new ones push down must not drag pages in behind it.
	if l.moved {
		l.moved = false
		nearEnd := l.cursor+FirstPage/2 >= len(l.ids)
		if full && nearEnd && l.limit < MaxRows {
			l.limit *= 2
			l.Query.Refresh()
		} else if l.cursor == 0 {
			l.limit = FirstPage
		}
	}
	l.Watch(s, data.Request[[]T]{Key: pages, Fetch: fetch(l.limit)}, trigger)
}

// Rewind takes a paged list back to its first page and row.
func (l *List[T]) Rewind() {
	l.limit = 0
	l.MoveTo(0)
}

// SetItems fills the list from another query's value, given with that query's count of replies.
func (l *List[T]) SetItems(items []T, replies int) {
	before := l.built
	if l.loaded && before == (buildInputs{replies, l.Filter, l.selectedID()}) {
		return
	}
	newReply := replies != before.replies
	newFilter := l.Filter != before.filter && l.SearchHint == ""
	if l.newSearch {
		l.newSearch = false
		l.items = nil
		l.ids = nil
		l.cursor = 0
	}
	l.rebuild(items, newFilter || l.MayMove && newReply)
	if newReply {
		l.MayMove = false
	}
	l.loaded = true
	l.built = buildInputs{replies, l.Filter, l.selectedID()}
}

// rebuild replaces the rows, and finds the selection again.
func (l *List[T]) rebuild(items []T, mayMove bool) {
	selected, hadSelection := l.Selected()
	selectedID := l.selectedID()
	below := l.ids[min(l.cursor+1, len(l.ids)):]
	shown := l.fill(items)

	// Where the selected row would be: above the nearest of its old successors.
	place := min(l.cursor, len(l.ids))
	for _, id := range below {
		if shown[id] {
			place = slices.Index(l.ids, id)
			break
		}
	}
	l.missing = false
	l.gone = false
	switch {
	case shown[selectedID]:
		l.cursor = slices.Index(l.ids, selectedID)
	case hadSelection && !mayMove:
		l.items = slices.Insert(l.items, place, selected)
		l.ids = slices.Insert(l.ids, place, selectedID)
		l.cursor = place
		l.missing = true
		l.gone = true
	default:
		l.cursor = max(0, min(place, len(l.ids)-1))
		l.PreviewTop = 0
	}
}

// fill makes rows of the items that pass the filter, and returns their ids.
func (l *List[T]) fill(items []T) map[string]bool {
	l.items = make([]T, 0, len(items)+1)
	l.ids = make([]string, 0, len(items)+1)
	shown := make(map[string]bool, len(items))
	for _, item := range items {
		id := l.id(item)
		if shown[id] { // an item that moves while pages are read comes twice
			continue
		}
		last := len(l.items)
		l.items = append(l.items, item)
		if !l.passesFilter(last) {
			l.items = l.items[:last]
			continue
		}
		l.ids = append(l.ids, id)
		shown[id] = true
	}
	return shown
}

func (l *List[T]) passesFilter(index int) bool {
	if l.Filter == "" || l.SearchHint != "" {
		return true
	}
	row := strings.ToLower(look.Join(" ", l.cells(index)...).Bare())
	for word := range strings.FieldsSeq(strings.ToLower(l.Filter)) {
		if !strings.Contains(row, word) {
			return false
		}
	}
	return true
}

// Items are those of the rows, in order.
func (l *List[T]) Items() []T { return l.items }

// Selected returns the selected item, unless the list is empty.
func (l *List[T]) Selected() (T, bool) {
	if len(l.items) == 0 {
		var zero T
		return zero, false
	}
	return l.items[l.cursor], true
}

// Current is the selected item, or the zero one in an empty list.
func (l *List[T]) Current() T {
	item, _ := l.Selected()
	return item
}

// Targets are the items of a bulk action: the marked ones, or else the selected one.
func (l *List[T]) Targets() []T {
	var targets []T
	for _, id := range l.targetIDs() {
		targets = append(targets, l.items[slices.Index(l.ids, id)])
	}
	return targets
}

// Missing reports whether the selected row was not in the last reply. It then counts as gone, unless its owner
// knows better and calls SetGone.
func (l *List[T]) Missing() bool { return l.missing }

// SetGone says whether the item of a missing row has gone, or only left the page.
func (l *List[T]) SetGone(gone bool) { l.gone = gone }

// SetCurrent brings the item of a missing row up to date.
func (l *List[T]) SetCurrent(item T) { l.items[l.cursor] = item }
