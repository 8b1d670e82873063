package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/screen"
	"delta/tui/widget"
)

// handleKeys splits keys that arrived in one read, so that each does what it would have done alone.
func (r *root) handleKeys(key tea.KeyMsg) {
	if key.Type != tea.KeyRunes {
		r.handleKey(key)
		return
	}
	text := protocol.Printable(string(key.Runes))
	if key.Paste {
		key.Runes = []rune(text)
		r.handleKey(key)
		return
	}
	for _, letter := range text {
		r.handleKey(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{letter}, Alt: key.Alt})
		if len(key.Runes) > 1 && r.signedIn() && !r.filter.Focused() {
			r.load()
		}
	}
}

func (r *root) handleKey(key tea.KeyMsg) {
	switch {
	case key.Type == tea.KeyCtrlC:
		r.quit()
	case r.dialogs.IsOpen():
		r.keyInDialog(key)
	case r.filter.Focused():
		r.keyInFilter(key)
	case r.signedIn():
		r.keyInScreen(key)
	}
}

func (r *root) keyInScreen(key tea.KeyMsg) {
	action, bound, err := r.keyMap().find(key.String())
	switch {
	case err != nil:
		r.ShowError(err.Error())
	case !bound:
	case !r.repeats.allows(action):
		r.ShowError("That came too soon after the last " + widget.KeyName(action.Keys[0]) + ", so nothing was done")
	case !action.Disabled:
		r.runAction(action)
	case action.NeedsRow && r.nav.rows().Gone():
		r.ShowError(widget.GoneMessage)
	}
}

func (r *root) keyInDialog(key tea.KeyMsg) {
	switch key.Type {
	case tea.KeyPgDown:
		r.scrollDialog(r.height / 2)
	case tea.KeyPgUp:
		r.scrollDialog(-r.height / 2)
	default:
		r.dialogs.Press(key)
	}
}

func (r *root) scrollDialog(lines int) {
	r.dialogs.Scroll(lines)
	if r.dialogBesidePreview() {
		r.nav.scrollPreview(lines)
	}
}

func (r *root) startFilter() {
	r.nav.reading = false
	r.filter.SetValue(r.nav.rows().Filter)
	r.filter.CursorEnd()
	r.filter.Focus()
}

func (r *root) keyInFilter(key tea.KeyMsg) {
	if view, ok := r.nav.full().(screen.Searcher); ok {
		r.keyInSearch(view, key)
		return
	}
	rows := r.nav.rows()
	switch key.Type {
	case tea.KeyEsc:
		rows.Filter = ""
		r.filter.Blur()
	case tea.KeyEnter, tea.KeyDown, tea.KeyUp:
		r.filter.Blur()
	default:
		r.filter, _ = r.filter.Update(key)
		rows.Filter = r.filter.Value()
	}
}
