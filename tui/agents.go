package tui

import (
	"context"
	"fmt"
	"slices"
	"time"

	"delta/protocol"
	"delta/tui/look"
)

// An agent counts as present for this long after a call. The daemon notes calls only to the minute.
const presentFor = 3 * time.Minute

type agents struct {
	*shell
	listOf[protocol.Agent]
	pulse    *pulse
	leases   query[protocol.TaskList]
	work     query[agentWork]
	refusals query[[]protocol.RefusedAttempt]
}

type agentWork struct{ held, recent, conversations protocol.TaskList }

func newAgents(sh *shell, pulse *pulse) *agents {
	a := &agents{shell: sh, pulse: pulse}
	a.init("Agents", []look.Column{
		{Title: "NAME", Width: 5, Grows: true}, {Title: "ROLE", Width: 6, Grows: true, From: 60}, {Title: "SEEN", Width: 5, Grows: true}, {Title: "WORKING ON"},
		{Title: "DONE", Width: 8, Grows: true, From: 48},
	}, func(agent protocol.Agent) string { return string(agent.ID) }, func(agent protocol.Agent) []look.Line {
		results := a.results(agent.ID)
		return []look.Line{
			look.Code.Text(agent.Name), look.Muted.Text(protocol.Shorten(string(agent.Role), 6)), a.presence(agent), a.currentWork(agent.ID),
			look.Good.Sparkline(results.Finished, 8) + pick(results.Failed+results.SentBack == 0, "", look.Bad.Textf(" ✗%d", results.Failed+results.SentBack)),
		}
	}, func(agent protocol.Agent) string { return agent.Name })
	return a
}

func (a *agents) results(id protocol.ID) protocol.AgentActivity {
	results, _ := find(a.pulse.activity.value.Agents, func(r protocol.AgentActivity) bool { return r.ID == id })
	return results
}

func (a *agents) presence(agent protocol.Agent) look.Line {
	switch {
	case !agent.Active:
		return look.Bad.Text("✗ revoked")
	case agent.LastSeenAt == 0:
		return look.Muted.Text("○ never")
	case a.now.Sub(agent.LastSeenAt) < presentFor:
		return look.Good.Text("● now")
	}
	return look.Muted.Text("○ ") + a.ago(agent.LastSeenAt)
}

func (a *agents) currentWork(id protocol.ID) (line look.Line) {
	others := 0
	for i := range a.leases.value.Items {
		if t := &a.leases.value.Items[i]; t.ClaimedBy == id && line == "" {
			line = numberColumn(t.Number) + taskTitle(t)
		} else if t.ClaimedBy == id {
			others++
		}
	}
	return look.Join(" ", pick(others == 0, "", look.Accent.Textf("+%d", others)), line)
}

func (a *agents) load() {
	sh := a.shell
	// Being seen is no event, but what an agent does mostly is one.
	a.want(sh, "", func(e *protocol.Event) urgency { return pick(e.Type.Subject() == "agent", soon, eventually) },
		read(sh, protocol.AgentsList, protocol.AgentFilter{}))
	a.leases.want(sh, "", paced(shortly, "task"),
		read(sh, protocol.TasksList, protocol.TaskFilter{Status: protocol.Claimed, Paging: protocol.Paging{Limit: protocol.MaxPage}}))
	a.pulse.wantWholeSeries()
	id := a.current().ID
	if id == "" {
		return
	}
	sh.wantRefusals(&a.refusals, id)
	a.work.want(sh, string(id), paced(eventually, "task", "conversation"), func(ctx context.Context) (w agentWork, err error) {
		g, few := &gathering{ctx: ctx, daemon: sh}, protocol.Paging{Limit: 8}
		gather(g, &w.held, protocol.TasksList, protocol.TaskFilter{WorkedBy: id, Status: protocol.Claimed, Paging: few})
		gather(g, &w.recent, protocol.TasksList, protocol.TaskFilter{WorkedBy: id, Claimed: new(false), Sort: protocol.SortUpdated, Paging: few})
		gather(g, &w.conversations, protocol.TasksList, conversationsOf(id, few))
		err = g.wait()
		return w, err
	})
}

