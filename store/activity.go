package store

import (
	"delta/protocol"
	"delta/task"
)

// QuietestSince is the oldest last sign of life, after the given time, among holders that wait for no answer.
func (r *Reader) QuietestSince(after protocol.Time) (protocol.Time, error) {
	return scalar[protocol.Time](r,
		"SELECT COALESCE(MIN(active_at), 0) FROM tasks WHERE "+atStage(task.Leased)+" AND pending_decisions = 0 AND active_at > ?", after)
}

// Stretch is the events after one number, up to and including another.
type Stretch struct{ After, Through int64 }

// LastSeq is the number of the last event that this reader sees.
func (r *Reader) LastSeq() (int64, error) {
	head, err := r.head()
	return head.seq, err
}

// TaskFlow counts the tasks that one actor created and completed in one minute.
type TaskFlow struct {
	At                 protocol.Time // within the minute
	Actor              ActorNumber
	Created, Completed int
}

// TaskFlows sums up a stretch of the log. Conversations are created as tasks are, but never queued, so they are left out.
func (r *Reader) TaskFlows(s Stretch) ([]TaskFlow, error) {
	return all(r, func(f *TaskFlow) []any { return []any{&f.At, &f.Actor, &f.Created, &f.Completed} },
		"SELECT min(at), actor, count(CASE WHEN type = ? THEN 1 END), count(CASE WHEN type = ? THEN 1 END) FROM events "+
			"WHERE seq > ? AND seq <= ? AND (type = ? OR type = ? AND NOT (SELECT conversation FROM tasks WHERE number = task)) GROUP BY at / 60000, actor",
		protocol.TaskCreated, protocol.TaskCompleted, s.After, s.Through, protocol.TaskCompleted, protocol.TaskCreated)
}

// EventsOfTypes reads those of a stretch, in no order.
func (r *Reader) EventsOfTypes(s Stretch, types ...protocol.EventType) ([]Event, error) {
	c := ofTypes(types)
	c.add("seq > ? AND seq <= ?", s.After, s.Through)
	return all(r, (*Event).fields, "SELECT "+eventColumns+" FROM events"+c.where(), c.args...)
}

// EventsLeadingTo reads the last few events of some types that an event's task had before it, newest first.
func (r *Reader) EventsLeadingTo(e *Event, limit int, types ...protocol.EventType) ([]Event, error) {
	c := ofTypes(types)
	c.add("task = ? AND seq < ?", e.Task, e.Seq)
	return all(r, (*Event).fields, "SELECT "+eventColumns+" FROM events"+c.where()+" ORDER BY seq DESC LIMIT ?", append(c.args, limit)...)
}

func ofTypes(types []protocol.EventType) conditions {
	c := conditions{terms: []string{"type IN (" + marks(len(types)) + ")"}}
	for _, kind := range types {
		c.args = append(c.args, kind)
	}
	return c
}
