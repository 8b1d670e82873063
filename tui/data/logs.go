package data

import "delta/protocol"

// The logs that both the inbox and another screen show.

// PreviewLimit is how many entries of a log, comments or relatives a preview shows.
const PreviewLimit = 25

// PreviewPage is the page of a log that a preview shows.
var PreviewPage = protocol.Paging{Limit: PreviewLimit}

// WatchRuleRuns keeps a rule's latest runs in a query.
func (s *Session) WatchRuleRuns(q *Query[[]protocol.RuleRun], rule protocol.ID) {
	q.Watch(s, Read(protocol.RulesRuns, protocol.LogPage{ID: rule, Paging: PreviewPage}), High.On(RuleEvents))
}

// WatchRefusals keeps an agent's latest refused attempts in a query.
func (s *Session) WatchRefusals(q *Query[[]protocol.RefusedAttempt], agent protocol.ID) {
	q.Watch(s, Read(protocol.RefusalsList, protocol.RefusalFilter{AgentID: agent, Paging: PreviewPage}), High.On(RefusalEvents))
}

// WatchDeliveries keeps the latest deliveries of a channel or a webhook in a query.
func (s *Session) WatchDeliveries(q *Query[[]protocol.Delivery], op protocol.Op[protocol.DeliveryFilter, []protocol.Delivery], id protocol.ID) {
	q.Watch(s, Read(op, protocol.DeliveryFilter{ID: id, Paging: PreviewPage}), func(event *protocol.Event) Urgency {
		if IsAbout(event, WebhookEvents, ChannelEvents) {
			return High
		}
		// A delivery that succeeds makes no event of its own, so heed the events that are delivered.
		return Lowest.If(IsAbout(event, TaskEvents, DecisionEvents, AnswerLinkEvents))
	})
}

// WatchFactHistory keeps a fact's latest versions in a query.
func (s *Session) WatchFactHistory(q *Query[protocol.FactHistory], task protocol.ID, key string) {
	request := Read(protocol.ContextHistory, protocol.FactHistoryQuery{ID: task, Key: key, Limit: PreviewLimit})
	q.Watch(s, request, func(event *protocol.Event) Urgency {
		return High.If(event.TaskID == task && FactEvents.Has(event))
	})
}
