package tui

import (
	"strconv"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/sahilm/fuzzy"

	"delta/tui/look"
)

// choice is one entry of a menu.
type choice struct {
	label, note look.Line
	run         func()
}

// menu offers choices, each shown whole. A searchable one narrows as the person types; any other is numbered.
type menu struct {
	window
	choices, shown []choice
	cursor         int
	search         *textinput.Model
}

func (sh *shell) choose(title string, choices []choice) *menu {
	m := &menu{window: window{shell: sh, title: title}, choices: choices, shown: choices}
	sh.openDialog(m)
	return m
}

func (m *menu) searchable() {
	m.search, m.atTop = new(newInput()), true
	m.search.Placeholder = "Type to search"
	m.search.Focus()
}

func (m *menu) press(key tea.KeyMsg) {
	switch name := key.String(); {
	case name == "esc":
		m.closeDialog(m)
	case name == "enter" && len(m.shown) > 0:
		m.closeDialog(m)
		m.shown[m.cursor].run()
	case name == "down", name == "tab", name == "ctrl+n", name == "j" && m.search == nil:
		m.cursor = max(0, min(m.cursor+1, len(m.shown)-1))
	case name == "up", name == "shift+tab", name == "ctrl+p", name == "k" && m.search == nil:
		m.cursor = max(m.cursor-1, 0)
	case m.search != nil:
		*m.search, _ = m.search.Update(key)
		m.narrow()
	default:
		if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(m.shown) {
			m.cursor = n - 1
		}
	}
}

func (m *menu) narrow() {
	if m.shown, m.cursor = m.choices, 0; m.search.Value() != "" {
		labels := each(m.choices, func(c choice) string { return c.label.Bare() })
		m.shown = each(fuzzy.Find(m.search.Value(), labels), func(match fuzzy.Match) choice { return m.choices[match.Index] })
	}
}

func (m *menu) draw(p *look.Page) (from, to int) {
	const mostFound = 12
	m.drawIntro(p)
	first, last := 0, len(m.shown)
	if m.search != nil {
		m.search.Width = p.Width - 3
		p.Row(look.Title.Text("› ") + look.Drawn(m.search.View())[0])
		p.Row(look.Faint.Rule(p.Width))
		first = max(0, m.cursor-mostFound+1)
		last = min(last, first+mostFound)
	}
	if len(m.shown) == 0 {
		p.Add(look.Muted.Text("Nothing matches."))
	}
	for i := first; i < last; i++ {
		bullet := pick(i == m.cursor, look.Title.Text("▸ "), "  ")
		if m.search == nil {
			bullet += look.Muted.Textf("%d ", i+1)
		}
		start, note := len(p.Lines), m.shown[i].note
		p.Indented(bullet, look.Spaces(bullet.Width()), func(inner *look.Page) {
			for _, line := range m.shown[i].label.Wrap(inner.Width - note.Width() - 2) {
				inner.Lines, note = append(inner.Lines, look.Spread(line, note+" ", inner.Width)), ""
			}
		})
		if i == m.cursor {
			from, to = start, len(p.Lines)
			copy(p.Lines[from:], each(p.Lines[from:], look.Line.Highlighted))
		}
	}
	return from, to
}

func (m *menu) hints() look.Line {
	return look.Hint("enter", "choose") + "  " + look.Hint("esc", "cancel")
}
