package rules

import (
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type recurrences struct {
	*widget.List[protocol.Recurrence]
	host screen.Host
	made data.Query[[]protocol.TaskSummary]
}

func newRecurrences(host screen.Host) *recurrences {
	m := &recurrences{host: host}
	m.List = widget.NewList(widget.ListConfig[protocol.Recurrence]{
		Name:    "Recurrences",
		Columns: []look.Column{{Title: "TASK"}, {Title: "EVERY", Width: 8}, {Title: "NEXT", Width: 6}, {Title: "STATE", Width: 6}},
		ID:      func(r protocol.Recurrence) string { return string(r.ID) },
		Cells: func(r protocol.Recurrence) []look.Line {
			return []look.Line{
				recurrenceVoice(r).Cell(r.Content),
				look.Muted.Text(every(r.Schedule)),
				render.Until(host.Session(), r.NextDueAt).If(r.Active),
				render.OnOff(r.Active, 0),
			}
		},
		Copy: func(r protocol.Recurrence) string { return r.Content },
	})
	return m
}

func recurrenceVoice(r protocol.Recurrence) look.Voice {
	return look.VoiceOf(r.SourceIngress != "", false)
}

func interval(s protocol.Schedule) int {
	if s.Interval == nil {
		return 1
	}
	return *s.Interval
}

// every is "week", "2 days" and the like.
func every(s protocol.Schedule) string {
	unit := strings.TrimSuffix(string(s.Period), "ly")
	if s.Period == protocol.Daily {
		unit = "day"
	}
	if interval(s) == 1 {
		return unit
	}
	return look.Count(interval(s), unit)
}

func (m *recurrences) Load() {
	s := m.host.Session()
	all := data.Request[[]protocol.Recurrence]{Fetch: data.Pages(widget.MaxRows, protocol.RecurrencesList.Call)}
	m.Watch(s, all, func(event *protocol.Event) data.Urgency {
		if data.RecurrenceEvents.Has(event) {
			return data.High
		}
		return data.Lowest.If(data.IsAbout(event, data.TaskEvents, data.AgentEvents)) // they decide whether it would skip
	})
	if r, ok := m.Selected(); ok {
		request := data.Read(protocol.RecurrencesTasks, protocol.LogPage{ID: r.ID, Paging: data.PreviewPage})
		m.made.Watch(s, request, data.Lowest.On(data.RecurrenceEvents, data.TaskEvents))
	}
}

func (m *recurrences) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	r := m.Current()
	p.Add(look.Dotted(render.OnOff(r.Active, 0), look.Strong.Text(look.Capital(r.Summary))))
	p.Gap()
	p.Field("Last", render.Ago(s, r.LastSpawnedAt))
	drawCreator(p, s, r.CreatedBy, r.CreatedAt, r.Protected)
	m.drawNextFiring(p, r)
	render.Summaries(p, "Tasks made", m.made.Value)
	p.Failure(m.made.Err)
	return look.Title.Text("Recurrence")
}

func localDate(at protocol.Time) look.Line {
	return look.Plain.Text(at.Time().Local().Format("Mon 2 Jan 2006 15:04"))
}

func (m *recurrences) drawNextFiring(p *look.Page, r protocol.Recurrence) {
	if r.Active {
		p.Field("Next", look.Dotted(localDate(r.NextDueAt), render.Until(m.host.Session(), r.NextDueAt)))
		label := "Then"
		for _, at := range r.Later {
			p.Field(label, localDate(at))
			label = ""
		}
	}
	p.Heading("Next task", "")
	if r.WouldSkip != "" {
		p.Text(look.Warn, "It would be skipped, because "+string(r.WouldSkip)+".")
		p.Gap()
	}
	task := r.Fields()
	task.ProjectID = protocol.ID(r.ProjectName)
	task.AssignedTo = protocol.ID(r.AssigneeName)
	p.Headline(r.SourceIngress != "", task.Content)
	render.Routing(p, task)
	if task.Description != "" {
		p.Gap()
		p.Quote(recurrenceVoice(r), "", task.Description)
	}
}

func (m *recurrences) test(id protocol.ID) {
	m.host.Run(data.WriteThen(protocol.RecurrencesGet, protocol.ByID{ID: id}, "", func(r protocol.Recurrence) {
		m.host.Open(&widget.Notice{Title: "What the next firing would make", Body: func(p *look.Page) { m.drawNextFiring(p, r) }})
	}))
}

func (m *recurrences) Empty(p *look.Page) {
	p.Advice("No task comes back on a schedule.", look.Hint("n", "adds one, such as a weekly check of dependencies."))
}

func (m *recurrences) Actions() []widget.Action {
	r := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", m.add),
		widget.RowWriteKey("e", "edit", func() { m.edit(r) }),
		widget.RowKey("t", "test", func() { m.test(r.ID) }),
		manage.Switch(m.host, r.Active, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: r.ID, Active: new(!r.Active)}),
		manage.Remove(m.host, manage.Removal{
			Kind: "recurrence", Name: r.Content, Op: protocol.RecurrencesDelete, ID: r.ID,
			Consequence: "The tasks that it made stay.",
		}),
	}
}
