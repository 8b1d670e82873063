package agents

import (
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/taskview"
	"delta/tui/widget"
)

func (m *agents) Actions() []widget.Action {
	agent := m.Current()
	targets := m.Targets()
	active := slices.DeleteFunc(slices.Clone(targets), func(a protocol.Agent) bool { return !a.Active })
	return []widget.Action{
		widget.RowKey("enter", "its tasks", func() { m.openTasks(agent) }),
		widget.WriteKey("n", "add", m.add),
		widget.RowWriteKey("e", "edit", func() { m.edit(agent) }),
		widget.RowWriteKey("r", "rotate key", func() { manage.RotateKey(m.host, agent.ID, agent.Name) }),
		widget.RowWriteKey("x", "revoke", func() { m.revoke(active) }).Bulk().If(len(active) > 0),
		widget.RowKey("m", "memories", func() { m.host.Push(m.host.Links().AgentMemories(agent)) }),
		widget.RowKey("c", "conversations", func() { m.openConversations(agent) }),
		widget.RowWriteKey("D", "remove", func() { m.remove(targets) }).Bulk().Unlisted(),
	}
}

func (m *agents) openTasks(agent protocol.Agent) {
	scope := protocol.TaskFilter{WorkedBy: agent.ID, Sort: protocol.SortUpdated}
	advice := func(p *look.Page) { p.Advice("It has worked on no task yet.") }
	m.host.Push(taskview.NewList(m.host, agent.Name, scope, advice))
}

func (m *agents) openConversations(agent protocol.Agent) {
	scope := conversationsOf(agent.ID, protocol.Paging{})
	advice := func(p *look.Page) {
		p.Advice("It has had no conversation outside a task.", look.Muted.Text("Hooks record them. See ")+look.Code.Text("deltad connect"))
	}
	m.host.Push(taskview.NewList(m.host, "Conversations of "+agent.Name, scope, advice))
}

func (m *agents) revoke(targets []protocol.Agent) {
	revocation := func(agent protocol.Agent) protocol.AgentEdit {
		return protocol.AgentEdit{ID: agent.ID, Active: new(false)}
	}
	m.host.Open(&widget.Confirm{
		Title: "Revoke " + nameAgents(targets),
		Body:  describeAgents(targets, "Its key stops working, and its connections end."),
		Job:   data.WriteEach(protocol.AgentsUpdate, targets, revocation, "Revoked "+nameAgents(targets)),
	})
}

func (m *agents) remove(targets []protocol.Agent) {
	byID := func(agent protocol.Agent) protocol.ByID { return protocol.ByID{ID: agent.ID} }
	m.host.Open(&widget.Confirm{
		Title: "Remove " + nameAgents(targets),
		Body:  describeAgents(targets, "This cannot be undone. The history keeps its name."),
		Job:   data.WriteEach(protocol.AgentsDelete, targets, byID, "Removed "+nameAgents(targets)),
	})
}

func nameAgents(targets []protocol.Agent) string {
	if len(targets) == 1 {
		return targets[0].Name
	}
	return look.Count(len(targets), "agent")
}

func describeAgents(targets []protocol.Agent, consequence string) widget.Content {
	return func(p *look.Page) {
		var names []look.Line
		for _, agent := range targets {
			names = append(names, look.Code.Text(agent.Name))
		}
		p.Add(look.Join(", ", names...))
		p.Gap()
		p.Text(look.Muted, consequence)
	}
}

func roleField(role protocol.Role) *widget.Field {
	return widget.ChoiceField("Role", role, protocol.Worker, protocol.Coordinator, protocol.Admin)
}

func (m *agents) add() {
	name := widget.LineField("Name", "", "api-1")
	role := roleField(protocol.Worker)
	description := widget.LineField("Description", "", "")
	submit := func() data.Job {
		agent := protocol.NewAgent{Name: name.Text(), Role: protocol.Role(role.Value()), Description: description.Text()}
		return manage.SecretJob(m.host, protocol.AgentsCreate, agent, manage.AgentKey)
	}
	m.host.Open(&widget.Form{Title: "Add an agent", Verb: "add", Fields: []*widget.Field{name, role, description}, Submit: submit})
}

func (m *agents) edit(agent protocol.Agent) {
	name := widget.LineField("Name", agent.Name, "")
	shownAs := widget.LineField("Shown as", string(agent.DisplayName), "")
	role := roleField(agent.Role)
	description := widget.LineField("Description", string(agent.Description), "")
	active := widget.SwitchField("Key works", agent.Active)
	submit := func() data.Job {
		edit := protocol.AgentEdit{
			ID:          agent.ID,
			DisplayName: widget.Edited(shownAs, shownAs.Text()),
			Description: widget.Edited(description, description.Text()),
		}
		if name.Changed() {
			edit.Name = new(name.Text())
		}
		if role.Changed() {
			edit.Role = protocol.Role(role.Value())
		}
		if active.Changed() {
			edit.Active = new(active.On())
		}
		return data.Write(protocol.AgentsUpdate, edit, "Saved "+name.Text())
	}
	fields := []*widget.Field{name, shownAs, role, description, active}
	m.host.Open(&widget.Form{Title: "Edit " + agent.Name, Verb: "save", Fields: fields, Submit: submit})
}
