package runs

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// trackOutage opens an agent's outage, or ends it with the first run that gets somewhere.
func trackOutage(tx *store.Tx, run *store.Run) error {
	switch run.Outcome {
	case protocol.OutcomeOutage:
		return tx.SaveOutage(store.Outage{Agent: run.Agent, Task: run.Task, Cause: run.Detail, Since: tx.Now})
	case protocol.OutcomeCompleted, protocol.OutcomeInReview, protocol.OutcomeWaiting, protocol.OutcomeGivenUp:
		return tx.EndOutage(run.Agent)
	default:
		return nil
	}
}

func excuse(tx *store.Tx, by *store.Actor, in protocol.RunRef) (protocol.Run, error) {
	t, run, err := own(&tx.Reader, by, in)
	if err != nil {
		return protocol.Run{}, err
	}
	if run.Outcome != protocol.OutcomeFailed {
		return protocol.Run{}, protocol.Conflict.Errorf("run %d of task %d did not fail", run.Number, t.Number)
	}
	run.Outcome = protocol.OutcomeOutage
	if t.Failures == protocol.FailuresToPark && !t.OnHold() {
		t.Parked = false
	}
	t.Failures = max(t.Failures-1, 0)
	if err := work.Record(tx, by, t, protocol.RunExcused, protocol.RunChange{Run: run.Number, Outcome: run.Outcome}); err != nil {
		return protocol.Run{}, err
	}
	return view(&tx.Reader, t, run), tx.SaveRun(run)
}

func dismissOutage(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	agent := tx.FindActor(in.ID)
	if agent == nil {
		return protocol.OK{}, protocol.NotFound.Errorf("there is no agent %.40q", in.ID)
	}
	tx.Emit(by.Number, protocol.OutageDismissed, 0, protocol.Subject{ID: agent.ID, Name: agent.Name})
	return protocol.Done, tx.EndOutage(agent.Number)
}

// Inbox lists the outages, one for each agent.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	outages, err := r.Outages()
	if err != nil {
		return nil, err
	}
	var items []protocol.InboxItem
	for _, outage := range outages {
		agent := r.Actor(outage.Agent)
		if agent.Removed {
			continue
		}
		t, err := r.Task(outage.Task)
		if err != nil {
			return nil, err
		}
		items = append(items, protocol.InboxItem{
			Kind: protocol.InboxOutage, Ref: protocol.Text(agent.ID), Title: outage.Cause, Agent: protocol.Text(agent.Name),
			Since: outage.Since, Untrusted: t.Untrusted(),
		})
	}
	return items, nil
}
