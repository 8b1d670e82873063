package memory

import (
	"fmt"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// record is a memory or a commit. The two are listed, traced and forgotten alike.
type record struct {
	id, agent, task protocol.ID
	taskNumber      int64
	category        string // a memory's kind, or a commit's workflow
	text            string
	checkpoint      string
	untrusted       bool
	at              protocol.Time
}

func (r record) voice() look.Voice { return look.VoiceOf(r.untrusted, false) }

// recordKind is what differs between memories and commits.
type recordKind struct {
	noun          string
	categoryTitle string
	makesNotes    bool
	events        data.Subject
	reads         protocol.Op[protocol.ReadFilter, []protocol.Read]
	forget        protocol.Op[protocol.ByID, protocol.OK]
}

// records is a list of memories or of commits.
type records struct {
	*widget.List[record]
	host  screen.Host
	kind  recordKind
	scope *scope // nil in the list of one task
	fetch func(agent protocol.ID, words string, limit int) data.Fetch[[]record]

	readers data.Query[[]protocol.Read]
	writer  data.Query[protocol.TaskDetail]
}

func newRecords(host screen.Host, kind recordKind, name, searchHint string) *records {
	s := host.Session()
	list := widget.NewList(widget.ListConfig[record]{
		Name: name,
		Columns: []look.Column{
			{Title: "AGENT", Width: 5, Grows: true},
			{Title: kind.categoryTitle, Width: len(kind.categoryTitle), Grows: true, From: 56},
			{Title: strings.ToUpper(kind.noun)},
			{Title: "AGE", Width: 3, Right: true},
		},
		ID: func(r record) string { return string(r.id) },
		Cells: func(r record) []look.Line {
			return []look.Line{render.Name(s, r.agent), look.Muted.Cell(r.category), r.voice().Cell(r.text), render.Age(s, r.at)}
		},
		Copy:       func(r record) string { return r.text },
		SearchHint: searchHint,
	})
	return &records{List: list, host: host, kind: kind}
}

func (m *records) Load() {
	s := m.host.Session()
	var agent protocol.ID
	if m.scope != nil {
		agent = m.scope.agent
		m.Note = m.scope.label()
	}
	fetch := func(limit int) data.Fetch[[]record] { return m.fetch(agent, strings.TrimSpace(m.Filter), limit) }
	m.WatchPages(s, agent, fetch, m.trigger)

	r, ok := m.Selected()
	if !ok || m.Gone() {
		return
	}
	reads := protocol.ReadFilter{ID: r.id, PerTask: true, Paging: data.PreviewPage}
	m.readers.Watch(s, data.Read(m.kind.reads, reads), data.High.On(m.kind.events))
	m.writer.Watch(s, data.Read(protocol.TasksGet, protocol.ByID{ID: r.task}), data.NoEvent)
}

func (m *records) trigger(event *protocol.Event) data.Urgency {
	if m.scope != nil && data.IsRead(event) { // only a task's list depends on what was read
		return data.None
	}
	return data.High.If(m.kind.events.Has(event))
}

func (m *records) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	r := m.Current()
	p.Quote(r.voice(), look.Dotted(render.Name(s, r.agent), look.Muted.Text(r.category), render.Ago(s, r.at)), r.text)
	p.Gap()
	p.Field("Checkpoint", r.voice().Whole(r.checkpoint))
	p.Heading("Written by", "")
	if m.writer.Loaded {
		p.Row(render.Summary(render.Summarize(m.writer.Value.Task)))
	} else {
		p.Row(render.Number(r.taskNumber))
	}
	render.Log(p, s, "Read by", &m.readers, func(read protocol.Read) (protocol.Time, look.Line) {
		times := look.Muted.Text(look.Count(read.Count, "time")).If(read.Count > 1)
		return read.At, look.Dotted(look.Plain.Textf("task #%d", read.TaskNumber), times)
	})
	return look.Title.Text(look.Capital(m.kind.noun))
}

func (m *records) Empty(p *look.Page) {
	p.Advice("There is no "+m.kind.noun+" here yet.",
		look.Muted.Text("Agents write them with the tools remember and commit. Connect one with ")+look.Code.Text("deltad connect claude"))
}

func (m *records) Actions() []widget.Action {
	r := m.Current()
	targets := m.Targets()
	actions := []widget.Action{
		widget.RowKey("enter", "the task that wrote it", func() { taskview.OpenTree(m.host, r.task, r.taskNumber) }).Or("o"),
		m.scope.chooseAction(m.host).If(m.scope != nil),
		widget.RowWriteKey("D", "forget", func() { m.forget(targets) }).Bulk(),
	}
	if m.kind.makesNotes {
		actions = append(actions, noteActions(m.host, r)...)
	}
	return actions
}

func (m *records) forget(targets []record) {
	what := "the " + m.kind.noun
	if len(targets) != 1 {
		what = fmt.Sprintf("these %d", len(targets))
	}
	body := func(p *look.Page) {
		for _, r := range targets {
			p.Row(render.Name(m.host.Session(), r.agent) + " " + r.voice().Cell(r.text))
		}
		p.Gap()
		p.Text(look.Muted, "The text is erased, and no briefing holds it again.")
	}
	byID := func(r record) protocol.ByID { return protocol.ByID{ID: r.id} }
	m.host.Open(&widget.Confirm{Title: "Forget " + what, Body: body, Job: data.WriteEach(m.kind.forget, targets, byID, "Forgot "+what)})
}
