package tui

import tea "github.com/charmbracelet/bubbletea"

// From wideFrom columns on, the preview stands beside the list; below, under it.
const wideFrom, roomyFrom, leastWidth, leastHeight = 104, 160, 40, 12

type area struct{ x, y, width, height int }

func (a area) holds(m tea.MouseMsg) bool {
	return m.X >= a.x && m.X < a.x+a.width && m.Y >= a.y && m.Y < a.y+a.height
}

// layout places the panes between the header and the footer. One with no height is not shown.
type layout struct{ list, glance, preview area }

func (c *console) wide() bool { return c.width >= wideFrom }

func (c *console) layout() (l layout) {
	height := c.height - 2
	if c.banner() != "" {
		height--
	}
	switch {
	case c.wide():
		left := c.width * pick(c.width < roomyFrom, 53, 50) / 100
		l.list, l.preview = area{0, 1, left, height}, area{left, 1, c.width - left, height}
		if c.section() == section(c.inbox) && height >= 20 {
			l.list.height = height * 9 / 20
			l.glance = area{0, 1 + l.list.height, left, height - l.list.height}
		}
	case c.reading:
		l.preview = area{0, 1, c.width, height}
	default:
		top := max(height*9/20, 4)
		l.list, l.preview = area{0, 1, c.width, top}, area{0, 1 + top, c.width, height - top}
	}
	return l
}
