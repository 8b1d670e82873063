package widget

import (
	"fmt"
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

// Field is one input of a form: a line, a text of several lines, or one of a few choices.
type Field struct {
	label   string
	initial string

	line    *textinput.Model
	area    *textarea.Model
	choices []string
	chosen  int

	// A text area changes tabs, drops lines past its limit and is slow on a long text. Such a text is kept here
	// instead, and only the editor changes it.
	kept       *string
	editorOnly bool
}

// NewInput returns a line of input that does not blink, so that an idle console draws nothing.
func NewInput() textinput.Model {
	input := textinput.New()
	input.Prompt = ""
	input.PlaceholderStyle = look.Example.Gloss()
	input.KeyMap.Paste.SetEnabled(false) // the terminal pastes
	input.Cursor.SetMode(cursor.CursorStatic)
	return input
}

// LineField takes one line. The hint is shown while it is empty.
func LineField(label, value, hint string) *Field {
	input := NewInput()
	input.Placeholder = hint
	f := &Field{label: label, line: &input}
	f.setInitial(value)
	return f
}

// SecretField takes one line, and does not show it.
func SecretField(label, hint string) *Field {
	f := LineField(label, "", hint)
	f.line.EchoMode = textinput.EchoPassword
	f.line.EchoCharacter = '•'
	return f
}

// AreaField takes several lines.
func AreaField(label, value, hint string) *Field {
	const height = 5
	area := textarea.New()
	area.Prompt = ""
	area.Placeholder = hint
	area.ShowLineNumbers = false
	area.MaxHeight = 0
	area.FocusedStyle = textarea.Style{Placeholder: look.Example.Gloss()}
	area.BlurredStyle = area.FocusedStyle
	area.KeyMap.InsertNewline = key.NewBinding(key.WithKeys("ctrl+j", "alt+enter"))
	area.KeyMap.Paste.SetEnabled(false)
	area.Cursor.SetMode(cursor.CursorStatic)
	area.SetHeight(height)
	area.Blur() // takes up the styles
	f := &Field{label: label, area: &area}
	f.setInitial(value)
	return f
}

// EditorField takes a document, which is written in the person's editor.
func EditorField(label, value string) *Field {
	f := AreaField(label, "", "")
	f.editorOnly = true
	f.setInitial(value)
	return f
}

// ChoiceField takes one of the choices. It starts on value, or else on the first.
func ChoiceField[S ~string](label string, value S, choices ...S) *Field {
	f := &Field{label: label}
	for _, choice := range choices {
		f.choices = append(f.choices, string(choice))
	}
	f.setInitial(string(value))
	return f
}

// SwitchField takes yes or no.
func SwitchField(label string, on bool) *Field {
	value := "no"
	if on {
		value = "yes"
	}
	return ChoiceField(label, value, "no", "yes")
}

func (f *Field) setInitial(value string) {
	f.Set(value)
	f.initial = f.Value()
}

// Rebase makes the value of another field of its kind the one that this field started with. A change that the
// person has made is kept.
func (f *Field) Rebase(other *Field) {
	if f.Changed() {
		f.initial = other.Value()
		return
	}
	f.choices = other.choices
	f.setInitial(other.Value())
}

// Label names the field.
func (f *Field) Label() string { return f.label }

// Set replaces the value, as if the person had typed it.
func (f *Field) Set(value string) {
	switch {
	case f.line != nil:
		f.line.SetValue(protocol.Printable(value))
	case f.area != nil:
		f.setText(value)
	default:
		f.chosen = max(0, slices.Index(f.choices, value))
	}
}

func (f *Field) setText(value string) {
	const longestTyped = 10_000 // bytes
	if f.editorOnly || len(value) > longestTyped {
		f.kept = &value
		return
	}
	f.kept = nil
	f.area.SetValue(protocol.Printable(value))
}

// Value is what the field holds, to the letter.
func (f *Field) Value() string {
	switch {
	case f.line != nil:
		return f.line.Value()
	case f.kept != nil:
		return *f.kept
	case f.area != nil:
		return f.area.Value()
	}
	return f.choices[f.chosen]
}

// Text is the value without the space around it.
func (f *Field) Text() string { return strings.TrimSpace(f.Value()) }

// On reads a [SwitchField].
func (f *Field) On() bool { return f.Value() == "yes" }

// Changed reports whether the value differs from the one that the field started with.
func (f *Field) Changed() bool { return f.Value() != f.initial }

// AnyChanged reports whether any of the fields has changed.
func AnyChanged(fields ...*Field) bool { return slices.ContainsFunc(fields, (*Field).Changed) }

// Edited is absent unless the person changed the field, so an edit neither undoes another's nor saves printable marks.
func Edited[T any](f *Field, value T) protocol.Opt[T] {
	return protocol.Opt[T]{Set: f.Changed(), Value: value}
}

// Items reads a list that commas separate.
func Items[S ~string](f *Field) []S {
	var items []S
	for item := range strings.SplitSeq(f.Value(), ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, S(item))
		}
	}
	return items
}

