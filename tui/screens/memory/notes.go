package memory

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// notes lists people's standing instructions.
type notes struct {
	*widget.List[protocol.Note]
	host screen.Host
}

func newNotes(host screen.Host) *notes {
	list := widget.NewList(widget.ListConfig[protocol.Note]{
		Name:    "Notes",
		Columns: []look.Column{{Title: "FOR", Width: 8, Grows: true}, {Title: "NOTE"}, {Title: "AGE", Width: 3, Right: true}},
		ID:      func(n protocol.Note) string { return string(n.ID) },
		Cells: func(n protocol.Note) []look.Line {
			return []look.Line{look.Muted.Cell(n.Scope()), look.Human.Cell(n.Text), render.Age(host.Session(), n.CreatedAt)}
		},
		Copy: func(n protocol.Note) string { return n.Text },
	})
	return &notes{List: list, host: host}
}

func (m *notes) Load() {
	m.Watch(m.host.Session(), data.Read(protocol.NotesList, protocol.None{}), data.High.On(data.NoteEvents, data.ProjectEvents))
}

func (m *notes) Preview(p *look.Page) look.Line {
	n := m.Current()
	p.Quote(look.Human, look.Dotted(look.Person(n.Author), render.Ago(m.host.Session(), n.CreatedAt)), n.Text)
	p.Gap()
	p.Field("For", look.Plain.Text(n.Scope()))
	return look.Title.Text("Note")
}

func (m *notes) Empty(p *look.Page) {
	p.Advice("There is no standing instruction yet.", look.Hint("n", "adds one. Every briefing then has it, as your words."))
}

func (m *notes) Actions() []widget.Action {
	n := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", m.add),
		manage.Remove(m.host, manage.Removal{Kind: "note", Name: n.Text, Op: protocol.NotesDelete, ID: n.ID, Consequence: "No later briefing has it."}),
	}
}

func (m *notes) add() {
	form := noteForm(protocol.NewNote{}, false)
	form.Title = "Add a note"
	form.Draft = "note"
	m.host.Open(form)
}

// noteForm lets the person complete a note. For outside text, it asks whether they own the words.
func noteForm(in protocol.NewNote, fromOutside bool) *widget.Form {
	text := widget.AreaField("Note", in.Text, "What agents should always know or do")
	project := widget.LineField("Project", "", "all, or a name")
	agent := widget.LineField("Agent", "", "all, or a name")
	owned := widget.SwitchField("I own these words", false)
	form := &widget.Form{Verb: "add", Fields: []*widget.Field{text, project, agent}}
	if fromOutside {
		form.Fields = append(form.Fields, owned)
	}
	form.Submit = func() data.Job {
		in.Text = text.Value()
		in.ProjectID = protocol.ID(project.Text())
		in.AgentID = protocol.ID(agent.Text())
		in.OwnOutsideText = owned.On()
		return data.Write(protocol.NotesCreate, in, "Added the note")
	}
	return form
}

// noteActions turn the selected memory into a note, or put one in its place.
func noteActions(host screen.Host, r record) []widget.Action {
	open := func(title, consequence string, in protocol.NewNote) {
		form := noteForm(in, r.untrusted && in.Raises != "")
		form.Title = title
		form.Intro = func(p *look.Page) {
			p.Value(r.voice(), render.Name(host.Session(), r.agent)+look.Muted.Text(" remembers"), r.text)
			p.Gap()
			p.Text(look.Muted, consequence)
		}
		host.Open(form)
	}
	return []widget.Action{
		widget.RowWriteKey("c", "correct", func() {
			open("Correct the memory", "It is forgotten, and briefings have your note instead.", protocol.NewNote{Replaces: r.id})
		}),
		widget.RowWriteKey("r", "raise to a note", func() {
			open("Raise the memory to a note", "Agents will obey the note as your own words.", protocol.NewNote{Text: r.text, Raises: r.id})
		}),
	}
}
