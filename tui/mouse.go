package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/look"
)

func (r *root) handleMouse(m tea.MouseMsg) {
	if m.Action != tea.MouseActionPress {
		return
	}
	switch m.Button {
	case tea.MouseButtonWheelUp:
		r.turnWheel(m, -1)
	case tea.MouseButtonWheelDown:
		r.turnWheel(m, 1)
	case tea.MouseButtonLeft:
		if r.signedIn() && !r.dialogs.IsOpen() && r.nav.full() == nil {
			r.filter.Blur()
			r.click(m)
		}
	}
}

func (r *root) turnWheel(m tea.MouseMsg, direction int) {
	const lines = 3
	previewInSight := !r.dialogs.IsOpen() || r.dialogBesidePreview()
	switch {
	case r.nav.full() != nil && !r.dialogs.IsOpen():
		r.nav.full().Scroll(direction * lines)
	case previewInSight && r.layout().preview.contains(m):
		r.nav.scrollPreview(direction * lines)
	case r.dialogs.IsOpen():
		r.dialogs.Scroll(direction * lines)
	default:
		r.nav.rows().MoveBy(direction)
	}
}

func (r *root) click(m tea.MouseMsg) {
	panes := r.layout()
	switch {
	case m.Y == 0:
		if i := partAt(r.screenTabs(), m.X-r.brand().Width()); i >= 0 {
			r.nav.showScreen(r.nav.screens[i])
		}
	case panes.preview.contains(m):
		r.nav.reading = true
	case panes.aside.contains(m):
		r.nav.showScreen(r.nav.screen().Aside.Opens)
	case panes.list.contains(m):
		r.nav.clickList(m.X-panes.list.x, m.Y-panes.list.y, panes.list.height)
	}
}

// clickList takes a place within the list's box.
func (n *navigation) clickList(x, y, height int) {
	const titleInset, firstRow = 3, 2
	if y == 0 && !n.isPushed() {
		if i := partAt(n.sectionTabs(), x-titleInset); i >= 0 {
			n.show(n.current, i)
		}
		return
	}
	n.reading = false
	if y >= firstRow && y < height-1 {
		n.rows().Click(y - firstRow)
	}
}

// partAt says which of some joined parts holds the cell x, or -1.
func partAt(parts []look.Line, x int) int {
	for i, part := range parts {
		if x >= 0 && x < part.Width() {
			return i
		}
		x -= part.Width()
	}
	return -1
}
