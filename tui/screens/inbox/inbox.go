// Package inbox is the screen that answers "what needs me?".
package inbox

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type model struct {
	*widget.List[protocol.InboxItem]
	host      screen.Host
	session   *data.Session
	announcer announcer

	pending    data.Query[[]protocol.Decision] // so that an answer can begin before the preview has come
	history    data.Query[protocol.FactHistory]
	runs       data.Query[[]protocol.RuleRun]
	deliveries data.Query[[]protocol.Delivery]
	budgets    data.Query[[]protocol.Budget]
	refusals   data.Query[[]protocol.RefusedAttempt]
}

// New returns the screen. Its list is kept fresh on every screen, for the count and the bell.
func New(host screen.Host) *screen.Screen {
	m := &model{host: host, session: host.Session(), announcer: announcer{terminal: host.Terminal()}}
	m.List = widget.NewList(widget.ListConfig[protocol.InboxItem]{
		Name: "Needs you",
		Columns: []look.Column{
			{Title: "KIND", Width: 10},
			{Title: "#", Width: 2, Right: true, Grows: true},
			{Title: "WHAT"},
			{Title: "AGENT", Width: 5, Grows: true, From: 48},
			{Title: "HOLDS UP", Width: 8, Right: true, From: 72},
			{Title: "AGE", Width: 3, Right: true},
		},
		ID:    itemID,
		Cells: m.cells,
		Copy:  func(item protocol.InboxItem) string { return protocol.PrintableLine(item.Title) },
	})
	return &screen.Screen{
		Name:       "Inbox",
		Sections:   []screen.Section{m},
		Count:      func() int { return len(m.Query.Value) },
		Urgent:     true,
		Background: m.loadItems,
	}
}

func (m *model) cells(item protocol.InboxItem) []look.Line {
	kind := labelOf(item)
	return []look.Line{
		kind.style.Text(kind.short),
		look.Muted.Textf("%d", item.TaskNumber).If(item.TaskNumber != 0),
		look.VoiceOf(item.Untrusted, false).Cell(item.Title),
		look.Code.Text(string(item.Agent)),
		look.Warn.Text(look.Count(item.Waiting, "task")).If(item.Waiting > 0),
		render.Age(m.session, item.Since),
	}
}

// itemID tells one hand-in from the next, so that a verdict cannot fall on work that nobody has read.
func itemID(item protocol.InboxItem) string {
	if item.Kind == protocol.InboxReview || item.Kind == protocol.InboxContradicted {
		return fmt.Sprint(item.TaskID, item.Since)
	}
	if item.Kind == protocol.InboxLanding {
		return fmt.Sprint(item.Kind, item.TaskID) // the reason may change while it waits
	}
	return item.Key()
}

// kindLabel names a kind of item in the list, and above the preview.
type kindLabel struct {
	style        look.Style
	short, title string
}

func labelOf(item protocol.InboxItem) kindLabel {
	kind := item.Kind
	switch kind {
	case protocol.InboxExposedKey:
		return kindLabel{look.Bad, "! exposed", "Exposed key"}
	case protocol.InboxQuestion:
		return kindLabel{look.Warn, "? question", "Question"}
	case protocol.InboxContradicted:
		return kindLabel{look.Bad, "✗ evidence", "Contradicted evidence"}
	case protocol.InboxReview:
		return kindLabel{look.Warn, "◐ review", "Review"}
	case protocol.InboxDraft:
		return kindLabel{look.Warn, "◌ draft", "Draft"}
	case protocol.InboxLanding:
		return kindLabel{look.Warn, "◑ landing", "Cannot land yet"}
	case protocol.InboxOutage:
		return kindLabel{look.Bad, "! outage", "Outage"}
	case protocol.InboxDispute:
		return kindLabel{look.Warn, "≠ dispute", "Disputed fact"}
	case protocol.InboxBudget:
		return kindLabel{look.Warn, "$ budget", "Budget reached"}
	case protocol.InboxParked:
		if item.Ref != "" {
			return kindLabel{look.Warn, "· on hold", "On hold"}
		}
		return kindLabel{look.Bad, "! parked", "Parked"}
	case protocol.InboxSilent:
		return kindLabel{look.Muted, "~ silent", "Silent holder"}
	case protocol.InboxDisabledRule:
		return kindLabel{look.Bad, "✗ rule", "Disabled rule"}
	case protocol.InboxChannel:
		return kindLabel{look.Bad, "✗ channel", "Failing channel"}
	case protocol.InboxWebhook:
		return kindLabel{look.Bad, "✗ webhook", "Failing webhook"}
	case protocol.InboxRefusal:
		return kindLabel{look.Bad, "! refused", "Refused attempts"}
	}
	return kindLabel{look.Warn, "! " + string(kind), string(kind)} // from a newer daemon
}

