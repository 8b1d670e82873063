package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/data"
	"delta/tui/look"
)

// Confirm asks before a job that cannot be undone.
type Confirm struct {
	Title string // without the question mark
	Body  Content
	Job   data.Job
}

func (c *Confirm) opened(w *window) { w.title = c.Title + "?" }

func (c *Confirm) press(w *window, key tea.KeyMsg) {
	switch key.String() {
	case "y", "Y":
		w.close()
		if w.target.Gone() {
			w.stack.host.ShowError(GoneMessage)
			return
		}
		w.stack.host.Run(c.Job)
	case "n", "N", "esc", "q":
		w.close()
	}
}

func (c *Confirm) draw(p *look.Page) lineRange {
	c.Body.drawAbove(p)
	return lineRange{}
}

func (c *Confirm) hints() look.Line { return look.Hint("y", "yes") + "  " + look.Hint("n", "no") }
