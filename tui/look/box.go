package look

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// BoxMargin is what a box's border and padding take from its width.
const BoxMargin = 4

// Box is a bordered pane. Lip Gloss cannot put titles in a border, and treats a height as a minimum.
type Box struct {
	Title, Corner, Foot Line // in the border: top left, top right, bottom right
	Focused             bool
	Flush               bool // the lines bring their own padding
	Lines               []Line
}

// Draw returns exactly height lines of exactly width cells.
func (b Box) Draw(width, height int) []Line {
	if width < BoxMargin || height < 2 {
		return make([]Line, max(height, 0))
	}
	border := Faint
	if b.Focused {
		border = Accent
	}
	edge := func(left, right Line) Line {
		if left != "" {
			left = " " + left.Cut(width-BoxMargin-2) + " "
		}
		if right != "" {
			right = " " + right + " "
		}
		room := width - BoxMargin - left.Width()
		if right.Width() > room {
			right = ""
		}
		return border.Rule(1) + left + border.Rule(room-right.Width()) + right + border.Rule(1)
	}
	side, padding := border.paint("│"), Line(" ")
	if b.Flush {
		padding = ""
	}
	drawn := append(make([]Line, 0, height), border.paint("╭")+edge(b.Title, b.Corner)+border.paint("╮"))
	for _, line := range Window(b.Lines, 0, height-2) {
		drawn = append(drawn, side+padding+line.Fit(width-2-2*len(padding))+padding+side)
	}
	return append(drawn, border.paint("╰")+edge("", b.Foot)+border.paint("╯"))
}

// Beside joins two blocks of the same height.
func Beside(left, right []Line) []Line {
	for i := range left {
		left[i] += right[i]
	}
	return left
}

// Overlay draws a block over the lines, with its top left corner at x and y.
func Overlay(lines, block []Line, x, y int) {
	for i, line := range block {
		if y+i >= 0 && y+i < len(lines) {
			under := string(lines[y+i])
			right := Line(ansi.TruncateLeft(under, x+line.Width(), ""))
			room := lines[y+i].Width() - x - line.Width()
			if right.Width() > room { // a wide character lay across the edge
				right = Line(ansi.TruncateLeft(under, x+line.Width()+1, ""))
			}
			lines[y+i] = Line(ansi.Truncate(under, x, "")).Fit(x) + reset + line + right.FitRight(room)
		}
	}
}

// Dim fades lines into the background.
func Dim(lines []Line, to Style) {
	for i, line := range lines {
		lines[i] = line.In(to)
	}
}

// Frame is what goes to the terminal.
func Frame(lines []Line) string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = string(line)
	}
	return strings.Join(rows, "\n")
}
