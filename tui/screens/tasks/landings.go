package tasks

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

// landings lists accepted changes, from those that wait to those that have landed.
type landings struct {
	*widget.List[protocol.Landing]
	host screen.Host
}

func newLandings(host screen.Host) *landings {
	s := host.Session()
	return &landings{host: host, List: widget.NewList(widget.ListConfig[protocol.Landing]{
		Name: "Landing",
		Columns: []look.Column{
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "CHANGE"},
			{Title: "ACCEPTED BY", Width: 11, From: 72},
			{Title: "STATE", Width: 9, Grows: true},
			{Title: "AGE", Width: 3, Right: true},
		},
		ID: func(l protocol.Landing) string { return fmt.Sprint(l.TaskID, "/", l.Run) },
		Cells: func(l protocol.Landing) []look.Line {
			return []look.Line{
				look.Muted.Textf("%d", l.TaskNumber),
				look.VoiceOf(l.Untrusted, false).Cell(l.Title),
				look.Person(l.AcceptedBy),
				render.LandingStatus(l.Status),
				render.Age(s, l.UpdatedAt),
			}
		},
		Copy: func(l protocol.Landing) string { return fmt.Sprintf("#%d %s", l.TaskNumber, l.Words()) },
	})}
}

func (m *landings) Load() {
	s := m.host.Session()
	readPage := func(ctx context.Context, daemon protocol.Invoker, paging protocol.Paging) ([]protocol.Landing, error) {
		return protocol.LandingsList.Call(ctx, daemon, protocol.LandingFilter{Paging: paging})
	}
	fetch := func(limit int) data.Fetch[[]protocol.Landing] { return data.Pages(limit, readPage) }
	// No event says that a runner has come or gone.
	isPending := func(l protocol.Landing) bool { return l.Status.Pending() }
	m.Query.MarkStale(data.Lowest.If(slices.ContainsFunc(m.Items(), isPending)))
	m.WatchPages(s, nil, fetch, func(event *protocol.Event) data.Urgency {
		return data.High.If(event.Type == protocol.LandingChanged || event.Type == protocol.TaskAccepted || event.Type == protocol.TaskDeleted)
	})
	s.Task.Watch(m.Current().TaskID)
}

func (m *landings) Preview(p *look.Page) look.Line {
	s, landing := m.host.Session(), m.Current()
	p.Add(look.Strong.Textf("The change of run %d ", landing.Run) + render.LandingWords(landing))
	p.Heading("Task", "")
	if task := s.Task.Get(landing.TaskID); task != nil {
		taskview.DrawDetails(p, s, task)
	}
	p.Failure(s.Task.Details.Err)
	return look.Title.Textf("Landing #%d", landing.TaskNumber)
}

func (m *landings) Empty(p *look.Page) {
	p.Advice("No change has been accepted for landing.",
		look.Muted.Text("After ")+look.Code.Text("deltad init")+look.Muted.Text(" in a repository, what you accept goes to its base branch."))
}

func (m *landings) Actions() []widget.Action {
	landing := m.Current()
	var t protocol.Task
	if task := m.host.Session().Task.Get(landing.TaskID); task != nil {
		t = task.Task
	}
	open := taskview.OpenAction(m.host, landing.TaskID, landing.TaskNumber).Or("enter")
	return append(taskview.ChangeActions(m.host, t), open)
}
