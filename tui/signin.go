package tui

import (
	"cmp"
	"errors"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/look"
)

var errMistyped = errors.New("the two passphrases differ")

func welcome(text string) func(*look.Page) {
	return func(p *look.Page) {
		p.Add(look.Title.Text("Δ Delta") + look.Muted.Text("  run many agents, stay in charge"))
		p.Gap()
		p.Text(look.Plain, text)
	}
}

// passphraseFields take a new passphrase twice.
type passphraseFields struct{ first, again *field }

func newPassphraseFields() passphraseFields {
	return passphraseFields{secretField("Passphrase", "at least 8 characters"), secretField("Once more", "")}
}

func (p passphraseFields) job(with func(passphrase string) job) job {
	if p.first.raw() != p.again.raw() {
		p.again.set("")
		return refused(errMistyped)
	}
	return with(p.first.raw())
}

func (sh *shell) askForSetup() {
	name, passphrase := lineField("Name", sh.options.Operator, "what the history calls you"), newPassphraseFields()
	f := sh.form("First start", "create", func() job {
		return passphrase.job(func(typed string) job {
			credentials := protocol.Credentials{Name: name.text(), Passphrase: typed}
			return write(sh, protocol.Setup, credentials, "").before(sh.signIn(protocol.SignIn(credentials)))
		})
	}, name, passphrase.first, passphrase.again)
	sh.openDoor(f.saying(welcome("Choose a name and a passphrase. Agents run under your account, so only the passphrase proves that an answer is yours.")))
}

func (sh *shell) askForSignIn() {
	name := lineField("Name", cmp.Or(sh.me.value.Agent.Name, sh.options.Operator), "needed only with several operators")
	passphrase := secretField("Passphrase", "")
	f := sh.form("Sign in", "sign in", func() job {
		defer passphrase.set("")
		return sh.signIn(protocol.SignIn{Name: name.text(), Passphrase: passphrase.raw()})
	}, name, passphrase)
	f.at = 1
	sh.openDoor(f.saying(welcome(pick(sh.link == unstarted, "Sign in to answer and review.", "Your sign-in has ended. All that you typed is kept."))))
}

func (sh *shell) openDoor(f *form) {
	f.signsIn, sh.target = true, target{}
	f.cancel = func() {
		if sh.link == unstarted {
			sh.commands = append(sh.commands, tea.Quit)
		}
	}
	f.open()
}

func (sh *shell) signIn(in protocol.SignIn) job {
	return writeThen(sh, protocol.Login, in, "", func(session protocol.Session) {
		sh.options.Client.SetKey(session.Token)
		sh.follow()
	})
}
