package work

import (
	"cmp"
	"fmt"
	"strconv"

	"delta/protocol"
	"delta/store"
)

func (w service) heartbeat(tx *store.Tx, by *store.Actor, in protocol.Heartbeat) (protocol.Task, error) {
	t, err := Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	if renew(tx, t, in.LeaseSeconds, protocol.DefaultLeaseSeconds); !in.Automatic {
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
	if err == nil {
		err = w.report(tx, by, t, in)
	}
	if err != nil {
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
	t.State, t.StateDetail = state, detail
	return Record(tx, by, t, protocol.TaskStateChanged, &protocol.TaskChange{State: state, Note: detail, Untrusted: t.Untrusted()})
}

func release(tx *store.Tx, by *store.Actor, in protocol.Release) (protocol.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	switch {
	case err != nil:
	case t.Status != protocol.Claimed:
		err = leaseLost(&tx.Reader, by, t)
	case (in.Generation == nil || *in.Generation == protocol.NoClaim) && t.Holder != by.Number && !by.Role.AtLeast(protocol.Admin):
		err = protocol.Forbidden.Errorf("only its holder or an admin may release it: %s", heldError(&tx.Reader, by, t).Message)
	default:
		err = CheckGeneration(&tx.Reader, by, t, in.Generation)
	}
	if err == nil {
		err = Release(tx, by, t, in)
	}
	if err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// Release gives a claimed task back. It checks no permission.
func Release(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.Release) error {
	t.State = cmp.Or(in.State, t.State)
	return requeue(tx, by, t, ending{kind: protocol.TaskReleased, note: in.Handoff, failed: t.State == protocol.Errored, park: in.Park})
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
		if err := requeue(tx, tx.Actor(f.Actor), t, ending{kind: protocol.TaskReleased}); err != nil {
			return false, err
		}
	}
	return len(tasks) < unit, nil
})

// ending says how a lease ends without the task being done.
type ending struct {
	kind         protocol.EventType
	note         string
	failed, park bool
}

func requeue(tx *store.Tx, by *store.Actor, t *store.Task, e ending) error {
	holder := tx.Actor(t.Holder)
	// With nothing new to say, the earlier note stays: it may be a person's reason for sending the task back.
	switch {
	case e.note != "":
		t.HandoffNote, t.HandoffBy = e.note, by.Number
	case t.StateDetail != "" || t.HandoffNote == "":
		t.HandoffNote, t.HandoffBy = t.StateDetail, t.Holder
	}
	t.HandoffState, t.Abandoned = t.State, e.kind == protocol.TaskLeaseExpired
	t.ReopenCount++
	if e.failed && t.PendingDecisions == 0 {
		t.Failures++
	}
	change := protocol.TaskChange{
		Agent: holder.Name, Ref: holder.ID, Generation: t.Generation, State: t.State, Note: cmp.Or(e.note, t.StateDetail),
		Failures: t.Failures, Untrusted: t.Untrusted(),
	}
	endLease(t, protocol.Open)
	t.Parked = e.park || t.Failures >= protocol.FailuresToPark
	err := Record(tx, by, t, e.kind, &change)
	if t.Parked {
		tx.Emit(by.Number, protocol.TaskParked, t.Number, &protocol.TaskChange{Failures: t.Failures})
	}
	return err
}

func endLease(t *store.Task, status protocol.Status) {
	if status == protocol.Open && t.ChildReopened {
		status = protocol.Delegated
	}
	t.ChildReopened = false
	t.Status, t.ClaimedAt, t.LeaseExpiresAt, t.LeaseSeconds, t.ActiveAt, t.State, t.StateDetail = status, 0, 0, 0, 0, "", ""
}

func unpark(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Task, error) {
	t, err := Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	if !t.Parked {
		return protocol.Task{}, protocol.Conflict.Errorf("task %d is not parked", t.Number)
	}
	t.Parked, t.Failures = false, 0
	if err := Record(tx, by, t, protocol.TaskUnparked, &protocol.TaskChange{}); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}
