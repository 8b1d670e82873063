package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/look"
)

const wheelLines = 3

func (c *console) pointed(m tea.MouseMsg) {
	if m.Action != tea.MouseActionPress {
		return
	}
	turn := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -1, tea.MouseButtonWheelDown: 1}[m.Button]
	r, places := c.section().list(), c.layout()
	switch {
	case turn != 0 && places.preview.holds(m) && (len(c.dialogs) == 0 || c.besidePreview()):
		c.scrollPreview(turn * wheelLines)
	case len(c.dialogs) > 0:
		c.topDialog().base().scrollBy(turn * wheelLines)
	case turn != 0:
		r.moveTo(r.cursor + turn)
	case m.Button == tea.MouseButtonLeft && c.link != unstarted:
		c.filtering = false
		c.click(m, places)
	}
}

func (c *console) click(m tea.MouseMsg, places layout) {
	const titleInset, firstRow = 3, 2
	r := c.section().list()
	switch {
	case m.Y == 0:
		if i := partAt(c.tabs(), m.X-c.brand().Width()); i >= 0 {
			c.show(i, c.screens[i].at)
		}
	case places.preview.holds(m):
		c.reading = true
	case places.glance.holds(m):
		c.show(1, 0)
	case !places.list.holds(m):
	case m.Y == places.list.y && len(c.trail) == 0:
		if i := partAt(c.sectionTabs(), m.X-titleInset); i >= 0 {
			c.show(c.at, i)
		}
	default:
		c.reading = false
		if row := m.Y - places.list.y - firstRow; row >= 0 && row < places.list.height-firstRow-1 && r.top+row < len(r.ids) {
			r.moveTo(r.top + row)
		}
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
