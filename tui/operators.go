package tui

import (
	"delta/protocol"
	"delta/tui/look"
)

type operators struct {
	*shell
	listOf[protocol.Person]
	channels query[[]protocol.Channel]
}

func newOperators(sh *shell) *operators {
	o := &operators{shell: sh}
	o.init("Operators", []look.Column{{Title: "NAME"}, {Title: "SEEN", Width: 9}, {Title: "ADDED", Width: 9}},
		func(person protocol.Person) string { return string(person.ID) },
		func(person protocol.Person) []look.Line {
			you := pick(person.ID == sh.me.value.Agent.ID, look.Muted.Text(" (you)"), "")
			return []look.Line{look.Person(person.Name) + you, sh.ago(person.LastSeenAt), sh.ago(person.CreatedAt)}
		}, func(person protocol.Person) string { return person.Name })
	return o
}

func (o *operators) load() {
	o.want(o.shell, "", about("operator"), read(o, protocol.OperatorsList, protocol.None{}))
	o.channels.want(o.shell, "", about("channel"), read(o, protocol.ChannelsList, protocol.None{}))
}

func (o *operators) preview(p *look.Page) look.Line {
	person := o.current()
	p.Add(look.Person(person.Name))
	p.Heading("Channels", "")
	before := len(p.Lines)
	for _, c := range o.channels.value {
		if c.Operator == person.Name {
			p.Add(look.Dotted(switchMark(c.Active, c.FailureCount), look.Plain.Text(c.Name), look.Muted.Textf("%s at %s", c.Kind, c.Host)))
		}
	}
	if len(p.Lines) == before {
		p.Add(look.Muted.Text("None, so questions reach this person only in the console."))
	}
	return look.Title.Text("Operator")
}

func (o *operators) empty(*look.Page) {}

func (o *operators) actions() []action {
	person := o.current()
	return []action{
		does("n", "add", o.add),
		does("p", "change your passphrase", o.changePassphrase),
		removeAction(o.shell, "operator", person.Name, "Their sessions end. The history keeps their name.", protocol.OperatorsDelete, person.ID).
			when(person.ID != o.me.value.Agent.ID),
	}
}

func (o *operators) add() {
	name, passphrase := lineField("Name", "", ""), newPassphraseFields()
	o.form("Add an operator", "add", func() job {
		return passphrase.job(func(typed string) job {
			return write(o.shell, protocol.OperatorsCreate, protocol.Credentials{Name: name.text(), Passphrase: typed}, "Added "+name.text())
		})
	}, name, passphrase.first, passphrase.again).open()
}

func (o *operators) changePassphrase() {
	old, passphrase := secretField("Present one", ""), newPassphraseFields()
	o.form("Change your passphrase", "change", func() job {
		return passphrase.job(func(typed string) job {
			return write(o.shell, protocol.OperatorsPassphrase, protocol.PassphraseChange{Old: old.raw(), New: typed}, "Changed your passphrase")
		})
	}, old, passphrase.first, passphrase.again).open()
}
