package tui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/look"
)

// form collects a job's input. It stays open, with all that was typed, until the job has succeeded.
type form struct {
	window
	verb   string // what submitting does
	fields []*field
	job    func() job
	draft  string     // if set, what was typed is kept under this name when the form is cancelled
	trial  func() job // tries the input out and changes nothing; may be nil
	cancel func()     // may be nil

	signsIn bool

	at   int
	busy bool
}

func (sh *shell) form(title, verb string, job func() job, fields ...*field) *form {
	return &form{window: window{shell: sh, title: title}, verb: verb, fields: fields, job: job}
}

func (f *form) saying(intro func(*look.Page)) *form {
	f.intro = intro
	return f
}

// about keeps the form's draft under a name, and its subject's preview in sight.
func (f *form) about(draft string) *form {
	f.draft, f.beside = draft, true
	return f
}

func (f *form) open() {
	for i, value := range f.drafts[f.draft] {
		f.fields[i].set(value)
	}
	f.focus(f.at)
	f.openDialog(f)
}

func (f *form) focus(at int) {
	f.fields[f.at].focus(false)
	f.at = (at + len(f.fields)) % len(f.fields)
	f.fields[f.at].focus(true)
}

func (f *form) press(key tea.KeyMsg) {
	field := f.fields[f.at]
	switch name := key.String(); {
	case name == "esc":
		f.dismiss()
	case f.busy:
	case name == "ctrl+s", name == "enter" && f.at == len(f.fields)-1:
		f.submit()
	case name == "ctrl+t" && f.trial != nil:
		f.send(f.trial(), func() {})
	case name == "tab", name == "enter", name == "down" && field.area == nil:
		f.focus(f.at + 1)
	case name == "shift+tab", name == "up" && field.area == nil:
		f.focus(f.at - 1)
	case name == "ctrl+o" && field.area != nil:
		f.inEditor(field.raw(), field.set)
	default:
		field.press(key)
	}
}

func (f *form) dismiss() {
	f.closeDialog(f)
	if delete(f.drafts, f.draft); f.draft != "" && anyChanged(f.fields...) {
		f.drafts[f.draft] = each(f.fields, (*field).raw)
	}
	if f.cancel != nil {
		f.cancel()
	}
}

func (f *form) submit() {
	f.send(f.job(), func() {
		f.closeDialog(f)
		delete(f.drafts, f.draft)
	})
}

func (f *form) send(j job, succeeded func()) {
	f.busy, f.err = true, nil
	f.performFor(f.on, j, func(err error) {
		switch f.busy, f.err = false, err; {
		case err == nil:
			succeeded()
		case !slices.Contains(f.dialogs, dialog(f)):
			f.complain(err.Error())
		case protocol.CodeOf(err) == protocol.Unauthenticated && !f.signsIn:
			f.err = nil
			f.askForSignIn()
		}
	})
}

func (f *form) draw(p *look.Page) (from, to int) {
	f.drawIntro(p)
	labels := slices.Max(each(f.fields, func(field *field) int { return len(field.label) }))
	for i, field := range f.fields {
		label, bar := look.Muted.Text(field.label), look.Faint.Text("│ ")
		if i == f.at {
			label, bar, from = look.Title.Text(field.label), look.Accent.Text("▌ "), len(p.Lines)
		}
		margin := labels + min(labels, 1)
		if p.Indented(label.Fit(margin)+bar, look.Spaces(margin)+bar, field.draw); i == f.at {
			to = len(p.Lines)
		}
	}
	return from, to
}

func (f *form) hints() look.Line {
	if f.busy {
		return look.Accent.Text("Sending…")
	}
	area := f.fields[f.at].area != nil
	return look.Join("  ",
		look.Hint(pick(f.at == len(f.fields)-1, "enter", "^s"), f.verb),
		pick(f.trial != nil, look.Hint("^t", "test"), ""),
		pick(area, look.Hint("^j", "new line")+"  "+look.Hint("^o", "editor"), pick(len(f.fields) > 1, look.Hint("tab", "next"), "")),
		look.Hint("esc", "cancel"))
}
