package widget

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/look"
)

// Notice shows a text until it is closed.
type Notice struct {
	Title  string
	Body   Content
	Secret string // what y copies, if anything; it is never shown
	Wide   bool
}

func (n *Notice) opened(w *window) {
	w.title = n.Title
	w.wide = n.Wide
	w.target = Target{} // it does nothing to any row
}

func (n *Notice) press(w *window, key tea.KeyMsg) {
	w.scrolled = true
	switch key.String() {
	case "down", "j":
		w.scroll(1)
	case "up", "k":
		w.scroll(-1)
	case "y":
		if n.Secret != "" {
			w.stack.host.Terminal().SetClipboard(n.Secret)
			w.stack.host.ShowSuccess("Copied")
		}
	case "esc", "enter", "q", "?":
		w.close()
	}
}

func (n *Notice) draw(p *look.Page) lineRange {
	n.Body.drawAbove(p)
	return lineRange{}
}

func (n *Notice) hints() look.Line {
	return look.Join("  ", look.Hint("y", "copy").If(n.Secret != ""), look.Hint("esc", "close"))
}
