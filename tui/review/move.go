package review

import (
	"slices"

	"delta/tui/data"
	"delta/tui/diff"
	"delta/tui/look"
	"delta/tui/widget"
)

// lead is how many rows stay in sight above a place that the person jumps to.
const lead = 3

func (v *view) hasRows() bool { return v.shown() != nil && len(v.shown().rows) > 0 }

// current is the file that the cursor is in.
func (v *view) current() *file {
	d := v.shown()
	return d.files[d.fileAt(d.cursor)]
}

func (v *view) step(rows int) { v.shown().cursor += rows }

// Scroll moves the text, and the cursor with it.
func (v *view) Scroll(rows int) {
	if v.hasRows() {
		v.shown().top += rows
		v.step(rows)
	}
}

func (v *view) jump(row, above int) {
	d := v.shown()
	d.cursor = row
	d.top = row - above
}

func (v *view) nextFile(step int) {
	d := v.shown()
	index := d.fileAt(d.cursor)
	if step > 0 || d.cursor == d.starts[index] {
		index += step
	}
	if index >= 0 && index < len(d.files) {
		v.jump(d.starts[index], 0)
	}
}

// nextRow goes to the nearest row, in the direction of step, that begins a run of wanted ones.
func (v *view) nextRow(step int, wanted func(*document, *row) bool, none string) {
	d := v.shown()
	for i := d.cursor + step; i > 0 && i < len(d.rows); i += step {
		if wanted(d, &d.rows[i]) && !wanted(d, &d.rows[i-1]) {
			v.jump(i, lead)
			return
		}
	}
	v.host.ShowError(none)
}

func (v *view) nextHunk(step int) {
	isChange := func(d *document, r *row) bool {
		line := r.line(false)
		return line >= 0 && d.files[r.file].Lines[line].Changed()
	}
	v.nextRow(step, isChange, "There is no further hunk")
}

func (v *view) nextComment(step int) {
	v.nextRow(step, func(_ *document, r *row) bool { return r.kind == textRow && r.text.isComment }, "There is no further comment")
}

func (v *view) chooseFile() {
	d := v.shown()
	var choices []widget.Choice
	for i, f := range d.files {
		choices = append(choices, widget.Choice{
			Label: v.viewedMark(f) + " " + statusLetter(f) + " " + pathLine(look.Plain, f.Path),
			Note:  look.Join("  ", look.Muted.Text(f.bulk), counts(f)),
			Run:   func() { v.jump(d.starts[i], 0) },
		})
	}
	v.host.Open(&widget.Menu{Title: "Files", Choices: choices, Searchable: true})
}

func (v *view) Search(text string) {
	v.search = look.NewSearch(text)
	if text != "" && v.hasRows() {
		v.find(1)
	}
}

// find looks in paths and in code, that of folded files too, and goes round at the ends.
func (v *view) find(step int) {
	d := v.shown()
	index := d.fileAt(d.cursor)
	line := d.rows[d.cursor].line(v.onOldSide)
	for range len(d.files) + 1 {
		f := d.files[index]
		line += step
		for ; line >= -1 && line < len(f.Lines); line += step {
			if line < 0 && v.search.In(f.Path) || line >= 0 && f.Lines[line].Kind != diff.Gap && v.search.In(diff.Show(f.Lines[line].Text).Text) {
				v.showLine(index, line)
				return
			}
		}
		index = (index + step + len(d.files)) % len(d.files)
		line = -2
		if step < 0 {
			line = len(d.files[index].Lines)
		}
	}
	v.host.ShowError("The diff does not hold " + v.search.Text)
}

// showLine takes -1 for a file's title.
func (v *view) showLine(fileIndex, line int) {
	d := v.shown()
	f := d.files[fileIndex]
	if f.folded && line >= 0 {
		f.folded = false
		v.version++
		v.arrange()
	}
	v.onOldSide = line >= 0 && f.Lines[line].Kind == diff.Removed
	v.jump(d.rowOf(fileIndex, line), v.bodyHeight/3)
}

func (v *view) Cancel() bool {
	switch {
	case v.selecting:
		v.selecting = false
	case v.search.Text != "":
		v.search = look.Search{}
	default:
		return false
	}
	return true
}

// openRow shows what the cursor's row stands for.
func (v *view) openRow() {
	d := v.shown()
	switch d.rows[d.cursor].kind {
	case titleRow:
		v.fold()
	case gapRow:
		v.expand(moreContext)
	}
}

func (v *view) fold() {
	v.current().folded = !v.current().folded
	v.version++
}

// markViewed goes on to the next file, as the person is done with this one.
func (v *view) markViewed() {
	digest := v.current().digest
	v.progress.Viewed[digest] = !v.progress.Viewed[digest]
	if v.progress.Viewed[digest] {
		v.nextFile(1)
	}
}

// How many lines of context a key adds.
const moreContext, allContext = 20, 1 << 30

func (v *view) expand(more int) {
	d, f := v.shown(), v.current()
	switch {
	case f.Status == diff.Created, f.Status == diff.Deleted:
		v.host.ShowError("The diff has all of this file already")
	case v.change == nil || v.change.ContextPieces == 0 || f.Status == diff.Unparsed:
		v.host.ShowError("No more of this file is stored")
	case f.text != nil:
		v.expandWithText(d, f, more)
	default:
		data.Once(v.session, readWholeFile(*v.change, f.Path), func(text []string, err error) {
			if err != nil {
				v.host.ShowError(look.Capital(err.Error()))
				return
			}
			f.text = text
			v.expandWithText(d, f, more)
		})
	}
}

func (v *view) expandWithText(d *document, f *file, more int) {
	before := f.Lines
	if err := f.Expand(f.text, more); err != nil {
		v.host.ShowError(look.Capital(err.Error()))
		return
	}
	f.folded = false
	f.syntax = nil
	v.version++
	// The next layout finds the cursor's line by its index, which has moved.
	r := &d.rows[d.cursor]
	if index := r.line(false); index >= 0 && d.files[r.file] == f {
		was := before[index]
		isSame := func(line diff.Line) bool { return line.Old == was.Old && line.New == was.New }
		r.left = noPiece
		r.right.line = int32(slices.IndexFunc(f.Lines, isSame))
	}
}
