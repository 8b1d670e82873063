package store

import "delta/protocol"

// Decision is a question for a person, and its answer.
type Decision struct {
	ID         protocol.ID
	Task       int64
	Ordinal    int
	Round      int // how often the task had been handed in when this was asked
	Status     protocol.DecisionStatus
	AskedBy    ActorNumber
	AnsweredBy ActorNumber
	Untrusted  bool
	CreatedAt  protocol.Time
	AnsweredAt protocol.Time
	Question   string
	Options    []string
	Answer     string
}

const decisionColumns = "id, task, ordinal, round, status, asked_by, answered_by, untrusted, created_at, answered_at, question, options, answer"

func (d *Decision) fields() []any {
	return []any{&d.ID, &d.Task, &d.Ordinal, &d.Round, &d.Status, &d.AskedBy, &d.AnsweredBy, &d.Untrusted,
		&d.CreatedAt, &d.AnsweredAt, &d.Question, asJSON(&d.Options), &d.Answer}
}

// WireDecision returns the wire form.
func (d *Directory) WireDecision(of Decision) protocol.Decision {
	wire := protocol.Decision{
		ID: of.ID, TaskID: d.TaskID(of.Task), TaskNumber: of.Task, Ordinal: of.Ordinal, Question: of.Question, Options: of.Options,
		Status: of.Status, Answer: protocol.Text(of.Answer), AskedBy: d.Actor(of.AskedBy).Ref(), Untrusted: of.Untrusted,
		CreatedAt: of.CreatedAt, AnsweredAt: of.AnsweredAt,
	}
	if of.Status == protocol.Answered {
		wire.AnsweredBy = protocol.Text(d.Actor(of.AnsweredBy).Name)
	}
	return wire
}

// Decision returns the decision with that id, or nil.
func (r *Reader) Decision(id protocol.ID) (*Decision, error) {
	return first(r, (*Decision).fields, "SELECT "+decisionColumns+" FROM decisions WHERE id = ?", id)
}

// TaskDecisions returns all of a task's decisions, oldest first.
func (r *Reader) TaskDecisions(t *Task) ([]Decision, error) {
	if t.Decisions == 0 {
		return nil, nil
	}
	return all(r, (*Decision).fields, "SELECT "+decisionColumns+" FROM decisions WHERE task = ? ORDER BY number", t.Number)
}

// DecisionQuery selects decisions.
type DecisionQuery struct {
	Task          int64
	AskedBy       ActorNumber
	Status        protocol.DecisionStatus
	OldestFirst   bool
	Limit, Offset int
}

// Decisions returns those that match, newest first.
func (r *Reader) Decisions(q DecisionQuery) ([]Decision, error) {
	var c conditions
	c.addIf(q.Task != 0, "task = ?", q.Task)
	c.addIf(q.AskedBy != Nobody, "asked_by = ?", q.AskedBy)
	c.addIf(q.Status != "", "status = ?", q.Status)
	order := " ORDER BY number DESC"
	if q.OldestFirst {
		order = " ORDER BY number"
	}
	return all(r, (*Decision).fields, "SELECT "+decisionColumns+" FROM decisions"+c.where()+order+" LIMIT ? OFFSET ?",
		append(c.args, q.Limit, q.Offset)...)
}

// SaveDecision stores a new decision, or the end of a pending one.
func (tx *Tx) SaveDecision(d *Decision) error {
	return tx.exec("INSERT INTO decisions ("+decisionColumns+") VALUES ("+marks(13)+`) ON CONFLICT (id) DO UPDATE SET
		status = excluded.status, answered_by = excluded.answered_by, answered_at = excluded.answered_at, answer = excluded.answer`, d.fields()...)
}