func conversationsOf(agent protocol.ID, paging protocol.Paging) protocol.TaskFilter {
	return protocol.TaskFilter{WorkedBy: agent, Conversations: true, Sort: protocol.SortUpdated, Paging: paging}
}

func (a *agents) preview(p *look.Page) look.Line {
	agent := a.current()
	p.Add(look.Join("  ", look.Strong.Text(agent.Name), look.Muted.Text(string(agent.DisplayName))))
	p.Add(look.Dotted(a.presence(agent), look.Plain.Text(string(agent.Role)), look.Muted.Text("added ")+a.ago(agent.CreatedAt)))
	if agent.Description != "" {
		p.Gap()
		p.Quote(look.Agent, "", string(agent.Description))
	}
	if results, series := a.results(agent.ID), a.pulse.activity.value; results.ID != "" {
		p.Heading("Results", look.Dotted(look.Good.Textf("%s done in %s", comma(sum(results.Finished)), a.pulse.covered()),
			pick(results.Failed == 0, "", look.Bad.Textf("%d failed", results.Failed)), pick(results.SentBack == 0, "", look.Warn.Textf("%d sent back", results.SentBack))))
		drawThroughput(p, series, results.Finished, 4)
	}
	a.drawTaskRows(p, "Holds", a.work.value.held.Items)
	a.drawTaskRows(p, "Worked on", a.work.value.recent.Items)
	a.drawTaskRows(p, "Conversations", a.work.value.conversations.Items)
	a.drawRefusals(p, a.refusals.value)
	drawFailure(p, a.work.err)
	return look.Title.Text("Agent")
}

func (sh *shell) drawTaskRows(p *look.Page, title string, tasks []protocol.Task) {
	if len(tasks) > 0 {
		p.Heading(title, "")
	}
	for i := range tasks {
		t := &tasks[i]
		p.Row(look.Spread(sh.standing(t).Fit(12)+numberColumn(t.Number)+taskTitle(t), " "+sh.age(t.UpdatedAt), p.Width))
	}
}

func (sh *shell) wantRefusals(q *query[[]protocol.RefusedAttempt], agent protocol.ID) {
	q.want(sh, string(agent), about("refusal"), read(sh, protocol.RefusalsList, protocol.RefusalFilter{AgentID: agent, Paging: protocol.Paging{Limit: mostListed}}))
}

func (sh *shell) drawRefusals(p *look.Page, attempts []protocol.RefusedAttempt) {
	if len(attempts) > 0 {
		p.Heading("Refused attempts", "")
	}
	for _, r := range attempts {
		p.Item(sh.age(r.CreatedAt).FitRight(4)+"  ", look.Dotted(look.Bad.Text("tried "+r.Tried), look.Muted.Text(r.Operation),
			pick(r.Unrecorded == 0, "", look.Muted.Textf("and %d more", r.Unrecorded))))
	}
}

func (a *agents) empty(p *look.Page) {
	advise("There is no agent yet.", look.Hint("n", "adds one. So does ")+look.Code.Text("deltad agent add NAME"),
		look.Muted.Text("For a coding tool, run ")+look.Code.Text("deltad connect claude"))(p)
}

