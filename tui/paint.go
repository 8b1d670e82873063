package tui

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"delta/tui/look"
	"delta/tui/loop"
)

// Bubble Tea paints on a ticker that never rests. One fast enough to show a key press within 16 ms takes about 1% of
// a core by itself. So it ticks slowly, and the painter sends what has changed at once.
const ticksPerSecond = 15

// painter keeps the last frame.
type painter struct {
	terminal  *loop.Terminal
	lines     []look.Line
	frame     string // empty when it must be drawn again
	paintedAt time.Time
}

func (p *painter) invalidate() { p.frame = "" }

// view returns the frame, and draws it first if it is out of date.
func (p *painter) view(draw func() []look.Line) string {
	if p.frame == "" {
		p.paintedAt = time.Now()
		p.paint(draw())
		p.frame = look.Frame(p.lines)
	}
	return p.frame
}

// paint writes the lines that differ from the last frame's. Bubble Tea's next tick writes the same, and still
// repaints everything after a resize or an editor.
func (p *painter) paint(lines []look.Line) {
	var changes strings.Builder
	for row, line := range lines {
		if row >= len(p.lines) || line != p.lines[row] {
			changes.WriteString(ansi.CursorPosition(0, row+1))
			changes.WriteString(string(line))
		}
	}
	p.lines = lines
	if changes.Len() > 0 {
		p.terminal.Send(changes.String())
	}
}
