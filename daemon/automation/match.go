package automation

import (
	"slices"

	"delta/protocol"
	"delta/store"
)

// matches reports whether a rule applies to a task. Outside text is passed over unless the rule asks for it.
func matches(d *store.Directory, rule *store.Rule, t *store.Task) bool {
	return allHold(d, rule, t) && (!t.Untrusted() || slices.ContainsFunc(rule.Conditions, optsIn))
}

func optsIn(c protocol.Condition) bool { return c.Field == protocol.FieldSource && c.Op == protocol.Eq }

func allHold(d *store.Directory, rule *store.Rule, t *store.Task) bool {
	for i := range rule.Conditions {
		if !holds(d, &rule.Conditions[i], t) {
			return false
		}
	}
	return !t.Conversation
}

func holds(d *store.Directory, c *protocol.Condition, t *store.Task) bool {
	var id protocol.ID
	switch c.Field {
	case protocol.FieldLabel:
		return slices.Contains(t.Labels, c.Value.Text) == (c.Op == protocol.Has)
	case protocol.FieldSource:
		return t.Untrusted() == (c.Op == protocol.Eq)
	case protocol.FieldPriority:
		return compares(t.Priority, c.Op, priorityIn(*c))
	case protocol.FieldProject:
		id = t.Project
	case protocol.FieldAssignee:
		id = d.AgentID(t.AssignedTo)
	case protocol.FieldCreator:
		id = d.AgentID(t.CreatedBy)
	}
	// is_null and not_null are eq and neq with no value.
	return (string(id) == c.Value.Text) == (c.Op == protocol.Eq || c.Op == protocol.IsNull)
}

func compares(priority int, op protocol.Comparison, to int) bool {
	switch op {
	case protocol.Gte:
		return priority >= to
	case protocol.Lte:
		return priority <= to
	default:
		return (priority == to) == (op == protocol.Eq)
	}
}

// causeOf says which rule made a task, or is nil.
func causeOf(r *store.Reader, task int64) (*protocol.Cause, error) {
	events, err := r.Events(store.EventQuery{Task: task, Limit: 1})
	if len(events) == 0 {
		return nil, err
	}
	return events[0].Cause(), err
}

// withoutAuthors drops the rules for which an event is their own work: the one that caused it, and the one that made
// its task.
func withoutAuthors(r *store.Reader, rules []*store.Rule, e *store.Event, t *store.Task) (_ []*store.Rule, err error) {
	var made *protocol.Cause
	if t.CreatedBy == store.Daemon {
		made, err = causeOf(r, t.Number)
	}
	caused := e.Cause()
	return slices.DeleteFunc(rules, func(rule *store.Rule) bool {
		return made != nil && made.Rule == rule.ID || caused != nil && caused.Rule == rule.ID
	}), err
}
