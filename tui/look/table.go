package look

import (
	"slices"
	"strings"
)

// Column describes one column of a list.
type Column struct {
	Title string
	Width int // zero for the columns that share the room left over
	Right bool
	Grows bool // to its widest cell, within reason
	From  int  // shown only in a list at least this wide
}

// Row sets cells in their columns, as a line of exactly width.
func Row(columns []Column, cells []Line, width int) Line {
	const roomyFrom = 60
	gap := Line(" ")
	if width >= roomyFrom {
		gap = "  "
	}
	spare := width + len(gap)
	sharing := 0
	for _, column := range columns {
		if column.From > width {
			continue
		}
		spare -= column.Width + len(gap)
		if column.Width == 0 {
			sharing++
		}
	}
	left := spare
	pieces := make([]string, 0, 16)
	for i, column := range columns {
		if column.From > width {
			continue
		}
		if i > 0 {
			pieces = append(pieces, string(gap))
		}
		room := column.Width
		if room == 0 {
			room = left / sharing
			left -= room
			sharing--
		}
		cell := cells[i].Cut(room)
		padding := Spaces(room - cell.Width())
		if column.Right {
			pieces = append(pieces, string(padding), string(cell))
		} else {
			pieces = append(pieces, string(cell), string(padding))
		}
	}
	row := Line(strings.Join(pieces, ""))
	if spare < 0 {
		return row.Fit(width)
	}
	return row
}

// FitColumns returns the columns, with those that grow as wide as the rows need.
func FitColumns(columns []Column, rows [][]Line) []Column {
	const widest = 14
	columns = slices.Clone(columns)
	for i := range columns {
		for _, cells := range rows {
			if columns[i].Grows {
				columns[i].Width = max(columns[i].Width, min(cells[i].Width(), widest))
			}
		}
	}
	return columns
}

// Header is the row of titles.
func Header(columns []Column, width int) Line {
	titles := make([]Line, len(columns))
	for i, column := range columns {
		titles[i] = Muted.paint(column.Title)
	}
	return Row(columns, titles, width)
}
