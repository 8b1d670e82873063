package widget

import (
	"errors"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
)

// Form collects a job's input. It stays open, with all that was typed, until the job has succeeded.
type Form struct {
	Title  string
	Verb   string // what submitting does
	Fields []*Field
	// Submit makes the job from the fields. It is called for each attempt.
	Submit func() data.Job

	Intro  Content
	Test   func() data.Job // tries the input out, and changes nothing
	Cancel func()
	Draft  string // what was typed is kept under this name when the form is cancelled
	Beside bool   // where there is room, it leaves the preview in sight
	Focus  int    // the index of the field that takes the keys

	SubmitAtOnce bool // it was filled in elsewhere, and stays in sight only if it is refused
	EditAtOnce   bool // the field that has the focus opens in the editor
	SignsIn      bool // a refusal is its own to show, and the focus never wraps from the passphrase to the name

	sending bool
}

func (f *Form) opened(w *window) {
	w.title = f.Title
	w.beside = f.Beside
	if f.SignsIn {
		w.target = Target{}
	}
	for i, value := range w.stack.drafts[f.Draft] {
		f.Fields[i].Set(value)
	}
	f.Fields[f.Focus].focus()
	if f.EditAtOnce {
		editField(w.stack.host, f.Fields[f.Focus])
	}
	if f.SubmitAtOnce {
		f.submit(w)
	}
}

func (f *Form) onLastField() bool { return f.Focus == len(f.Fields)-1 }

func (f *Form) hasNextField() bool {
	if f.SignsIn && f.onLastField() {
		return false // or "name, tab, passphrase", begun on the passphrase, would show the passphrase
	}
	return len(f.Fields) > 1
}

func (f *Form) moveFocus(by int) {
	if by > 0 && !f.hasNextField() {
		return
	}
	f.Fields[f.Focus].blur()
	f.Focus = (f.Focus + by + len(f.Fields)) % len(f.Fields)
	f.Fields[f.Focus].focus()
}

func (f *Form) press(w *window, key tea.KeyMsg) {
	field := f.Fields[f.Focus]
	multiline := field.area != nil
	name := key.String()
	switch {
	case name == "esc":
		f.cancel(w)
	case f.sending:
	case name == "ctrl+s", name == "enter" && f.onLastField():
		f.submit(w)
	case name == "ctrl+t" && f.Test != nil:
		f.send(w, f.Test(), func() {})
	case name == "tab", name == "enter", name == "down" && !multiline:
		f.moveFocus(1)
	case name == "shift+tab", name == "up" && !multiline:
		f.moveFocus(-1)
	case name == "ctrl+o" && multiline:
		editField(w.stack.host, field)
	default:
		field.press(key)
	}
}

func editField(host Host, field *Field) {
	host.Terminal().Edit(field.Value(), func(saved string, err error) {
		if err != nil {
			host.ShowError(err.Error())
			return
		}
		field.Set(saved)
	})
}

func (f *Form) cancel(w *window) {
	w.close()
	delete(w.stack.drafts, f.Draft)
	if f.Draft != "" && AnyChanged(f.Fields...) {
		var values []string
		for _, field := range f.Fields {
			values = append(values, field.Value())
		}
		w.stack.drafts[f.Draft] = values
	}
	if f.Cancel != nil {
		f.Cancel()
	}
}

func (f *Form) submit(w *window) {
	f.send(w, f.Submit(), func() {
		w.close()
		delete(w.stack.drafts, f.Draft)
	})
}

func (f *Form) send(w *window, job data.Job, succeeded func()) {
	host := w.stack.host
	f.sending = true
	w.err = nil
	host.RunOn(w.target, job, func(err error) {
		f.sending = false
		switch {
		case err == nil:
			succeeded()
		case !w.isOpen():
			host.ShowError(err.Error())
		case protocol.CodeOf(err) == protocol.Unauthenticated && !f.SignsIn:
			host.AskForSignIn()
		default:
			w.err = err
		}
	})
}

func (f *Form) draw(p *look.Page) lineRange {
	f.Intro.drawAbove(p)
	margin := 0
	for _, field := range f.Fields {
		if field.label != "" {
			margin = max(margin, len(field.label)+1)
		}
	}
	var focused lineRange
	for i, field := range f.Fields {
		label := look.Muted.Text(field.label)
		bar := look.Faint.Text("│ ")
		if i == f.Focus {
			label = look.Title.Text(field.label)
			bar = look.Accent.Text("▌ ")
		}
		start := len(p.Lines)
		p.Indented(label.Fit(margin)+bar, look.Spaces(margin)+bar, field.draw)
		if i == f.Focus {
			focused = lineRange{start, len(p.Lines)}
		}
	}
	return focused
}

func (f *Form) hints() look.Line {
	if f.sending {
		return look.Accent.Text("Sending…")
	}
	submit := look.Hint("^s", f.Verb)
	if f.onLastField() {
		submit = look.Hint("enter", f.Verb)
	}
	fieldKeys := look.Hint("tab", "next").If(f.hasNextField())
	if f.Fields[f.Focus].area != nil {
		fieldKeys = look.Join("  ", look.Hint("^j", "new line").If(f.Fields[f.Focus].kept == nil), look.Hint("^o", "editor"))
	}
	return look.Join("  ", submit, look.Hint("^t", "test").If(f.Test != nil), fieldKeys, look.Hint("esc", "cancel"))
}

// NewPassphrase is the pair of fields that take a new passphrase twice.
type NewPassphrase struct{ First, Again *Field }

// PassphraseFields returns an empty pair.
func PassphraseFields() NewPassphrase {
	return NewPassphrase{SecretField("Passphrase", "at least 8 characters"), SecretField("Once more", "")}
}

// Read returns the passphrase. If the two differ, it empties the second.
func (p NewPassphrase) Read() (string, error) {
	if p.First.Value() != p.Again.Value() {
		p.Again.Set("")
		return "", errors.New("the two passphrases differ")
	}
	return p.First.Value(), nil
}