// ParseLines reads a field that has one item to a line.
func ParseLines[T any](f *Field, parse func(string) (T, error)) ([]T, error) {
	var items []T
	for line := range strings.Lines(f.Value()) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		item, err := parse(line)
		if err != nil {
			return nil, fmt.Errorf("%q: %w", protocol.Shorten(line, 40), err)
		}
		items = append(items, item)
	}
	return items, nil
}

func (f *Field) focus() {
	switch {
	case f.line != nil:
		f.line.Focus()
	case f.area != nil:
		f.area.Focus()
	}
}

func (f *Field) blur() {
	switch {
	case f.line != nil:
		f.line.Blur()
	case f.area != nil:
		f.area.Blur()
	}
}

func (f *Field) press(key tea.KeyMsg) {
	name := key.String()
	switch {
	case f.line != nil:
		*f.line, _ = f.line.Update(key)
	case f.kept != nil:
	case f.area != nil:
		*f.area, _ = f.area.Update(key)
	case name == "right", name == "l", name == " ":
		f.chosen = (f.chosen + 1) % len(f.choices)
	case name == "left", name == "h":
		f.chosen = (f.chosen + len(f.choices) - 1) % len(f.choices)
	}
}

func (f *Field) draw(p *look.Page) {
	switch {
	case f.line != nil:
		f.drawLine(p)
	case f.kept != nil:
		f.drawKept(p)
	case f.area != nil:
		// A text area scrolls to its cursor only in an update that follows a view of the same text.
		f.area.SetWidth(p.Width)
		f.area.View()
		*f.area, _ = f.area.Update(nil)
		p.Lines = append(p.Lines, look.FromView(f.area.View())...)
	default:
		f.drawChoices(p)
	}
}

func (f *Field) drawKept(p *look.Page) {
	shown := f.area.Height() - 1
	lines := strings.SplitN(*f.kept, "\n", shown+1)
	for _, line := range lines[:min(shown, len(lines))] {
		p.Row(look.Plain.Cell(line))
	}
	p.Row(look.Dotted(look.Muted.Text(look.Count(strings.Count(*f.kept, "\n")+1, "line")), look.Hint("^o", "edits it")))
}

func (f *Field) drawLine(p *look.Page) {
	if !f.line.Focused() && f.Value() != "" && f.line.EchoMode == textinput.EchoNormal {
		p.Row(look.Plain.Text(f.Value())) // from its start, wherever the cursor was left
		return
	}
	if f.line.Width != p.Width-1 {
		f.line.Width = p.Width - 1
		f.line.SetCursor(f.line.Position())
	}
	p.Row(look.FromView(f.line.View())[0])
}

func (f *Field) drawChoices(p *look.Page) {
	var all look.Line
	for i, choice := range f.choices {
		button := look.Muted.Text("○ " + choice)
		if i == f.chosen {
			button = look.Accent.Text("● ") + look.Strong.Text(choice)
		}
		all = look.Join("  ", all, button)
	}
	if all.Width() <= p.Width {
		p.Row(all)
		return
	}
	position := look.Muted.Textf("  %d of %d", f.chosen+1, len(f.choices))
	p.Row(look.Accent.Text("‹ ") + look.Strong.Text(f.Value()) + look.Accent.Text(" ›") + position)
}
