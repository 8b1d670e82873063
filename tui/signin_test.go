package tui_test

import (
	"image/color"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestNameTabPassphraseNeverShowsThePassphrase(t *testing.T) {
	t.Parallel()
	const theirs = "words of the night shift"
	d := Start(t)
	home := NewHome(t)
	open := func() person {
		p := sit(t, 100, 30, color.Black)
		p.launch(home, nil, "--url", d.URL)
		p.sees("Sign in")
		return p
	}

	// With one operator the form starts on the passphrase, and tab does not leave it.
	p := open()
	p.types(OperatorName+tab+Passphrase+enter, "passphrase is wrong")
	Lacks(t, p.Received(), Passphrase)

	Call(d.Operator, protocol.OperatorsCreate, protocol.Credentials{Name: "oncall", Passphrase: theirs})
	p = open()
	p.types("oncall"+tab+theirs+enter, "Needs you", "◆ oncall")
	Lacks(t, p.Received(), theirs)

	// The name is remembered, so the passphrase is enough.
	p = open()
	p.sees("oncall")
	p.types(theirs+enter, "Needs you", "◆ oncall")
	Lacks(t, p.Received(), theirs)
}

func TestAKeyMadeOverAURLIsSavedWhereAgentsLook(t *testing.T) {
	t.Parallel()
	d := Start(t)
	home := NewHome(t)
	p := sit(t, 100, 30, color.Black)
	p.launch(home, nil, "--url", d.URL)
	p.sees("Sign in")
	p.types(Passphrase+enter, "Needs you")
	p.types("4n"+"api-1"+submit, "Key of api-1")
	key, err := home.Key("api-1")
	Must(t, err)
	Equal(t, "whose key it is", Call(d.Connect(key), protocol.AgentsMe, protocol.None{}).Agent.Name, "api-1")
}
