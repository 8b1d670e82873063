package agents

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type operators struct {
	*widget.List[protocol.Person]
	host     screen.Host
	channels data.Query[[]protocol.Channel]
}

func newOperators(host screen.Host) *operators {
	m := &operators{host: host}
	m.List = widget.NewList(widget.ListConfig[protocol.Person]{
		Name:    "Operators",
		Columns: []look.Column{{Title: "NAME"}, {Title: "SEEN", Width: 9}, {Title: "ADDED", Width: 9}},
		ID:      func(person protocol.Person) string { return string(person.ID) },
		Cells:   m.cells,
		Copy:    func(person protocol.Person) string { return person.Name },
	})
	return m
}

func (m *operators) cells(person protocol.Person) []look.Line {
	s := m.host.Session()
	name := look.Person(person.Name) + look.Muted.Text(" (you)").If(m.isMe(person))
	return []look.Line{name, render.Ago(s, person.LastSeenAt), render.Ago(s, person.CreatedAt)}
}

func (m *operators) isMe(person protocol.Person) bool {
	return person.ID == m.host.Session().Directory.Me.Value.Agent.ID
}

func (m *operators) Load() {
	s := m.host.Session()
	m.Watch(s, data.Read(protocol.OperatorsList, protocol.None{}), data.High.On(data.OperatorEvents))
	m.channels.Watch(s, data.Read(protocol.ChannelsList, protocol.None{}), data.High.On(data.ChannelEvents))
}

func (m *operators) Preview(p *look.Page) look.Line {
	person := m.Current()
	p.Add(look.Person(person.Name))
	p.Heading("Channels", "")
	hasChannel := false
	for _, c := range m.channels.Value {
		if c.Operator == person.Name {
			hasChannel = true
			p.Add(look.Dotted(render.OnOff(c.Active, c.FailureCount), look.Plain.Text(c.Name), look.Muted.Textf("%s at %s", c.Kind, c.Host)))
		}
	}
	if !hasChannel {
		p.Add(look.Muted.Text("None, so questions reach this person only in the console."))
	}
	return look.Title.Text("Operator")
}

func (m *operators) Empty(*look.Page) {}

func (m *operators) Actions() []widget.Action {
	person := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", m.add),
		widget.WriteKey("p", "change your passphrase", m.changePassphrase),
		manage.Remove(m.host, manage.Removal{
			Kind: "operator", Name: person.Name, Op: protocol.OperatorsDelete, ID: person.ID,
			Consequence: "Their sessions end. The history keeps their name.",
		}).If(!m.isMe(person)),
	}
}

func (m *operators) add() {
	name := widget.LineField("Name", "", "")
	passphrase := widget.PassphraseFields()
	submit := func() data.Job {
		typed, err := passphrase.Read()
		if err != nil {
			return data.Invalid(err)
		}
		return data.Write(protocol.OperatorsCreate, protocol.Credentials{Name: name.Text(), Passphrase: typed}, "Added "+name.Text())
	}
	fields := []*widget.Field{name, passphrase.First, passphrase.Again}
	m.host.Open(&widget.Form{Title: "Add an operator", Verb: "add", Fields: fields, Submit: submit})
}

func (m *operators) changePassphrase() {
	old := widget.SecretField("Present one", "")
	passphrase := widget.PassphraseFields()
	submit := func() data.Job {
		typed, err := passphrase.Read()
		if err != nil {
			return data.Invalid(err)
		}
		return data.Write(protocol.OperatorsPassphrase, protocol.PassphraseChange{Old: old.Value(), New: typed}, "Changed your passphrase")
	}
	fields := []*widget.Field{old, passphrase.First, passphrase.Again}
	m.host.Open(&widget.Form{Title: "Change your passphrase", Verb: "change", Fields: fields, Submit: submit})
}
