package review

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"delta/tui/diff"
	"delta/tui/look"
)

type rowKind uint8

const (
	titleRow rowKind = iota // of a file
	codeRow
	gapRow
	textRow // a comment, or the console's own words
)

// piece is the part of a line that fits in one row, in bytes of its shown text.
type piece struct{ line, from, to int32 }

var noPiece = piece{line: -1}

// row is one line of the screen. Outside side by side, code is in right alone.
type row struct {
	kind        rowKind
	paired      bool
	file        int32
	left, right piece
	text        *textLine
}

type textLine struct {
	look.Line
	isComment bool
	draft     int // the index of a comment that has not been sent, or else -1
}

// line is the index of the row's line, or -1. Side by side, it prefers the side that is asked for.
func (r *row) line(old bool) int {
	if r.right.line < 0 || old && r.left.line >= 0 {
		return int(r.left.line)
	}
	return int(r.right.line)
}

// shape is all that a layout depends on. Its version rises with each fold, expansion and comment.
type shape struct {
	width   int
	paired  bool
	version int
}

// layOut breaks every line into rows, as none may be cut off, and keeps the person's place.
func (d *document) layOut(to shape, notes func(*file) map[int][]textLine) {
	wasOn := row{left: noPiece, right: noPiece}
	if len(d.rows) > 0 {
		wasOn = d.rows[d.cursor]
	}
	count := 0
	for _, f := range d.files {
		count += 3 + len(f.Lines)
	}
	d.rows = slices.Grow(d.rows[:0], count)
	d.starts = d.starts[:0]
	d.laidOutFor = to
	for i, f := range d.files {
		d.starts = append(d.starts, len(d.rows))
		l := layout{document: d, file: f, index: int32(i), notes: notes(f)}
		l.addFile()
	}
	if len(d.rows) > 0 {
		offset := d.cursor - d.top
		d.cursor = d.rowOf(int(wasOn.file), wasOn.line(false))
		d.top = max(d.cursor-offset, 0)
	}
}

// rowOf returns the first row of a line, or else the title of its file.
func (d *document) rowOf(fileIndex, line int) int {
	start := d.starts[fileIndex]
	for i := start; line >= 0 && i < len(d.rows) && int(d.rows[i].file) == fileIndex; i++ {
		if int(d.rows[i].left.line) == line || int(d.rows[i].right.line) == line {
			return i
		}
	}
	return start
}

// fileAt returns the index of the file that a row belongs to.
func (d *document) fileAt(row int) int { return sort.SearchInts(d.starts, row+1) - 1 }

// layout makes the rows of one file.
type layout struct {
	*document
	file  *file
	index int32
	notes map[int][]textLine // by the line that they follow; -1 is the title
}

func (l *layout) addFile() {
	f := l.file
	highest := 0
	for i := range f.Lines {
		highest = max(highest, f.Lines[i].Old, f.Lines[i].New)
	}
	f.digits = max(len(strconv.Itoa(highest)), 2)

	l.add(row{kind: titleRow, left: noPiece, right: noPiece})
	l.addNotes(-1)
	if f.folded {
		return
	}
	paired := l.laidOutFor.paired && (f.Status == diff.Modified || f.Status == diff.Renamed || f.Status == diff.Copied)
	for i := range f.Lines {
		line := &f.Lines[i]
		switch {
		case line.Kind == diff.Gap:
			l.add(row{kind: gapRow, left: noPiece, right: piece{line: int32(i)}})
		case !paired:
			l.addUnified(i)
		case line.Kind == diff.Context:
			l.addPair(i, i)
		case line.Kind == diff.Removed && line.Partner != 0:
			l.addPair(i, i+line.Partner)
		case line.Kind == diff.Removed:
			l.addPair(i, -1)
		case line.Partner == 0:
			l.addPair(-1, i)
		}
	}
	l.addText(textLine{}, -1)
}

func (l *layout) add(r row) {
	r.file = l.index
	l.rows = append(l.rows, r)
}

func (l *layout) addText(text textLine, line int) {
	l.add(row{kind: textRow, left: noPiece, right: piece{line: int32(line)}, text: &text})
}

func (l *layout) addNotes(line int) {
	if line >= 0 && l.file.Lines[line].NoNewline {
		side := map[diff.Kind]string{diff.Added: " after the change", diff.Removed: " before the change"}[l.file.Lines[line].Kind]
		l.addText(textLine{Line: look.Warn.Text("    no line break at the end of the file" + side)}, line)
	}
	for _, text := range l.notes[line] {
		l.addText(text, line)
	}
}

func (l *layout) addUnified(line int) {
	var room [4]piece
	for _, part := range l.pieces(room[:0], line, l.laidOutFor.width-unifiedGutter(l.file)) {
		l.add(row{kind: codeRow, left: noPiece, right: part})
	}
	l.addNotes(line)
}

func (l *layout) addPair(left, right int) {
	width := sideWidth(l.laidOutFor.width) - sideGutter(l.file)
	var leftRoom, rightRoom [4]piece
	lefts := l.pieces(leftRoom[:0], left, width)
	rights := l.pieces(rightRoom[:0], right, width)
	for i := range max(len(lefts), len(rights)) {
		r := row{kind: codeRow, paired: true, left: noPiece, right: noPiece}
		if i < len(lefts) {
			r.left = lefts[i]
		}
		if i < len(rights) {
			r.right = rights[i]
		}
		l.add(r)
	}
	if left >= 0 && left != right {
		l.addNotes(left)
	}
	if right >= 0 {
		l.addNotes(right)
	}
}

// wholeLine is the end of a piece that has all of its line.
const wholeLine = -1

func (l *layout) pieces(into []piece, line, width int) []piece {
	if line < 0 {
		return nil
	}
	width = max(width, 2)
	code := l.file.Lines[line].Text
	if surelyFits(code, width) {
		return append(into, piece{int32(line), 0, wholeLine})
	}
	text := diff.Show(code).Text
	start, cells := 0, 0
	for at := 0; at < len(text); {
		size, wide := 1, 1
		if text[at] >= 0x80 || at+1 < len(text) && text[at+1] >= 0x80 {
			var cluster string
			cluster, _, wide, _ = uniseg.FirstGraphemeClusterInString(text[at:], -1)
			size = len(cluster)
		}
		if cells+wide > width {
			into = append(into, piece{int32(line), int32(start), int32(at)})
			start, cells = at, 0
		}
		cells += wide
		at += size
	}
	return append(into, piece{int32(line), int32(start), int32(len(text))})
}

// surelyFits spares most lines from being measured.
func surelyFits(code string, width int) bool {
	const extraForTab = 3
	if len(code)+extraForTab*strings.Count(code, "\t") > width {
		return false
	}
	for i := range len(code) {
		if code[i] > '~' || code[i] < ' ' && code[i] != '\t' {
			return false
		}
	}
	return true
}

// A gutter has the cursor, the numbers, a border and the sign.
func unifiedGutter(f *file) int { return 2*f.digits + 5 }

func sideGutter(f *file) int { return f.digits + 4 }

func sideWidth(width int) int { return width / 2 }
