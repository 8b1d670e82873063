package widget

import (
	"slices"

	"delta/tui/look"
)

// Rows is the part of a [List] that does not depend on the type of its items.
//
// The selection follows an id. When its item goes away, the row stays, marked as gone, until the person moves: the
// next key must not fall on a neighbour.
type Rows struct {
	Name       string
	SearchHint string    // as in [ListConfig]
	Filter     string    // what the person typed after the slash
	Note       look.Line // shown in the top right corner
	MayMove    bool      // the next reply may take the selected row away
	// PreviewTop is the first line in sight of the selected row's preview. A new selection resets it.
	PreviewTop int

	columns  []look.Column
	cells    func(index int) []look.Line
	copyText func(index int) string

	ids     []string
	cursor  int
	top     int  // the first row in sight
	missing bool // the selected row was not in the last reply
	gone    bool // nor does its item exist elsewhere
	marked  map[string]bool

	loaded bool
	err    error
	more   bool // a paged list has more rows than were read

	moved, revisited bool // since the last pass
}

// Base returns r. A model that embeds a list has this method, through which the root model moves and draws the list.
func (r *Rows) Base() *Rows { return r }

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.ids) }

// Cursor is the index of the selected row.
func (r *Rows) Cursor() int { return r.cursor }

// Loaded reports whether a first reply has come.
func (r *Rows) Loaded() bool { return r.loaded }

// Err is why the last fetch failed, if it did.
func (r *Rows) Err() error { return r.err }

// Gone reports whether the selected row's item has gone.
func (r *Rows) Gone() bool { return r.gone }

// CopyText is what the selected row gives to the clipboard.
func (r *Rows) CopyText() string { return r.copyText(r.cursor) }

// Revisit is for a list that nobody has been reading: its selected row need not stay if the item has gone.
func (r *Rows) Revisit() {
	r.MayMove = true
	r.revisited = true
}

// MoveTo selects the row nearest to an index.
func (r *Rows) MoveTo(index int) {
	r.moved = true
	index = max(0, min(index, len(r.ids)-1))
	if index == r.cursor {
		return
	}
	r.cursor = index
	r.PreviewTop = 0
	r.missing = false
	r.gone = false
	r.MayMove = false
}

// MoveBy moves the selection down, or up for a negative number of rows.
func (r *Rows) MoveBy(rows int) { r.MoveTo(r.cursor + rows) }

// MoveToID selects the row with an id, or else the first.
func (r *Rows) MoveToID(id string) { r.MoveTo(slices.Index(r.ids, id)) }

// Click selects the nth of the rows in sight, if there is one.
func (r *Rows) Click(n int) {
	if r.top+n < len(r.ids) {
		r.MoveTo(r.top + n)
	}
}

// ToggleMark marks or unmarks the selected row, and moves down.
func (r *Rows) ToggleMark() {
	id := r.selectedID()
	if r.marked[id] {
		delete(r.marked, id)
	} else {
		r.marked[id] = true
	}
	r.MoveBy(1)
}

// HasMarks reports whether any row is marked.
func (r *Rows) HasMarks() bool { return len(r.marked) > 0 }

// ClearMarks unmarks every row.
func (r *Rows) ClearMarks() { clear(r.marked) }

func (r *Rows) selectedID() string {
	if len(r.ids) == 0 {
		return ""
	}
	return r.ids[r.cursor]
}

func (r *Rows) has(id string) bool {
	if r.gone && id == r.selectedID() {
		return false
	}
	return slices.Contains(r.ids, id)
}

// targetIDs are the marked rows, or else the selected one.
func (r *Rows) targetIDs() []string {
	if !r.HasMarks() && r.has(r.selectedID()) {
		return []string{r.selectedID()}
	}
	var ids []string
	for _, id := range r.ids {
		if r.marked[id] && r.has(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Position shows the selected row's number and the number of marks.
func (r *Rows) Position() look.Line {
	var position look.Line
	if len(r.ids) > 0 {
		more := ""
		if r.more {
			more = "+"
		}
		position = look.Muted.Textf("%d/%d%s", r.cursor+1, len(r.ids), more)
	}
	if r.HasMarks() {
		return look.Dotted(look.Warn.Textf("%d marked", len(r.marked)), position)
	}
	return position
}

// Draw returns the header, and only the rows that are in sight.
func (r *Rows) Draw(width, height int, showCursor bool) []look.Line {
	const gutter = 2
	room := max(height-1, 1)
	inner := width - gutter - 1
	r.top = min(r.top, r.cursor, len(r.ids)-room)
	r.top = max(r.top, r.cursor-room+1, 0)

	var visible [][]look.Line
	for i := r.top; i < min(r.top+room, len(r.ids)); i++ {
		visible = append(visible, r.cells(i))
	}
	columns := look.FitColumns(r.columns, visible)
	lines := []look.Line{look.Spaces(gutter) + look.Header(columns, inner)}
	for n, cells := range visible {
		index := r.top + n
		line := look.Row(columns, cells, inner)
		mark := look.Line(" ")
		if r.marked[r.ids[index]] {
			mark = look.Warn.Text("•")
		}
		switch {
		case index != r.cursor || !showCursor:
			line = " " + mark + line
		case r.gone:
			line = look.Spread(line.In(look.Faint), look.Warn.Text(" gone"), inner)
			line = (look.Muted.Text("▸") + mark + line + " ").Highlighted()
		default:
			line = (look.Title.Text("▸") + mark + line + " ").Highlighted()
		}
		lines = append(lines, line)
	}
	return lines
}
