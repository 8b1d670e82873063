package tui

import tea "github.com/charmbracelet/bubbletea"

const (
	minWidth, minHeight = 40, 12
	wideFrom            = 104 // from this width on, the preview stands beside the list; below, under it
	evenFrom            = 160 // from this width on, the two are equally wide
)

type area struct{ x, y, width, height int }

func (a area) contains(m tea.MouseMsg) bool {
	return m.X >= a.x && m.X < a.x+a.width && m.Y >= a.y && m.Y < a.y+a.height
}

// layout places the panes between the header and the footer. Drawing, the mouse and paging all go by it.
// A pane with no height is not shown.
type layout struct{ list, aside, preview area }

func (r *root) wide() bool { return r.width >= wideFrom }

func (r *root) layout() layout {
	height := r.height - 2
	if r.banner() != "" {
		height--
	}
	whole := area{0, 1, r.width, height}
	switch {
	case r.wide() && (!r.nav.zoomed || r.dialogBesidePreview()):
		return r.wideLayout(height)
	case r.nav.reading:
		return layout{preview: whole}
	case r.nav.zoomed:
		return layout{list: whole}
	}
	listHeight := max(height*9/20, 4)
	return layout{
		list:    area{0, 1, r.width, listHeight},
		preview: area{0, 1 + listHeight, r.width, height - listHeight},
	}
}

func (r *root) wideLayout(height int) layout {
	left := r.width * 53 / 100
	if r.width >= evenFrom {
		left = r.width / 2
	}
	panes := layout{list: area{0, 1, left, height}, preview: area{left, 1, r.width - left, height}}
	if r.nav.screen().Aside != nil && !r.nav.isPushed() && height >= 20 {
		panes.list.height = height * 9 / 20
		panes.aside = area{0, 1 + panes.list.height, left, height - panes.list.height}
	}
	return panes
}

// dialogBesidePreview reports whether a dialog is open over the list, with the preview in sight.
func (r *root) dialogBesidePreview() bool {
	return r.wide() && r.nav.full() == nil && r.dialogs.WantsPreview()
}
