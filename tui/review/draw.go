package review

import (
	"path"
	"slices"
	"strings"

	"delta/tui/diff"
	"delta/tui/look"
)

// Widths, in cells.
const (
	sidebarWidth    = 32
	sidebarFrom     = 116
	sideBySideFrom  = 160
	bothAtOnceFrom  = 190
	narrowestPaired = 60
)

func (v *view) paired() bool {
	return (v.width >= sideBySideFrom) != v.pairingSwitched && v.width >= narrowestPaired
}

func (v *view) hasSidebar() bool {
	d := v.shown()
	if d == nil || v.width < sidebarWidth+narrowestPaired {
		return false
	}
	hasRoom := v.width >= sidebarFrom && (!v.paired() || v.width >= bothAtOnceFrom)
	return (hasRoom && len(d.files) > 1) != v.sidebarSwitched
}

func (v *view) codeWidth() int {
	if v.hasSidebar() {
		return v.width - sidebarWidth
	}
	return v.width
}

func (v *view) Draw() []look.Line {
	d := v.shown()
	if d == nil || len(d.rows) == 0 {
		return slices.Concat(v.head, []look.Line{look.Faint.Rule(v.width)}, v.drawNoCode())
	}
	body := make([]look.Line, v.bodyHeight)
	for i := range min(len(body), len(d.rows)-d.top) {
		body[i] = v.drawRow(d, d.top+i)
	}
	if v.hasSidebar() {
		body = look.Beside(v.drawSidebar(d), body)
	}
	return slices.Concat(v.head, []look.Line{v.drawBar(d)}, body)
}

func (v *view) drawNoCode() []look.Line {
	page := look.Page{Width: v.width}
	page.Indented(" ", " ", func(p *look.Page) {
		switch {
		case v.err != nil:
			p.Failure(v.err)
			p.Add(look.Hint("r", "tries again."))
		case v.task == nil && v.session.Task.Details.Err != nil:
			p.Failure(v.session.Task.Details.Err)
		case v.shown() == nil:
			p.Add(look.Muted.Text("Loading…"))
		case v.showsSince:
			p.Add(look.Warn.Text("Nothing has changed since the last review."))
		default:
			p.Add(look.Warn.Text("There is no diff to show."))
			p.Gap()
			v.drawDetails(p)
		}
	})
	return page.Lines
}

// drawBar names the file that the cursor is in, whose title may have left the screen.
func (v *view) drawBar(d *document) look.Line {
	index := d.fileAt(d.cursor)
	viewed := len(d.files) - v.unviewed(d, func(*file) bool { return true })
	right := look.Dotted(
		look.Warn.Text("/"+v.search.Text).Cut(v.width/4).If(v.search.Text != ""),
		look.Notice.Textf(" since run %d ", v.sinceRun()).If(v.showsSince),
		look.Human.Cell(look.Count(len(v.progress.Drafts), "draft")).If(len(v.progress.Drafts) > 0),
		look.Muted.Textf("%d of %d viewed", viewed, len(d.files)),
	)
	right = " " + right + " " + look.Faint.Rule(1)
	left := look.Faint.Rule(1) + look.Muted.Textf(" %d/%d ", index+1, len(d.files)) + pathLine(look.Plain, d.files[index].Path)
	left = left.Cut(v.width-right.Width()-1) + " "
	return left + look.Faint.Rule(v.width-left.Width()-right.Width()) + right
}

func pathLine(style look.Style, name string) look.Line { return style.Text(diff.Show(name).Text) }

func (v *view) drawRow(d *document, index int) look.Line {
	r := &d.rows[index]
	f := d.files[r.file]
	width := d.laidOutFor.width
	pointer := look.Line(" ")
	chosen := v.isSelected(index)
	if index == d.cursor {
		pointer = look.Title.Text("▸")
	} else if chosen {
		pointer = look.Title.Text("▌")
	}
	switch {
	case r.kind == titleRow:
		return (pointer + v.drawTitle(f, width-1)).Highlighted()
	case r.kind == textRow:
		return pointer + r.text.Line
	case r.kind == gapRow:
		gap := &f.Lines[r.right.line]
		skipped := look.Muted.Text("⋯ " + look.Count(gap.Skipped, "unchanged line"))
		return pointer + look.Spaces(f.digits-1) + look.Join("  ", skipped, look.Example.Text(diff.Show(gap.Text).Text)).Cut(width-f.digits)
	case r.paired:
		onLeft := r.line(v.onOldSide) == int(r.left.line) && (v.onOldSide || r.left.line != r.right.line)
		left := v.drawSide(f, r.left, true, pointer.If(onLeft), sideWidth(width))
		return left + v.drawSide(f, r.right, false, pointer.If(!onLeft), sideWidth(width))
	}
	line := &f.Lines[r.right.line]
	numbers := number(f, r.right, line.Old) + " " + number(f, r.right, line.New)
	return v.gutter(pointer, numbers) + v.code(f, r.right, width-unifiedGutter(f)+1)
}

