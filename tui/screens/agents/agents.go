// Package agents is the screen of who takes part: agents, operators, and the channels that reach operators.
package agents

import (
	"context"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	return &screen.Screen{
		Name:     "Agents",
		Sections: []screen.Section{newAgents(host), newOperators(host), newChannels(host)},
	}
}

// An agent counts as present for this long after a call. The daemon notes calls only to the minute.
const presentFor = 3 * time.Minute

type agents struct {
	*widget.List[protocol.Agent]
	host     screen.Host
	session  *data.Session
	leases   data.Query[protocol.TaskList]
	work     data.Query[agentWork]
	refusals data.Query[[]protocol.RefusedAttempt]
}

type agentWork struct{ held, recent, conversations protocol.TaskList }

func newAgents(host screen.Host) *agents {
	m := &agents{host: host, session: host.Session()}
	m.List = widget.NewList(widget.ListConfig[protocol.Agent]{
		Name: "Agents",
		Columns: []look.Column{
			{Title: "NAME", Width: 5, Grows: true},
			{Title: "ROLE", Width: 6, Grows: true, From: 60},
			{Title: "SEEN", Width: 5, Grows: true},
			{Title: "WORKING ON"},
			{Title: "DONE", Width: 8, Grows: true, From: 48},
		},
		ID:    func(agent protocol.Agent) string { return string(agent.ID) },
		Cells: m.cells,
		Copy:  func(agent protocol.Agent) string { return agent.Name },
	})
	return m
}

func (m *agents) cells(agent protocol.Agent) []look.Line {
	results := m.results(agent.ID)
	done := look.Good.Sparkline(results.Finished, 8)
	if setbacks := results.Failed + results.SentBack; setbacks > 0 {
		done += look.Bad.Textf(" ✗%d", setbacks)
	}
	return []look.Line{
		look.Code.Text(agent.Name),
		look.Muted.Text(protocol.Shorten(string(agent.Role), 6)),
		m.presence(agent),
		m.currentWork(agent.ID),
		done,
	}
}

func (m *agents) results(id protocol.ID) protocol.AgentActivity {
	for _, results := range m.session.Stats.Activity.Value.Agents {
		if results.ID == id {
			return results
		}
	}
	return protocol.AgentActivity{}
}

func (m *agents) presence(agent protocol.Agent) look.Line {
	switch {
	case !agent.Active:
		return look.Bad.Text("✗ revoked")
	case agent.LastSeenAt == 0:
		return look.Muted.Text("○ never")
	case m.session.Now().Sub(agent.LastSeenAt) < presentFor:
		return look.Good.Text("● now")
	}
	return look.Muted.Text("○ ") + render.Ago(m.session, agent.LastSeenAt)
}

// currentWork shows the first task that an agent holds, after the number of its others.
func (m *agents) currentWork(id protocol.ID) look.Line {
	var first look.Line
	others := 0
	for i := range m.leases.Value.Items {
		t := &m.leases.Value.Items[i]
		if t.ClaimedBy != id {
			continue
		}
		if first == "" {
			first = render.PaddedNumber(t.Number) + render.Title(t)
		} else {
			others++
		}
	}
	return look.Join(" ", look.Accent.Textf("+%d", others).If(others > 0), first)
}

func (m *agents) Load() {
	s := m.session
	m.Watch(s, data.Read(protocol.AgentsList, protocol.AgentFilter{}), func(event *protocol.Event) data.Urgency {
		if data.AgentEvents.Has(event) {
			return data.High
		}
		return data.Lowest // being seen is no event, but what an agent does mostly is one
	})
	held := protocol.TaskFilter{Status: protocol.Claimed, Paging: protocol.Paging{Limit: protocol.MaxPage}}
	m.leases.Watch(s, data.Read(protocol.TasksList, held), data.Low.On(data.TaskEvents))
	s.Stats.WatchCharts()
	if agent, ok := m.Selected(); ok {
		s.WatchRefusals(&m.refusals, agent.ID)
		m.work.Watch(s, workOf(agent.ID), data.Lowest.On(data.TaskEvents))
	}
}

func workOf(id protocol.ID) data.Request[agentWork] {
	fetch := func(ctx context.Context, daemon protocol.Invoker) (agentWork, error) {
		few := protocol.Paging{Limit: 8}
		held := protocol.TaskFilter{WorkedBy: id, Status: protocol.Claimed, Paging: few}
		recent := protocol.TaskFilter{WorkedBy: id, Claimed: new(false), Sort: protocol.SortUpdated, Paging: few}
		var work agentWork
		group := data.NewGroup(ctx, daemon)
		data.ReadInto(group, &work.held, protocol.TasksList, held)
		data.ReadInto(group, &work.recent, protocol.TasksList, recent)
		data.ReadInto(group, &work.conversations, protocol.TasksList, conversationsOf(id, few))
		err := group.Wait()
		return work, err
	}
	return data.Request[agentWork]{Key: id, Fetch: fetch}
}

func conversationsOf(agent protocol.ID, paging protocol.Paging) protocol.TaskFilter {
	return protocol.TaskFilter{WorkedBy: agent, Conversations: true, Sort: protocol.SortUpdated, Paging: paging}
}

func (m *agents) Preview(p *look.Page) look.Line {
	s := m.session
	agent := m.Current()
	p.Add(look.Join("  ", look.Strong.Text(agent.Name), look.Muted.Text(string(agent.DisplayName))))
	p.Add(look.Dotted(m.presence(agent), look.Plain.Text(string(agent.Role)), look.Muted.Text("added ")+render.Ago(s, agent.CreatedAt)))
	if agent.Description != "" {
		p.Gap()
		p.Quote(look.Agent, "", string(agent.Description))
	}
	if results := m.results(agent.ID); results.ID != "" {
		p.Heading("Results", look.Dotted(
			look.Good.Text(render.ThroughputTotal(s, results.Finished)),
			look.Bad.Textf("%d failed", results.Failed).If(results.Failed > 0),
			look.Warn.Textf("%d sent back", results.SentBack).If(results.SentBack > 0),
		))
		render.Throughput(p, s, results.Finished, 4)
	}
	m.drawTasks(p, "Holds", m.work.Value.held.Items)
	m.drawTasks(p, "Worked on", m.work.Value.recent.Items)
	m.drawTasks(p, "Conversations", m.work.Value.conversations.Items)
	render.Refusals(p, s, m.refusals.Value)
	p.Failure(m.work.Err)
	return look.Title.Text("Agent")
}

func (m *agents) drawTasks(p *look.Page, heading string, tasks []protocol.Task) {
	if len(tasks) > 0 {
		p.Heading(heading, "")
	}
	for i := range tasks {
		t := &tasks[i]
		line := render.Stage(m.session, t).Fit(12) + render.PaddedNumber(t.Number) + render.Title(t)
		p.Row(look.Spread(line, " "+render.Age(m.session, t.UpdatedAt), p.Width))
	}
}

func (m *agents) Empty(p *look.Page) {
	p.Advice("There is no agent yet.",
		look.Hint("n", "adds one. So does ")+look.Code.Text("deltad agent add NAME"),
		look.Muted.Text("For a coding tool, run ")+look.Code.Text("deltad connect claude"))
}
