package inbox

import (
	"slices"

	"delta/protocol"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/taskview"
)

func (m *model) Empty(p *look.Page) {
	directory := &m.session.Directory
	if directory.Agents.Loaded && len(directory.ActiveAgents()) == 0 {
		p.Advice("There is no agent yet.",
			look.Hint("4", "and then ")+look.Hint("n", "adds one. So does ")+look.Code.Text("deltad agent add NAME"),
			look.Muted.Text("Its questions and finished work will come here."))
		return
	}
	p.Add(look.Good.Text("✓ ") + look.Strong.Text("Nothing needs you."))
	p.Gap()
	p.Add(look.Muted.Text("A new question rings the bell. ") + look.Hint("N", "gives the agents a task."))
}

func (m *model) Preview(p *look.Page) look.Line {
	item := m.Current()
	if m.session.Task.Get(item.TaskID) == nil {
		m.drawWithoutTask(p, item)
	} else {
		m.drawWithTask(p, item)
	}
	title := look.Join(" ", look.Title.Text(labelOf(item).title), render.Number(item.TaskNumber))
	return look.Dotted(title, look.Warn.Text("holds up "+look.Count(item.Waiting, "task")).If(item.Waiting > 0))
}

// drawWithTask puts what needs the person first, and leaves it out of the task below.
func (m *model) drawWithTask(p *look.Page, item protocol.InboxItem) {
	s := m.session
	task := *s.Task.Get(item.TaskID)
	if question, ok := m.question(); ok {
		render.Question(p, s, question)
		p.Gap()
		for _, option := range question.Options { // with no numbers, since a digit leads to a screen here
			p.Item(look.Accent.Text(" • "), look.VoiceOf(question.Untrusted, false).Whole(option))
		}
		if question.Status == protocol.Pending {
			task.Decisions = slices.DeleteFunc(slices.Clone(task.Decisions), func(d protocol.Decision) bool { return d.ID == question.ID })
		}
		p.Heading("Task", "")
	} else if fact, ok := m.disputedFact(); ok {
		render.Fact(p, s, fact)
		render.FactHistory(p, s, &m.history)
		task.Facts = slices.DeleteFunc(slices.Clone(task.Facts), func(f protocol.Fact) bool { return f.Key == fact.Key })
		p.Heading("Task", "")
	}
	taskview.DrawDetails(p, s, &task)
}

// drawWithoutTask is for an item that has no task, or whose task has not come yet.
func (m *model) drawWithoutTask(p *look.Page, item protocol.InboxItem) {
	s := m.session
	p.Headline(item.Untrusted, item.Title)
	switch item.Kind {
	case protocol.InboxDisabledRule:
		render.RuleRuns(p, s, &m.runs)
	case protocol.InboxChannel, protocol.InboxWebhook:
		render.Deliveries(p, s, &m.deliveries)
	case protocol.InboxBudget:
		p.Gap()
		p.Add(look.Muted.Text("Its runs were stopped and saved. Work goes on tomorrow, or when you raise the budget."))
	case protocol.InboxOutage:
		p.Gap()
		p.Add(look.Code.Text(string(item.Agent)) + look.Plain.Text(" cannot work, for a reason that is no task's. No failure was counted."))
		p.Add(look.Muted.Text("Its runner waits, and tries again by itself. Mend the cause if it is a login or a limit."))
	case protocol.InboxExposedKey:
		p.Gap()
		p.Add(look.Muted.Text("Delta masked it in the text, but whoever wrote that has seen it. It works until it is replaced."))
		if item.Agent == "" {
			p.Add(look.Muted.Text("Its owner can change the passphrase under ") + look.Hint("4", "Agents › Operators."))
		}
	case protocol.InboxRefusal:
		render.Refusals(p, s, m.refusals.Value)
	default:
		if item.TaskID != "" {
			p.Failure(s.Task.Details.Err)
		}
	}
}