func (a *agents) actions() []action {
	sh, agent, targets := a.shell, a.current(), a.targets()
	active := slices.DeleteFunc(slices.Clone(targets), func(agent protocol.Agent) bool { return !agent.Active })
	return []action{
		opens("enter", "its tasks", func() {
			sh.visit(newTaskList(sh, agent.Name, protocol.TaskFilter{WorkedBy: agent.ID, Sort: protocol.SortUpdated}, advise("It has worked on no task yet.")))
		}),
		does("n", "add", a.add),
		alters("e", "edit", func() { a.edit(agent) }),
		alters("r", "rotate key", func() {
			sh.confirm("Rotate the key of "+agent.Name, sentence("The old key stops working at once. The new one is saved to the agent's key file on this machine."),
				keyJob(sh, protocol.AgentsRotateKey, protocol.ByID{ID: agent.ID}))
		}),
		alters("x", "revoke", func() {
			sh.confirm("Revoke "+nameAgents(active), listAgents(active, "Its key stops working, and its connections end."),
				writeEach(sh, protocol.AgentsUpdate, active, func(agent protocol.Agent) protocol.AgentEdit {
					return protocol.AgentEdit{ID: agent.ID, Active: new(false)}
				}, "Revoked "+nameAgents(active)))
		}).inBulk().when(len(active) > 0),
		opens("m", "memories", func() { sh.visit(newMemories(sh, &memoryScope{agent.ID, agent.Name})) }),
		opens("c", "conversations", func() {
			sh.visit(newTaskList(sh, "Conversations of "+agent.Name, conversationsOf(agent.ID, protocol.Paging{}),
				advise("It has had no conversation outside a task.", look.Muted.Text("Hooks record them. See ")+look.Code.Text("deltad connect"))))
		}),
		alters("D", "remove", func() {
			sh.confirm("Remove "+nameAgents(targets), listAgents(targets, "This cannot be undone. The history keeps its name."),
				writeEach(sh, protocol.AgentsDelete, targets, func(agent protocol.Agent) protocol.ByID { return protocol.ByID{ID: agent.ID} }, "Removed "+nameAgents(targets)))
		}).inBulk().quietly(),
	}
}

func nameAgents(all []protocol.Agent) string {
	if len(all) == 1 {
		return all[0].Name
	}
	return count(len(all), "agent")
}

func listAgents(all []protocol.Agent, consequence string) func(*look.Page) {
	return func(p *look.Page) {
		p.Add(look.Join(", ", each(all, func(agent protocol.Agent) look.Line { return look.Code.Text(agent.Name) })...))
		p.Gap()
		p.Text(look.Muted, consequence)
	}
}

func roleField(role protocol.Role) *field {
	return choiceField("Role", role, protocol.Worker, protocol.Coordinator, protocol.Admin)
}

func (a *agents) add() {
	name, role, description := lineField("Name", "", "api-1"), roleField(protocol.Worker), lineField("Description", "", "")
	a.form("Add an agent", "add", func() job {
		return keyJob(a.shell, protocol.AgentsCreate, protocol.NewAgent{Name: name.text(), Role: protocol.Role(role.raw()), Description: description.text()})
	}, name, role, description).open()
}

func (a *agents) edit(agent protocol.Agent) {
	name, shownAs := lineField("Name", agent.Name, ""), lineField("Shown as", string(agent.DisplayName), "")
	role, description, active := roleField(agent.Role), lineField("Description", string(agent.Description), ""), switchField("Key works", agent.Active)
	a.form("Edit "+agent.Name, "save", func() job {
		return write(a.shell, protocol.AgentsUpdate, protocol.AgentEdit{
			ID: agent.ID, Name: pick(name.changed(), new(name.text()), nil), DisplayName: edit(shownAs, shownAs.text()),
			Role: pick(role.changed(), protocol.Role(role.raw()), ""), Description: edit(description, description.text()),
			Active: pick(active.changed(), new(active.on()), nil),
		}, "Saved "+name.text())
	}, name, shownAs, role, description, active).open()
}

// keyJob runs an operation that makes an agent's key.
func keyJob[In any](sh *shell, op protocol.Op[In, protocol.Agent], in In) job {
	return secretJob(sh, op, in, func(agent protocol.Agent) secret {
		return secret{title: "Key of " + agent.Name, value: agent.APIKey, path: sh.options.Home.KeyFile(agent.Name),
			use: fmt.Sprintf("Start the agent with DELTA_AGENT=%s in its environment, and DELTA_HOME set to the folder above keys.", agent.Name)}
	})
}
