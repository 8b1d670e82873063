package tui

import (
	"slices"

	"delta/tui/screen"
	"delta/tui/widget"
)

// navigation is where the person is.
type navigation struct {
	screens  []*screen.Screen
	current  int
	sections []int            // for each screen, the section that it last showed
	pushed   []screen.Section // opened from the current screen, and closed by esc
	fulls    []screen.Full    // over all else; the last is shown
	reading  bool             // the preview has the focus
	zoomed   bool             // only the pane that has the focus is shown
}

func newNavigation(screens []*screen.Screen) *navigation {
	return &navigation{screens: screens, sections: make([]int, len(screens))}
}

func (n *navigation) screen() *screen.Screen { return n.screens[n.current] }

// section is the one that is shown.
func (n *navigation) section() screen.Section {
	if n.isPushed() {
		return n.pushed[len(n.pushed)-1]
	}
	return n.screen().Sections[n.sections[n.current]]
}

func (n *navigation) rows() *widget.Rows { return n.section().Base() }

func (n *navigation) show(screenIndex, sectionIndex int) {
	n.current = screenIndex
	n.sections[screenIndex] = sectionIndex
	n.pushed = nil
	n.fulls = nil
	n.reading = false
	n.zoomed = false
	n.rows().Revisit()
}

// showScreen returns to the section that a screen last showed.
func (n *navigation) showScreen(target *screen.Screen) {
	index := slices.Index(n.screens, target)
	n.show(index, n.sections[index])
}

// next and previous go through every section of every screen.
func (n *navigation) next() {
	section := n.sections[n.current] + 1
	if section < len(n.screen().Sections) {
		n.show(n.current, section)
		return
	}
	n.show((n.current+1)%len(n.screens), 0)
}

func (n *navigation) previous() {
	section := n.sections[n.current] - 1
	if section >= 0 {
		n.show(n.current, section)
		return
	}
	index := (n.current + len(n.screens) - 1) % len(n.screens)
	n.show(index, len(n.screens[index].Sections)-1)
}

func (n *navigation) push(section screen.Section) {
	n.fulls = nil
	n.pushed = append(n.pushed, section)
}

func (n *navigation) isPushed() bool { return len(n.pushed) > 0 }

// back undoes the innermost thing that the person has begun.
func (n *navigation) back() {
	rows := n.rows()
	switch {
	case n.zoomed:
		n.zoomed = false
	case n.reading:
		n.reading = false
	case rows.HasMarks():
		rows.ClearMarks()
	case rows.Filter != "":
		rows.Filter = ""
	case n.isPushed():
		n.pushed = n.pushed[:len(n.pushed)-1]
		n.rows().Revisit()
	case rows.Gone():
		rows.Revisit()
	}
}

// scrollPreview may pass the end; drawing, which knows the length, brings it back.
func (n *navigation) scrollPreview(lines int) {
	rows := n.rows()
	rows.PreviewTop = max(0, rows.PreviewTop+lines)
}
