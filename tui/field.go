package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textarea"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/look"
)

// field is one input of a form: a line, a text of several lines, or one of a few choices.
type field struct {
	label   string
	initial string

	line    *textinput.Model
	area    *textarea.Model
	choices []string
	chosen  int
}

// newInput does not blink, so that an idle console draws nothing.
func newInput() textinput.Model {
	input := textinput.New()
	input.Prompt, input.PlaceholderStyle = "", look.Example.Gloss()
	input.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	input.Cursor.SetMode(cursor.CursorStatic)
	return input
}

func lineField(label, value, hint string) *field {
	f := &field{label: label, line: new(newInput())}
	f.line.Placeholder = hint
	return f.starting(value)
}

func secretField(label, hint string) *field {
	f := lineField(label, "", hint)
	f.line.EchoMode, f.line.EchoCharacter = textinput.EchoPassword, '•'
	return f
}

func areaField(label, value, hint string) *field {
	const height = 5
	area := textarea.New()
	area.Prompt, area.Placeholder, area.ShowLineNumbers, area.MaxHeight = "", hint, false, 0
	area.FocusedStyle = textarea.Style{Placeholder: look.Example.Gloss()}
	area.BlurredStyle = area.FocusedStyle
	area.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("ctrl+j", "alt+enter"))
	area.KeyMap.Paste.SetEnabled(false)
	area.Cursor.SetMode(cursor.CursorStatic)
	area.SetHeight(height)
	area.Blur() // takes up the styles
	return (&field{label: label, area: &area}).starting(value)
}

func choiceField[S ~string](label string, value S, choices ...S) *field {
	return (&field{label: label, choices: each(choices, func(c S) string { return string(c) })}).starting(string(value))
}

func switchField(label string, on bool) *field {
	return choiceField(label, pick(on, "yes", "no"), "no", "yes")
}

func (f *field) starting(value string) *field {
	f.set(value)
	f.initial = f.raw()
	return f
}

func (f *field) set(value string) {
	switch {
	case f.line != nil:
		f.line.SetValue(protocol.Printable(value))
	case f.area != nil:
		f.area.SetValue(protocol.Printable(value))
	default:
		f.chosen = max(0, slices.Index(f.choices, value))
	}
}

func (f *field) raw() string {
	switch {
	case f.line != nil:
		return f.line.Value()
	case f.area != nil:
		return f.area.Value()
	}
	return f.choices[f.chosen]
}

func (f *field) text() string { return strings.TrimSpace(f.raw()) }

func (f *field) on() bool { return f.raw() == "yes" }

func (f *field) changed() bool { return f.raw() != f.initial }

func anyChanged(fields ...*field) bool { return slices.ContainsFunc(fields, (*field).changed) }

// items reads a list that commas separate.
func (f *field) items() (items []string) {
	for item := range strings.SplitSeq(f.raw(), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// edit is absent unless the person changed the field, so an edit neither undoes another's nor saves printable marks.
func edit[T any](f *field, value T) protocol.Opt[T] {
	return protocol.Opt[T]{Set: f.changed(), Value: value}
}

func (f *field) focus(on bool) {
	switch {
	case f.line != nil && on:
		f.line.Focus()
	case f.line != nil:
		f.line.Blur()
	case f.area != nil && on:
		f.area.Focus()
	case f.area != nil:
		f.area.Blur()
	}
}

func (f *field) press(k tea.KeyMsg) {
	switch name := k.String(); {
	case f.line != nil:
		*f.line, _ = f.line.Update(k)
	case f.area != nil:
		*f.area, _ = f.area.Update(k)
	case name == "right", name == "l", name == " ":
		f.chosen = (f.chosen + 1) % len(f.choices)
	case name == "left", name == "h":
		f.chosen = (f.chosen + len(f.choices) - 1) % len(f.choices)
	}
}

func (f *field) draw(p *look.Page) {
	switch {
	case f.line != nil && !f.line.Focused() && f.raw() != "" && f.line.EchoMode == textinput.EchoNormal:
		p.Row(look.Plain.Text(f.raw())) // from its start, wherever the cursor was left
	case f.line != nil:
		if f.line.Width != p.Width-1 {
			f.line.Width = p.Width - 1
			f.line.SetCursor(f.line.Position())
		}
		p.Row(look.Drawn(f.line.View())[0])
	case f.area != nil:
		// A text area scrolls to its cursor only in an update that follows a view of the same text.
		f.area.SetWidth(p.Width)
		f.area.View()
		*f.area, _ = f.area.Update(nil)
		p.Lines = append(p.Lines, look.Drawn(f.area.View())...)
	default:
		f.drawChoices(p)
	}
}

func (f *field) drawChoices(p *look.Page) {
	var all look.Line
	for i, choice := range f.choices {
		all = look.Join("  ", all, pick(i == f.chosen, look.Accent.Text("● ")+look.Strong.Text(choice), look.Muted.Text("○ "+choice)))
	}
	if all.Width() > p.Width {
		all = look.Accent.Text("‹ ") + look.Strong.Text(f.raw()) + look.Accent.Text(" ›") + look.Muted.Textf("  %d of %d", f.chosen+1, len(f.choices))
	}
	p.Row(all)
}
