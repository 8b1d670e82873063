package decision

import (
	"delta/daemon/facts"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func answer(tx *store.Tx, by *store.Actor, in protocol.Answer) (protocol.Decision, error) {
	d, t, err := find(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.Decision{}, err
	}
	if err := requirePending(tx, d); err != nil {
		return protocol.Decision{}, err
	}
	if in.Option != "" && !protocol.IsOption(d.Options, in.Option) {
		return protocol.Decision{}, protocol.Invalid.Errorf("%.80q is not one of this question's options", in.Option)
	}
	d.Status = protocol.Answered
	d.Answer = in.Text()
	d.AnsweredBy = by.Number
	d.AnsweredAt = tx.Now
	if err := tx.AddUnheard(t.Number, d.ID); err != nil {
		return protocol.Decision{}, err
	}
	if _, err := work.AddComment(tx, by, t, store.Comment{Kind: protocol.AnswerGiven, Content: d.Answer}); err != nil {
		return protocol.Decision{}, err
	}
	if err := facts.RecordAnswer(tx, by, t, d); err != nil {
		return protocol.Decision{}, err
	}
	return tx.WireDecision(*d), settle(tx, by, t, d, protocol.DecisionAnswered)
}

func requirePending(tx *store.Tx, d *store.Decision) error {
	switch d.Status {
	case protocol.Answered:
		return protocol.AlreadyAnswered.Errorf("%s has already answered this: %q", tx.Actor(d.AnsweredBy).Name, protocol.Shorten(d.Answer, protocol.MaxOption))
	case protocol.Withdrawn:
		return protocol.Conflict.Errorf("this question has been withdrawn")
	default:
		return nil
	}
}

// settle ends a pending decision whose status the caller has set. A holder that waited on it is working again.
func settle(tx *store.Tx, by *store.Actor, t *store.Task, d *store.Decision, kind protocol.EventType) error {
	t.PendingDecisions--
	if t.PendingDecisions == 0 && t.State == protocol.WaitingInput {
		t.State = protocol.Working
		t.StateDetail = ""
		t.ActiveAt = tx.Now
	}
	if err := tx.SaveDecision(d); err != nil {
		return err
	}
	return work.Record(tx, by, t, kind, protocol.DecisionChange{ID: d.ID, Answer: d.Answer, AskedAt: d.CreatedAt})
}

func withdraw(tx *store.Tx, by *store.Actor, in protocol.Withdrawal) (protocol.Decision, error) {
	d, t, err := find(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.Decision{}, err
	}
	if d.AskedBy != by.Number && !by.IsPerson() {
		return protocol.Decision{}, protocol.Forbidden.Errorf("only %s, who asked it, or a person may withdraw this question", tx.Actor(d.AskedBy).Name)
	}
	if err := work.CheckGeneration(&tx.Reader, by, t, in.Generation); err != nil {
		return protocol.Decision{}, err
	}
	if err := requirePending(tx, d); err != nil {
		return protocol.Decision{}, err
	}
	d.Status = protocol.Withdrawn
	return tx.WireDecision(*d), settle(tx, by, t, d, protocol.DecisionWithdrawn)
}

// WithdrawAll implements [work.Questions].
func (Desk) WithdrawAll(tx *store.Tx, by *store.Actor, t *store.Task) error {
	decisions, err := tx.TaskDecisions(t)
	if err != nil {
		return err
	}
	for _, d := range decisions {
		if d.Status != protocol.Pending {
			continue
		}
		d.Status = protocol.Withdrawn
		if err := settle(tx, by, t, &d, protocol.DecisionWithdrawn); err != nil {
			return err
		}
	}
	return nil
}
