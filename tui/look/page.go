package look

import (
	"slices"
	"strings"
)

// Page collects lines that are no wider than Width.
type Page struct {
	Width  int
	Height int // how many lines are in sight, where that is known
	Lines  []Line
}

// Add adds a line, wrapped.
func (p *Page) Add(line Line) { p.Lines = append(p.Lines, line.Wrap(p.Width)...) }

// Row adds a line, cut.
func (p *Page) Row(line Line) { p.Lines = append(p.Lines, line.Cut(p.Width)) }

// Gap adds a blank line, unless the page is empty or ends in one.
func (p *Page) Gap() {
	if len(p.Lines) > 0 && p.Lines[len(p.Lines)-1] != "" {
		p.Lines = append(p.Lines, "")
	}
}

// Text adds a text with its own line breaks. Runs of blank lines shrink to one, so none can push words out of sight.
func (p *Page) Text(s Style, text string) {
	for row := range strings.SplitSeq(strings.TrimSpace(sanitize(text)), "\n") {
		row = strings.TrimRight(row, " ")
		if row == "" {
			p.Gap()
		} else {
			p.Add(s.paint(row))
		}
	}
}

// Heading starts a part of the page. The note may be empty.
func (p *Page) Heading(title string, note Line) {
	p.Gap()
	line := Join(" ", Title.Text(title), note).Cut(p.Width-1) + " "
	p.Row(line + Faint.Rule(p.Width-line.Width()))
}

// Indented adds what fill writes, with one prefix before its first line and another, as wide, before the rest.
func (p *Page) Indented(first, rest Line, fill func(*Page)) {
	inner := Page{Width: p.Width - first.Width()}
	fill(&inner)
	prefix := first
	for _, line := range inner.Lines {
		p.Lines = append(p.Lines, prefix+line)
		prefix = rest
	}
}

// Item adds a line that wraps beside its bullet.
func (p *Page) Item(bullet, line Line) {
	p.Indented(bullet, Spaces(bullet.Width()), func(inner *Page) { inner.Add(line) })
}

// Field adds a labelled value, unless it is empty.
func (p *Page) Field(label string, value Line) {
	const labelWidth = 12
	if value != "" {
		p.Item(Muted.Text(label).Fit(labelWidth-1)+" ", value)
	}
}

// Failure adds an error, unless it is nil.
func (p *Page) Failure(err error) {
	if err != nil {
		p.Gap()
		p.Text(Bad, "✗ "+err.Error())
	}
}

// Advice adds a headline and what to do next, for a list with no rows.
func (p *Page) Advice(headline string, steps ...Line) {
	p.Add(Strong.Text(headline))
	p.Gap()
	for _, step := range steps {
		p.Add(step)
	}
}

// Window returns exactly height lines from the given one on.
func Window(lines []Line, from, height int) []Line {
	height = max(height, 0)
	from = max(0, min(from, len(lines)))
	shown := slices.Clone(lines[from:min(from+height, len(lines))])
	return append(shown, make([]Line, height-len(shown))...)
}
