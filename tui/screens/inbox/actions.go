package inbox

import (
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/manage"
	"delta/tui/review"
	"delta/tui/taskview"
	"delta/tui/widget"
)

func (m *model) Actions() []widget.Action {
	item, ok := m.Selected()
	if !ok {
		return nil
	}
	ref := protocol.ID(item.Ref)
	open := taskview.OpenAction(m.host, item.TaskID, item.TaskNumber)
	var own []widget.Action
	switch item.Kind {
	case protocol.InboxDisabledRule:
		edit := protocol.RuleEdit{ID: ref, Active: new(true)}
		return m.onlyEnter("switch it on again", data.Write(protocol.RulesUpdate, edit, "Switched the rule on"))
	case protocol.InboxChannel:
		edit := protocol.ChannelEdit{ID: ref, Active: new(true)}
		return m.onlyEnter("try again", data.Write(protocol.ChannelsUpdate, edit, "Switched the channel on"))
	case protocol.InboxWebhook:
		edit := protocol.WebhookEdit{ID: ref, Active: new(true)}
		return m.onlyEnter("try again", data.Write(protocol.WebhooksUpdate, edit, "Switched the webhook on"))
	case protocol.InboxRefusal:
		return m.onlyEnter("dismiss", data.Write(protocol.RefusalsDismiss, protocol.Dismissal{AgentID: ref}, "Dismissed the attempts"))
	case protocol.InboxOutage:
		return m.onlyEnter("dismiss", data.Write(protocol.OutagesDismiss, protocol.ByID{ID: ref}, "Dismissed the outage"))
	case protocol.InboxExposedKey:
		rotate := widget.RowWriteKey("enter", "rotate the key", func() { manage.RotateKey(m.host, ref, string(item.Agent)) })
		return []widget.Action{rotate.If(item.Agent != "")} // an operator's token ends with a new passphrase
	case protocol.InboxBudget:
		budget, loaded := m.budget()
		own = []widget.Action{widget.RowWriteKey("enter", "raise it", func() { manage.SetBudget(m.host, budget) }).If(loaded)}
		if item.TaskID == "" {
			return own
		}
	case protocol.InboxQuestion:
		question, loaded := m.question()
		own = []widget.Action{
			widget.RowWriteKey("enter", "answer", func() { taskview.Answer(m.host, question) }).Or("A").If(loaded),
			widget.RowWriteKey("Y", "copy an answer link", func() { m.copyAnswerLink(ref) }).Unlisted(),
		}
	case protocol.InboxDraft:
		own = []widget.Action{widget.RowKey("enter", "read it", func() { taskview.OpenPlan(m.host, item.TaskID, item.TaskNumber) })}
	case protocol.InboxDispute:
		fact, loaded := m.disputedFact()
		own = []widget.Action{
			widget.RowWriteKey("enter", "settle", func() { taskview.SettleDispute(m.host, item.TaskID, fact) }).If(loaded),
		}
	case protocol.InboxReview, protocol.InboxContradicted:
		own = []widget.Action{widget.RowKey("enter", "read it", func() { review.Open(m.host, item.TaskID) }).Unlisted()}
	default:
		open = open.Or("enter")
	}
	return slices.Concat(own, m.taskActions(), []widget.Action{open})
}

func (m *model) onlyEnter(label string, job data.Job) []widget.Action {
	return []widget.Action{widget.RowWriteKey("enter", label, func() { m.host.Run(job) })}
}

// taskActions leaves out the key that answers a task's first question, as each question has a row here.
func (m *model) taskActions() []widget.Action {
	selection := taskview.Selection{Current: m.taskOf(m.Current()), Marked: m.HasMarks()}
	for _, item := range m.Targets() {
		selection.Targets = append(selection.Targets, m.taskOf(item))
	}
	actions := taskview.Actions(m.host, selection)
	return slices.DeleteFunc(actions, func(a widget.Action) bool { return a.Keys[0] == "A" })
}

// taskOf is as much of an item's task as an action needs.
func (m *model) taskOf(item protocol.InboxItem) protocol.Task {
	t := protocol.Task{ID: item.TaskID, Number: item.TaskNumber, Content: item.Title, Parked: item.Kind == protocol.InboxParked}
	if details := m.session.Task.Get(item.TaskID); details != nil {
		t = details.Task
	} else if item.Untrusted {
		t.SourceIngress = "unknown"
	}
	switch item.Kind {
	case protocol.InboxReview:
		t.Status = protocol.InReview
		t.CompletedAt = item.Since
	case protocol.InboxSilent:
		t.Status = protocol.Claimed
		t.ClaimGeneration = item.Generation
	}
	return t
}

func (m *model) copyAnswerLink(decision protocol.ID) {
	copyLink := func(link protocol.AnswerLink) { m.host.Terminal().SetClipboard(link.URL) }
	m.host.Run(data.WriteThen(protocol.DecisionsLink, protocol.ByID{ID: decision}, "Copied a link that answers once, in your name", copyLink))
}