func (v *view) drawSide(f *file, part piece, old bool, pointer look.Line, width int) look.Line {
	if part.line < 0 {
		return v.gutter(pointer, look.Spaces(f.digits)).Fit(width)
	}
	n := f.Lines[part.line].New
	if old {
		n = f.Lines[part.line].Old
	}
	return v.gutter(pointer, number(f, part, n)) + v.code(f, part, width-sideGutter(f)+1)
}

// gutter ends with the mark of whose words the code is, behind which none of it can pass for the console's own.
func (v *view) gutter(pointer, numbers look.Line) look.Line {
	border := look.Faint.Text(" │")
	if v.voice() == look.Outside {
		border = " " + look.OutsideBar()
	}
	if pointer == "" || pointer == " " {
		return " " + numbers + border
	}
	return (pointer + numbers.In(look.Strong)).Highlighted() + border
}

func number(f *file, part piece, n int) look.Line {
	if n == 0 || part.from > 0 {
		return look.Spaces(f.digits)
	}
	return look.Muted.Textf("%*d", f.digits, n)
}

func (v *view) drawTitle(f *file, width int) look.Line {
	notes := look.Dotted(
		look.Bad.Text("! hidden characters").If(f.Conceals),
		look.Warn.Text(strings.Join(f.Notes(), ", ")),
		look.Warn.Text("! decides the check").If(v.change != nil && slices.Contains(v.change.TouchesChecks, f.Path)),
		look.Warn.Text("not changed").If(f.untouched),
		look.Muted.Text(f.bulk),
		look.Muted.Text("folded").If(f.folded && len(f.Lines) > 0),
	)
	right := " " + counts(f) + " "
	room := width - right.Width() - 4
	// A long path gives way, so that it cannot push a warning out of sight.
	name := tail(diff.Show(f.Path).Text, max(room-notes.Width()-2, room/3))
	return look.Spread(v.viewedMark(f)+" "+statusLetter(f)+" "+look.Strong.Text(name)+"  "+notes, right, width)
}

// tail keeps the end of a path.
func tail(name string, width int) string {
	letters := []rune(name)
	if len(letters) <= width {
		return name
	}
	return "…" + string(letters[len(letters)-max(width-1, 0):])
}

func counts(f *file) look.Line {
	return look.Join(" ", look.Good.Textf("+%d", f.Added).If(f.Added > 0), look.Bad.Textf("-%d", f.Removed).If(f.Removed > 0))
}

func (v *view) viewedMark(f *file) look.Line {
	if v.progress.Viewed[f.digest] {
		return look.Accent.Text("●")
	}
	return look.Muted.Text("○")
}

func statusLetter(f *file) look.Line {
	switch {
	case f.untouched:
		return look.Muted.Text("=")
	case f.Status == diff.Modified:
		return look.Muted.Text(string(f.Status))
	case f.Status == diff.Deleted, f.Status == diff.Unparsed:
		return look.Bad.Text(string(f.Status))
	}
	return look.Warn.Text(string(f.Status))
}

func (v *view) drawSidebar(d *document) []look.Line {
	const inner = sidebarWidth - 1
	current := d.fileAt(d.cursor)
	first := max(min(current-v.bodyHeight/2, len(d.files)-v.bodyHeight), 0)
	lines := make([]look.Line, v.bodyHeight)
	for i := range lines {
		line := look.Spaces(inner)
		if first+i < len(d.files) {
			line = v.drawListed(d.files[first+i], inner)
		}
		if first+i == current {
			line = line.Highlighted()
		}
		lines[i] = line + look.Faint.Text("│")
	}
	return lines
}

func (v *view) drawListed(f *file, width int) look.Line {
	right := " " + counts(f) + " "
	folder, name := path.Split(tail(diff.Show(f.Path).Text, width-right.Width()-5))
	style := look.Plain
	if f.bulk != "" {
		style = look.Muted
	}
	return look.Spread(" "+v.viewedMark(f)+" "+statusLetter(f)+" "+look.Muted.Text(folder)+style.Text(name), right, width)
}
