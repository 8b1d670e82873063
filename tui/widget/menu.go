package widget

import (
	"strconv"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/sahilm/fuzzy"

	"delta/tui/look"
)

// Choice is one entry of a menu.
type Choice struct {
	Label look.Line
	Note  look.Line // at the right; may be empty
	Run   func()
}

// Menu offers choices, each shown whole.
type Menu struct {
	Title      string
	Intro      Content // may be nil
	Choices    []Choice
	Searchable bool // it narrows as the person types; any other menu is numbered
	Instant    bool // a digit makes its choice at once, unless it could begin a longer number
	Beside     bool // where there is room, it leaves the preview in sight

	shown  []Choice
	cursor int
	search textinput.Model
}

func (m *Menu) opened(w *window) {
	w.title = m.Title
	w.beside = m.Beside
	w.atTop = m.Searchable
	m.shown = m.Choices
	if m.Searchable {
		m.search = NewInput()
		m.search.Placeholder = "Type to search"
		m.search.Focus()
	}
}

func (m *Menu) press(w *window, key tea.KeyMsg) {
	name := key.String()
	switch {
	case name == "esc":
		w.close()
	case name == "enter" && len(m.shown) > 0:
		w.close()
		m.shown[m.cursor].Run()
	case name == "down", name == "tab", name == "ctrl+n", name == "j" && !m.Searchable:
		m.cursor = max(0, min(m.cursor+1, len(m.shown)-1))
	case name == "up", name == "shift+tab", name == "ctrl+p", name == "k" && !m.Searchable:
		m.cursor = max(m.cursor-1, 0)
	case m.Searchable:
		m.search, _ = m.search.Update(key)
		m.shown = m.matching(m.search.Value())
		m.cursor = 0
	default:
		m.pressDigit(w, name)
	}
}

func (m *Menu) pressDigit(w *window, name string) {
	number, err := strconv.Atoi(name)
	if err != nil || number < 1 || number > len(m.shown) {
		return
	}
	m.cursor = number - 1
	if m.Instant && number*10 > len(m.shown) {
		w.close()
		m.shown[m.cursor].Run()
	}
}

func (m *Menu) matching(typed string) []Choice {
	if typed == "" {
		return m.Choices
	}
	var labels []string
	for _, choice := range m.Choices {
		labels = append(labels, choice.Label.Bare())
	}
	var found []Choice
	for _, match := range fuzzy.Find(typed, labels) {
		found = append(found, m.Choices[match.Index])
	}
	return found
}

func (m *Menu) draw(p *look.Page) lineRange {
	const maxFound = 12
	m.Intro.drawAbove(p)
	first, end := 0, len(m.shown)
	if m.Searchable {
		m.search.Width = p.Width - 3
		p.Row(look.Title.Text("› ") + look.FromView(m.search.View())[0])
		p.Row(look.Faint.Rule(p.Width))
		first = max(0, m.cursor-maxFound+1)
		end = min(end, first+maxFound)
	}
	if len(m.shown) == 0 {
		p.Add(look.Muted.Text("Nothing matches."))
	}
	var selected lineRange
	for i := first; i < end; i++ {
		start := len(p.Lines)
		m.drawChoice(p, i)
		if i == m.cursor {
			selected = lineRange{start, len(p.Lines)}
		}
	}
	for i := selected.from; i < selected.to; i++ {
		p.Lines[i] = p.Lines[i].Highlighted()
	}
	return selected
}

func (m *Menu) drawChoice(p *look.Page, index int) {
	bullet := look.Spaces(2)
	if index == m.cursor {
		bullet = look.Title.Text("▸ ")
	}
	if !m.Searchable {
		bullet += look.Muted.Textf("%d ", index+1)
	}
	choice := m.shown[index]
	p.Indented(bullet, look.Spaces(bullet.Width()), func(inner *look.Page) {
		for i, line := range choice.Label.Wrap(inner.Width - choice.Note.Width() - 2) {
			inner.Lines = append(inner.Lines, look.Spread(line, choice.Note.If(i == 0)+" ", inner.Width))
		}
	})
}

func (m *Menu) hints() look.Line {
	if m.Instant {
		return look.Hint("a digit or enter", "choose") + "  " + look.Hint("esc", "cancel")
	}
	return look.Hint("enter", "choose") + "  " + look.Hint("esc", "cancel")
}
