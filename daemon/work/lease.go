package work

import (
	"cmp"
	"fmt"
	"strconv"

	"delta/protocol"
	"delta/store"
	"delta/task"
)

func (w service) heartbeat(tx *store.Tx, by *store.Actor, in protocol.Heartbeat) (protocol.Task, error) {
	t, err := Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	t.Renew(tx.Now, leaseSeconds(in.LeaseSeconds))
	if !in.Automatic {
		t.ActiveAt = tx.Now
	}
	if in.State != "" {
		err = w.report(tx, by, t, in.StateReport)
	} else {
		err = tx.SaveTask(t)
	}
	if err != nil {
		return protocol.Task{}, err
	}
	// Renewals stay out of the history, which they would swamp.
	tx.Signal(protocol.LeaseRenewed, t.Number, protocol.Renewal{
		Generation: t.Generation, LeaseExpiresAt: t.LeaseExpiresAt, LeaseSeconds: t.LeaseSeconds, LastActivityAt: t.ActiveAt,
	})
	return viewAfterReport(tx, by, t, in.State)
}

// viewAfterReport gives a holder that says it is waiting the answers that it may be waiting for.
func viewAfterReport(tx *store.Tx, by *store.Actor, t *store.Task, state protocol.State) (protocol.Task, error) {
	if state == protocol.WaitingInput {
		return viewWithDecisions(&tx.Reader, by, t)
	}
	return View(&tx.Reader, by, t)
}

func (w service) state(tx *store.Tx, by *store.Actor, in protocol.StateReport) (protocol.Task, error) {
	t, err := Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := w.report(tx, by, t, in); err != nil {
		return protocol.Task{}, err
	}
	return viewAfterReport(tx, by, t, in.State)
}

func (w service) report(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.StateReport) error {
	if question, asks := protocol.ParseQuestion(in.Detail); asks && in.State == protocol.WaitingInput {
		if err := question.Validate(); err != nil {
			return err
		}
		decision, err := w.questions.Open(tx, by, t, question)
		if err != nil {
			return err
		}
		if decision.Status != protocol.Pending {
			return Touch(tx, by, t) // it repeats an answered question, so there is nothing to wait for
		}
	}
	return SetState(tx, by, t, in.State, in.Detail)
}

// SetState changes a claimed task's session state. Only a change is an event.
func SetState(tx *store.Tx, by *store.Actor, t *store.Task, state protocol.State, detail string) error {
	if t.State == state && t.StateDetail == detail {
		return Touch(tx, by, t)
	}
	t.State = state
	t.StateDetail = detail
	return Record(tx, by, t, protocol.TaskStateChanged, &protocol.TaskChange{State: state, Note: detail, Untrusted: t.Untrusted()})
}

func release(tx *store.Tx, by *store.Actor, in protocol.Release) (protocol.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	switch {
	case t.Status != protocol.Claimed:
		err = leaseLost(&tx.Reader, by, t)
	case (in.Generation == nil || *in.Generation == protocol.NoClaim) && t.Holder != by.Number && !by.Role.AtLeast(protocol.Admin):
		err = protocol.Forbidden.Errorf("only its holder or an admin may release it: %s", heldError(&tx.Reader, by, t).Message)
	default:
		err = CheckGeneration(&tx.Reader, by, t, in.Generation)
	}
	if err != nil {
		return protocol.Task{}, err
	}
	if err := Release(tx, by, t, in); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// Release gives a claimed task back. It checks no permission.
func Release(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.Release) error {
	t.State = cmp.Or(in.State, t.State)
	return requeue(tx, by, t, task.Ending{Note: in.Handoff, Failed: t.State == protocol.Errored, Park: in.Park})
}

// ReleaseAllOf returns an agent's tasks to the queue.
func ReleaseAllOf(tx *store.Tx, by *store.Actor, agent store.ActorNumber) error {
	return releaseLeases.Start(tx, store.FollowUp{Subject: fmt.Sprint(agent), Actor: by.Number})
}

var releaseLeases = store.DeclareFollowUp("release an agent's leases", func(tx *store.Tx, f *store.FollowUp) (bool, error) {
	const unit = 8 // rules may react to each
	agent, err := strconv.ParseInt(f.Subject, 10, 64)
	if err != nil {
		return false, err
	}
	tasks, err := tx.Tasks(store.TaskQuery{Stages: leased, WorkedBy: store.ActorNumber(agent), Limit: unit})
	if err != nil {
		return false, err
	}
	for _, t := range tasks {
		if err := requeue(tx, tx.Actor(f.Actor), t, task.Ending{}); err != nil {
			return false, err
		}
	}
	return len(tasks) < unit, nil
})

func requeue(tx *store.Tx, by *store.Actor, t *store.Task, e task.Ending) error {
	holder := tx.Actor(t.Holder)
	change := protocol.TaskChange{
		Agent: holder.Name, Ref: holder.ID, Generation: t.Generation, State: t.State, Note: cmp.Or(e.Note, t.StateDetail), Untrusted: t.Untrusted(),
	}
	e.By = by.Number
	t.Requeue(e)
	change.Failures = t.Failures
	kind := protocol.TaskReleased
	if e.Expired {
		kind = protocol.TaskLeaseExpired
	}
	if err := Record(tx, by, t, kind, &change); err != nil {
		return err
	}
	if t.Parked {
		tx.Emit(by.Number, protocol.TaskParked, t.Number, &protocol.TaskChange{Failures: t.Failures})
	}
	return nil
}

func unpark(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	if !t.Parked {
		return protocol.Task{}, protocol.Conflict.Errorf("task %d is not parked", t.Number)
	}
	t.Unpark()
	if err := Record(tx, by, t, protocol.TaskUnparked, &protocol.TaskChange{}); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}
