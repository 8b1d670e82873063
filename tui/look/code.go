package look

import (
	"regexp"
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// The grounds of a diff, for [Line.On]. Where a terminal has too few colours for them, the sign before a line says as much.
var (
	Added       = ground(colour("#17301f", "22", "", "#e3f8e6", "194", ""))
	Removed     = ground(colour("#3a1c26", "52", "", "#fde8ea", "224", ""))
	AddedWord   = wordGround(colour("#27603a", "28", "", "#a9e8b4", "157", ""))
	RemovedWord = wordGround(colour("#7a2b3d", "88", "", "#f8b9c0", "217", ""))
)

func ground(fill lipgloss.TerminalColor) Style {
	return newStyle(lipgloss.NewStyle(), lipgloss.NewStyle().Background(fill))
}

func wordGround(fill lipgloss.TerminalColor) Style {
	bold := lipgloss.NewStyle().Bold(true)
	return newStyle(bold, bold.Background(fill))
}

// On puts a ground behind a line.
func (l Line) On(ground Style) Line {
	return ground.paint(strings.ReplaceAll(string(l), reset, reset+ground.opening()))
}

// Search finds a text in any case. The zero value finds nothing.
type Search struct {
	Text    string
	lower   string
	pattern *regexp.Regexp
}

// NewSearch returns the search for a text, to the letter.
func NewSearch(text string) Search {
	if text == "" {
		return Search{}
	}
	pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(strings.ToValidUTF8(text, "")))
	return Search{Text: text, lower: strings.ToLower(text), pattern: pattern}
}

// In reports whether there is a match in a text. It is several times quicker than [Search.Matches].
func (s Search) In(text string) bool {
	return s.pattern != nil && strings.Contains(strings.ToLower(text), s.lower)
}

// Matches returns the start and end of each match, in bytes.
func (s Search) Matches(text string) [][]int {
	if !s.In(text) {
		return nil
	}
	return s.pattern.FindAllStringIndex(text, -1)
}

// Mark styles a text as one line, with its matches standing out.
func (s Search) Mark(style Style, text string) Line {
	var line Line
	done := 0
	for _, match := range s.Matches(text) {
		line += style.Text(text[done:match[0]]) + Notice.Text(text[match[0]:match[1]])
		done = match[1]
	}
	return line + style.Text(text[done:])
}

// OutsideBar is the gutter of outside text, in one cell.
func OutsideBar() Line { return outside.paint("▒") }

// Bare styles a text that stands behind the voice's gutter, and so needs no mark.
func (v Voice) Bare(text string) Line { return v.style().Text(text) }
