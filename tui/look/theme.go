// Package look is the console's theme and typography.
//
// Everything is drawn from a [Line], and a string becomes a Line only by passing through a [Style], which makes it
// harmless. So the compiler finds stored text that would reach the terminal raw.
package look

import (
	"fmt"
	"strings"
	"sync"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"delta/protocol"
)

// The palette, for dark and light backgrounds and each depth of colour.
var (
	blue      = colour("#7aa2f7", "111", "12", "#2b5bd7", "26", "4")
	cyan      = colour("#7dcfff", "117", "6", "#0b7285", "30", "6")
	green     = colour("#9ece6a", "149", "2", "#2f7d32", "28", "2")
	yellow    = colour("#e8c46a", "221", "11", "#8f6400", "94", "3")
	orange    = colour("#ff9e64", "215", "3", "#b8480b", "166", "3")
	red       = colour("#f7768e", "210", "9", "#c62840", "160", "1")
	violet    = colour("#c7a4ff", "183", "13", "#7b3fc9", "91", "5")
	grey      = colour("#8b93b5", "246", "7", "#666d85", "242", "8")
	slate     = colour("#454c6d", "240", "8", "#b4b9ca", "249", "8")
	paper     = colour("#16161e", "233", "0", "#ffffff", "231", "15")
	highlight = colour("#293253", "236", "", "#dde5fb", "254", "")
)

func colour(dark, dark256, dark16, light, light256, light16 string) lipgloss.TerminalColor {
	return lipgloss.CompleteAdaptiveColor{
		Dark:  lipgloss.CompleteColor{TrueColor: dark, ANSI256: dark256, ANSI: dark16},
		Light: lipgloss.CompleteColor{TrueColor: light, ANSI256: light256, ANSI: light16},
	}
}

// The styles. Orange belongs to outside text alone, and violet to people.
var (
	Plain   = style(nil, lipgloss.NewStyle())
	Strong  = style(nil, lipgloss.NewStyle().Bold(true))
	Muted   = style(grey, lipgloss.NewStyle())
	Example = style(grey, lipgloss.NewStyle().Italic(true))
	Faint   = style(slate, lipgloss.NewStyle())
	Accent  = style(blue, lipgloss.NewStyle())
	Title   = style(blue, lipgloss.NewStyle().Bold(true))
	Code    = style(cyan, lipgloss.NewStyle())
	Good    = style(green, lipgloss.NewStyle())
	Warn    = style(yellow, lipgloss.NewStyle())
	Bad     = style(red, lipgloss.NewStyle())
	Current = badge(blue)
	Notice  = badge(yellow)
	Alarm   = badge(red)

	emphasis     = style(nil, lipgloss.NewStyle().Italic(true))
	outside      = style(orange, lipgloss.NewStyle())
	outsideBadge = badge(orange)
	human        = style(violet, lipgloss.NewStyle())
	humanName    = style(violet, lipgloss.NewStyle().Bold(true))
	selection    = newStyle(lipgloss.NewStyle(), lipgloss.NewStyle().Background(highlight))
)

// colourless is settled on first use. Without colour, bold and reverse video are kept: the cursor needs them.
var colourless = sync.OnceValue(func() bool {
	none := lipgloss.ColorProfile() == termenv.Ascii
	if none {
		lipgloss.SetColorProfile(termenv.ANSI)
	}
	return none
})

// Style turns text into a [Line].
type Style struct {
	// Gloss is the style in the form that Bubbles' components take.
	Gloss func() lipgloss.Style
	// opening is worked out once, as a frame has many hundreds of styled pieces.
	opening func() string
}

func newStyle(plain, coloured lipgloss.Style) Style {
	gloss := func() lipgloss.Style {
		if colourless() {
			return plain
		}
		return coloured
	}
	return Style{Gloss: gloss, opening: sync.OnceValue(func() string {
		opening, _, _ := strings.Cut(gloss().Render("x"), "x")
		return opening
	})}
}

func style(ink lipgloss.TerminalColor, base lipgloss.Style) Style {
	if ink == nil {
		return newStyle(base, base)
	}
	return newStyle(base, base.Foreground(ink))
}

func badge(fill lipgloss.TerminalColor) Style {
	bold := lipgloss.NewStyle().Bold(true)
	return newStyle(bold.Reverse(true), bold.Foreground(paper).Background(fill))
}

const reset = "\x1b[0m"

// Text styles text as one line.
func (s Style) Text(text string) Line {
	return s.paint(strings.ReplaceAll(sanitize(text), "\n", " "))
}

// Code is [Style.Text] for a line of code, in which every hidden character is marked.
func (s Style) Code(text string) Line {
	return s.paint(strings.ReplaceAll(sanitizeCode(text), "\n", " "))
}

// Textf is [Style.Text] with a format.
func (s Style) Textf(format string, args ...any) Line { return s.Text(fmt.Sprintf(format, args...)) }

// Cell is [Style.Text] for a place that shows only the start of a text.
func (s Style) Cell(text string) Line {
	const widest = 240
	return s.Text(protocol.PrintableLine(protocol.Shorten(text, widest)))
}

func (s Style) paint(safe string) Line {
	if opening := s.opening(); opening != "" && safe != "" {
		return Line(opening + safe + reset)
	}
	return Line(safe)
}

// sanitize makes text printable. It drops soft hyphens, as terminals disagree on their width.
func sanitize(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return hollow(strings.ReplaceAll(protocol.Printable(text), "\u00ad", ""))
}

func sanitizeCode(text string) string { return hollow(protocol.PrintableCode(text)) }

// hollow swaps the marks of people and of outside text for hollow ones, so that no text can draw them.
func hollow(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '◆', '♦', '⬥', '⯁':
			return '◇'
		case '┃':
			return '│'
		case '▒':
			return '░'
		}
		return r
	}, text)
}
