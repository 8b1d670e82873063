package task

import (
	"time"

	"delta/protocol"
)

// These are the moves of a task's life. Each changes the fields and no more: the caller has checked that the move is
// allowed, and saves the task with an event.

// Approve ends a draft, on a person's word.
func (t *Task) Approve(person ActorNumber, unfinishedChildren bool) {
	t.Draft = false
	t.ApprovedBy = person
	t.FollowChildren(unfinishedChildren)
}

// Claim gives an agent a new lease on a ready task.
func (t *Task) Claim(agent ActorNumber, now protocol.Time, leaseSeconds int) {
	t.Status = protocol.Claimed
	t.State = protocol.Working
	t.Holder = agent
	t.Generation++
	t.ClaimedAt = now
	t.Abandoned = false
	t.Renew(now, leaseSeconds)
}

// Renew makes the lease last that long from now.
func (t *Task) Renew(now protocol.Time, leaseSeconds int) {
	t.LeaseSeconds = leaseSeconds
	t.LeaseExpiresAt = now.Add(time.Duration(leaseSeconds) * time.Second)
}

// Ending says how a lease ends without the task being done.
type Ending struct {
	By      ActorNumber
	Note    string // for the next holder
	Expired bool
	Failed  bool
	Park    bool
}

// Requeue ends the lease, and returns the task to the queue, or parks it. A failure does not count while a question is
// pending.
func (t *Task) Requeue(e Ending) {
	// With nothing new to say, the earlier note stays: it may be a person's reason for sending the task back.
	switch {
	case e.Note != "":
		t.HandoffNote = e.Note
		t.HandoffBy = e.By
	case t.StateDetail != "" || t.HandoffNote == "":
		t.HandoffNote = t.StateDetail
		t.HandoffBy = t.Holder
	}
	t.HandoffState = t.State
	t.Abandoned = e.Expired
	t.ReopenCount++
	if e.Failed && t.PendingDecisions == 0 {
		t.Failures++
	}
	t.Parked = e.Park || t.Failures >= protocol.FailuresToPark
	t.leaveLease()
}

// LeaveNote replaces the handoff note with one that is not a holder's.
func (t *Task) LeaveNote(by ActorNumber, note string) {
	t.HandoffNote = protocol.Shorten(note, protocol.MaxNote)
	t.HandoffBy = by
	t.HandoffState = ""
}

// Hold parks a task that nobody holds, on a person's word.
func (t *Task) Hold(person ActorNumber) {
	t.Parked = true
	t.ParkedBy = person
}

// OnHold reports whether a person has parked the task.
func (t *Task) OnHold() bool { return t.ParkedBy != Nobody }

// Unpark lets a parked task go on, and forgets its failures.
func (t *Task) Unpark() {
	t.Parked = false
	t.ParkedBy = Nobody
	t.Failures = 0
}

// Delegate makes the task wait for a new child. It then goes back to the agent that delegated it, if one did.
func (t *Task) Delegate(agent ActorNumber) {
	t.endLease(protocol.Delegated)
	t.Abandoned = false
	if agent != Nobody {
		t.AssignedTo = agent
	}
}

// FollowChildren opens a task whose last child is done, and makes an open one wait again for a child that is not. A holder
// keeps its lease, as it does when a dependency is reopened. It reports whether the task is affected.
func (t *Task) FollowChildren(unfinished bool) bool {
	switch {
	case t.Status == protocol.Claimed:
		t.ChildReopened = unfinished
	case t.Status == protocol.Delegated && !unfinished:
		t.Status = protocol.Open
	case t.Status == protocol.Open && unfinished:
		t.Status = protocol.Delegated
	default:
		return false
	}
	return true
}

// HandIn ends the work, which then waits for a person's review or is completed. The evidence starts unchecked.
func (t *Task) HandIn(by ActorNumber, now protocol.Time, evidence []protocol.Evidence, forReview bool) {
	t.Evidence = nil
	for _, item := range evidence {
		t.Evidence = append(t.Evidence, protocol.Evidence{Kind: item.Kind, Ref: item.Ref, Summary: item.Summary, Check: protocol.Unchecked})
	}
	t.CompletedAt = now
	t.CompletedBy = by
	t.Completions++
	t.Parked = false
	t.ParkedBy = Nobody
	t.Abandoned = false
	if forReview {
		t.endLease(protocol.InReview)
	} else {
		t.endLease(protocol.Completed)
	}
}

// Accept completes work that has been handed in, on a person's word.
func (t *Task) Accept(person ActorNumber) {
	t.Status = protocol.Completed
	t.AcceptedBy = person
}

// Reopen returns work that has been handed in to the queue.
func (t *Task) Reopen(unfinishedChildren bool) {
	t.Status = protocol.Open
	t.FollowChildren(unfinishedChildren)
	t.CompletedAt = 0
	t.CompletedBy = Nobody
	t.AcceptedBy = Nobody
	t.Evidence = nil
	t.Landing = ""
	t.Failures = 0
	t.ReopenCount++
}

// Delete takes the task out of every queue and list. Its row stays, for the history.
func (t *Task) Delete() {
	if t.Status == protocol.Claimed {
		t.leaveLease()
	}
	t.Deleted = true
}

// leaveLease ends a lease on work that is not done.
func (t *Task) leaveLease() {
	if t.ChildReopened {
		t.endLease(protocol.Delegated)
	} else {
		t.endLease(protocol.Open)
	}
}

func (t *Task) endLease(next protocol.Status) {
	t.Status = next
	t.ChildReopened = false
	t.ClaimedAt = 0
	t.LeaseExpiresAt = 0
	t.LeaseSeconds = 0
	t.ActiveAt = 0
	t.State = ""
	t.StateDetail = ""
}
