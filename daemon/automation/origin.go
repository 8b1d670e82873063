package automation

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func origin(r *store.Reader, by *store.Actor, in protocol.ByID) (out protocol.TaskOrigin, err error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return out, err
	}
	out = protocol.TaskOrigin{
		TaskID: r.TaskID(t.Number), TaskNumber: t.Number, CreatedAt: t.CreatedAt, CreatedBy: r.Actor(t.CreatedBy).Ref(),
		SourceID: t.SourceIngress, Recurrence: t.SourceRecurrence,
	}
	if source, err := r.Source(t.SourceIngress); err != nil {
		return out, err
	} else if source != nil {
		out.SourceName = protocol.Text(source.Name)
	}
	out.Cause, err = causeOf(r, t.Number)
	if out.Cause == nil {
		return out, err
	}
	if rule, err := r.Rule(out.Cause.Rule); err != nil {
		return out, err
	} else if rule != nil {
		out.RuleName = protocol.Text(rule.Name)
	}
	events, err := r.Events(store.EventQuery{After: out.Cause.Event - 1, Limit: 1})
	for _, e := range events {
		out.Event = protocol.Text(e.Type)
		out.EventTaskNumber = e.Task
	}
	return out, err
}
