package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/screen"
	"delta/tui/widget"
)

func (h *host) Show(view screen.Full) { h.nav.fulls = append(h.nav.fulls, view) }

func (h *host) Close(view screen.Full) {
	h.nav.fulls = slices.DeleteFunc(h.nav.fulls, func(shown screen.Full) bool { return shown == view })
	h.nav.rows().Revisit()
}

// full is the view that has the whole terminal, or nil.
func (n *navigation) full() screen.Full {
	if len(n.fulls) == 0 {
		return nil
	}
	return n.fulls[len(n.fulls)-1]
}

func (r *root) fullHeight() int {
	height := max(r.height, minHeight) - 1
	if r.banner() != "" {
		height--
	}
	return height
}

func (r *root) drawFull(view screen.Full) []look.Line {
	lines := look.Window(view.Draw(), 0, r.fullHeight())
	for i, line := range lines {
		lines[i] = line.Fit(r.width)
	}
	return lines
}

func (r *root) fullKeyMap(view screen.Full) keyMap {
	back := func() {
		canceller, ok := view.(screen.Canceller)
		if ok && canceller.Cancel() {
			return
		}
		r.Close(view)
	}
	startSearch := func() {
		r.filter.SetValue("")
		r.filter.Focus()
	}
	_, searches := view.(screen.Searcher)
	return keyMap{
		section: r.available(view.Actions()),
		screens: r.screenKeys(),
		general: []widget.Action{
			widget.Key("/", "search", startSearch).If(searches),
			widget.Key(":", "commands", r.openPalette).Unlisted(),
			widget.Key("?", "help", r.openHelp),
			widget.Key("esc", "back", back).Unlisted(),
			widget.Key("q", "close", func() { r.Close(view) }).Unlisted(),
			widget.Key("L", "sign in again", r.AskForSignIn).If(r.session.State() == data.SignedOut).Unlisted(),
		},
	}
}

func (r *root) keyInSearch(view screen.Searcher, key tea.KeyMsg) {
	switch key.Type {
	case tea.KeyEsc:
		r.filter.Blur()
	case tea.KeyEnter:
		r.filter.Blur()
		view.Search(r.filter.Value())
	default:
		r.filter, _ = r.filter.Update(key)
	}
}
