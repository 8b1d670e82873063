package look

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Line is one row of styled text that is safe to draw. Lines join with +.
type Line string

// Bare is the text without its styles.
func (l Line) Bare() string { return ansi.Strip(string(l)) }

// If is the line if the condition holds, and else empty. [Join], [Dotted] and [Page.Field] leave out empty parts.
func (l Line) If(condition bool) Line {
	if condition {
		return l
	}
	return ""
}

// Cut shortens a line to width, and marks the cut.
func (l Line) Cut(width int) Line {
	if width <= 0 {
		return ""
	}
	if l.Width() <= width {
		return l
	}
	return Line(ansi.Truncate(string(l), width, "…"))
}

// Fit cuts or pads a line to exactly width.
func (l Line) Fit(width int) Line {
	has := l.Width()
	if has > width {
		l = l.Cut(width)
		has = l.Width()
	}
	return l + Spaces(width-has)
}

// FitRight is [Line.Fit] with the text at the right.
func (l Line) FitRight(width int) Line {
	l = l.Cut(width)
	return Spaces(width-l.Width()) + l
}

// Highlighted puts the selection's background behind a line.
func (l Line) Highlighted() Line { return l.On(selection) }

// In draws a line in one style instead of its own.
func (l Line) In(s Style) Line { return s.paint(l.Bare()) }

// Wrap breaks a line between words. A style that spans a break goes on after it.
func (l Line) Wrap(width int) []Line {
	width = max(width, 2)
	if l.Width() <= width {
		return []Line{l}
	}
	return split(ansi.Hardwrap(ansi.Wrap(string(l), width, ""), width, true))
}

// Chop is [Line.Wrap] for code: it breaks at the edge, and keeps every space.
func (l Line) Chop(width int) []Line {
	width = max(width, 2)
	if l.Width() <= width {
		return []Line{l}
	}
	return split(ansi.Hardwrap(string(l), width, true))
}

func split(wrapped string) []Line {
	var lines []Line
	carried := ""
	for row := range strings.SplitSeq(wrapped, "\n") {
		row = carried + row
		carried = ""
		if last := strings.LastIndexByte(row, ansi.ESC); last >= 0 && !strings.HasPrefix(row[last:], reset) {
			carried = row[last : last+strings.IndexByte(row[last:], 'm')+1]
			row += reset
		}
		lines = append(lines, Line(row))
	}
	return lines
}

// FromView takes the view of a Bubbles component whose text was made printable.
func FromView(view string) []Line {
	var lines []Line
	for row := range strings.SplitSeq(view, "\n") {
		lines = append(lines, Line(row))
	}
	return lines
}

// Spaces is n blank cells, or none for a negative n.
func Spaces(n int) Line { return Line(strings.Repeat(" ", max(n, 0))) }

// Rule is a horizontal line of n cells.
func (s Style) Rule(n int) Line { return s.paint(strings.Repeat("─", max(n, 0))) }

// Join puts a separator between the parts that are not empty.
func Join(separator Line, parts ...Line) Line {
	var joined Line
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += separator + part
		} else {
			joined += part
		}
	}
	return joined
}

// Dotted joins parts with a dot.
func Dotted(parts ...Line) Line { return Join(Faint.paint(" · "), parts...) }

// Spread puts two parts at the ends of a line. The left one gives way.
func Spread(left, right Line, width int) Line {
	right = right.Cut(width)
	return left.Fit(width-right.Width()) + right
}

// Hint shows a key and what it does.
func Hint(key, does string) Line { return Title.Text(key) + " " + Muted.Text(does) }
