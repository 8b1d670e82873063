package tui

import (
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"delta/tui/look"
)

// Bubble Tea paints on a ticker that never rests. One fast enough to show a key press within 16 ms takes about 1% of
// a core by itself. So it ticks slowly, and [console.paintAhead] sends what has changed at once.
const ticksPerSecond = 15

// View implements [tea.Model].
func (c *console) View() string {
	if c.frame == "" {
		c.drawnAt = time.Now()
		lines := c.draw()
		c.paintAhead(lines)
		c.frame = look.Frame(lines)
	}
	return c.frame
}

// paintAhead writes the lines that differ from the last frame's. Bubble Tea's next tick writes the same, and still
// repaints everything after a resize or an editor.
func (c *console) paintAhead(lines []look.Line) {
	var changes strings.Builder
	for row, line := range lines {
		if row >= len(c.painted) || line != c.painted[row] {
			changes.WriteString(ansi.CursorPosition(0, row+1))
			changes.WriteString(string(line))
		}
	}
	if c.painted = lines; changes.Len() > 0 {
		c.tell(changes.String())
	}
}