func (m *model) loadItems() {
	m.Query.MarkStale(m.session.Stats.CheckSilence())
	m.Watch(m.session, data.Request[[]protocol.InboxItem]{Fetch: readItems}, m.trigger)
	m.announcer.update(&m.Query)
}

// readItems makes one item of a review and the contradiction of its evidence, at the place of the more urgent.
func readItems(ctx context.Context, daemon protocol.Invoker) ([]protocol.InboxItem, error) {
	all, err := protocol.InboxList.Call(ctx, daemon, protocol.None{})
	if err != nil {
		return nil, err
	}
	var items []protocol.InboxItem
	contradictions := map[protocol.ID]int{} // their indexes, by task
	for _, item := range all {
		index, contradicted := contradictions[item.TaskID]
		if contradicted && item.Kind == protocol.InboxReview {
			items[index].Since = item.Since
			continue
		}
		if item.Kind == protocol.InboxContradicted {
			contradictions[item.TaskID] = len(items)
		}
		items = append(items, item)
	}
	return items, nil
}

// trigger lets the common events pass, unless they are about a task that is here.
func (m *model) trigger(event *protocol.Event) data.Urgency {
	switch event.Type {
	case data.OutputShown, data.RunUpdated, protocol.MemoryRead, protocol.CommitRead:
		return data.None
	case protocol.TaskCreated, protocol.TaskUpdated, protocol.TaskDeleted:
		if !m.hasTask(event.TaskID) {
			return data.Lowest.If(len(m.Query.Value) > 0) // it may wait on one that is
		}
	case protocol.TaskClaimed, protocol.TaskCompleted, protocol.TaskReleased, protocol.TaskStateChanged, protocol.TaskAssigned,
		protocol.MemoryWritten, protocol.CommitWritten, protocol.WorkflowCheckpointed, data.LeaseRenewed:
		return data.High.If(m.hasTask(event.TaskID))
	}
	return data.High
}

func (m *model) hasTask(id protocol.ID) bool {
	return slices.ContainsFunc(m.Query.Value, func(item protocol.InboxItem) bool { return item.TaskID == id })
}

func (m *model) Load() {
	s := m.session
	item := m.Current()
	s.Task.Watch(item.TaskID)
	pending := protocol.DecisionFilter{Status: protocol.Pending, Paging: protocol.Paging{Limit: protocol.MaxInboxItems}}
	m.pending.Watch(s, data.Read(protocol.DecisionsList, pending), data.High.On(data.DecisionEvents))
	ref := protocol.ID(item.Ref)
	switch item.Kind {
	case protocol.InboxDispute:
		s.WatchFactHistory(&m.history, item.TaskID, string(item.Ref))
	case protocol.InboxDisabledRule:
		s.WatchRuleRuns(&m.runs, ref)
	case protocol.InboxChannel:
		s.WatchDeliveries(&m.deliveries, protocol.ChannelsDeliveries, ref)
	case protocol.InboxWebhook:
		s.WatchDeliveries(&m.deliveries, protocol.WebhooksDeliveries, ref)
	case protocol.InboxBudget:
		m.budgets.Watch(s, data.Read(protocol.BudgetsList, protocol.None{}), data.OnBudgets)
	case protocol.InboxRefusal:
		s.WatchRefusals(&m.refusals, ref)
	}
}

// question is the selected item's, once it has come.
func (m *model) question() (protocol.Decision, bool) {
	item := m.Current()
	known := m.pending.Value
	if task := m.session.Task.Get(item.TaskID); task != nil {
		known = slices.Concat(task.Decisions, known)
	}
	for _, d := range known {
		if d.ID == protocol.ID(item.Ref) {
			return d, true
		}
	}
	return protocol.Decision{}, false
}

// budget is the selected item's, once it has come.
func (m *model) budget() (protocol.Budget, bool) {
	item := m.Current()
	for _, budget := range m.budgets.Value {
		if budget.TaskID == item.TaskID && budget.ProjectID == protocol.ID(item.Ref) {
			return budget, true
		}
	}
	return protocol.Budget{}, false
}

// disputedFact is the selected item's, once it has come.
func (m *model) disputedFact() (protocol.Fact, bool) {
	item := m.Current()
	task := m.session.Task.Get(item.TaskID)
	if task == nil {
		return protocol.Fact{}, false
	}
	for _, fact := range task.Facts {
		if fact.Key == string(item.Ref) {
			return fact, true
		}
	}
	return protocol.Fact{}, false
}
