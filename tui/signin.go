package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/widget"
)

func welcome(text string) widget.Content {
	return func(p *look.Page) {
		p.Add(look.Title.Text("Δ Delta") + look.Muted.Text("  run many agents, stay in charge"))
		p.Gap()
		p.Text(look.Plain, text)
	}
}

func (h *host) askForSetup(operator string) {
	name := widget.LineField("Name", operator, "what the history calls you")
	passphrase := widget.PassphraseFields()
	submit := func() data.Job {
		typed, err := passphrase.Read()
		if err != nil {
			return data.Invalid(err)
		}
		credentials := protocol.Credentials{Name: name.Text(), Passphrase: typed}
		return data.Sequence(data.Write(protocol.Setup, credentials, ""), h.session.SignIn(protocol.SignIn(credentials)))
	}
	h.Open(&widget.Form{
		Title:   "First start",
		Verb:    "create",
		Intro:   welcome("Choose a name and a passphrase. Agents run under your account, so only the passphrase proves that an answer is yours."),
		Fields:  []*widget.Field{name, passphrase.First, passphrase.Again},
		Submit:  submit,
		Cancel:  h.cancelSignIn,
		SignsIn: true,
	})
}

// AskForSignIn is for a sign-in that has ended.
func (h *host) AskForSignIn() {
	name := h.session.Directory.Me.Value.Agent.Name
	h.openSignIn(name, name == "")
}

// openSignIn starts on the passphrase, unless the name is still needed.
func (h *host) openSignIn(operator string, needsName bool) {
	name := widget.LineField("Name", operator, "needed only with several operators")
	passphrase := widget.SecretField("Passphrase", "")
	form := &widget.Form{
		Title:   "Sign in",
		Verb:    "sign in",
		Intro:   welcome("Sign in to answer and review."),
		Fields:  []*widget.Field{name, passphrase},
		Cancel:  h.cancelSignIn,
		SignsIn: true,
		Submit: func() data.Job {
			in := protocol.SignIn{Name: name.Text(), Passphrase: passphrase.Value()}
			passphrase.Set("")
			return h.session.SignIn(in)
		},
	}
	if !needsName {
		form.Focus = 1
	}
	if h.session.State() != data.NotStarted {
		form.Intro = welcome("Your sign-in has ended. All that you typed is kept.")
	}
	h.Open(form)
}

func (h *host) cancelSignIn() {
	if h.session.State() == data.NotStarted {
		h.loop.Queue(tea.Quit)
	}
}
