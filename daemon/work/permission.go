package work

import (
	"time"

	"delta/protocol"
	"delta/store"
)

// CanRead reports whether the actor may see a task: its own work, what it could claim, or anything for a coordinator.
func CanRead(by *store.Actor, t *store.Task) bool {
	return by.Role.AtLeast(protocol.Coordinator) || t.VisibleTo(by.Number)
}

func noSuchTask(ref protocol.ID) error {
	return protocol.NotFound.Errorf("there is no task %.40q that you may read; give a task's number or id", ref)
}

// Lookup returns a task whoever asks, unless it is deleted.
func Lookup(r *store.Reader, ref protocol.ID) (*store.Task, error) {
	t, err := r.Task(r.TaskNumber(ref))
	if err != nil {
		return nil, err
	}
	if t == nil || t.Deleted {
		return nil, noSuchTask(ref)
	}
	return t, nil
}

// Find returns a task that the actor may read.
func Find(r *store.Reader, by *store.Actor, ref protocol.ID) (*store.Task, error) {
	t, err := Lookup(r, ref)
	if err != nil {
		return nil, err
	}
	if !CanRead(by, t) {
		return nil, noSuchTask(ref)
	}
	return t, nil
}

// FindInHistory returns the number of a task that the actor may read, or could before it was deleted.
func FindInHistory(r *store.Reader, by *store.Actor, ref protocol.ID) (int64, error) {
	t, err := r.Task(r.TaskNumber(ref))
	if err != nil {
		return 0, err
	}
	if t == nil || !CanRead(by, t) {
		return 0, noSuchTask(ref)
	}
	return t.Number, nil
}

// Fenced returns a task that the actor may read, once the claim that the fence names, if any, has been found live.
func Fenced(r *store.Reader, by *store.Actor, fence protocol.Fence) (*store.Task, error) {
	t, err := Lookup(r, fence.ID)
	if err != nil {
		return nil, err
	}
	if err := CheckGeneration(r, by, t, fence.Generation); err != nil {
		return nil, err
	}
	if !CanRead(by, t) {
		return nil, noSuchTask(fence.ID)
	}
	return t, nil
}

// Writable returns a task that the actor may change: as an admin, its holder, its assignee or its creator.
func Writable(r *store.Reader, by *store.Actor, fence protocol.Fence) (*store.Task, error) {
	t, err := Fenced(r, by, fence)
	if err != nil {
		return nil, err
	}
	if err := checkDraft(by, t); err != nil {
		return nil, err
	}
	switch {
	case by.Role.AtLeast(protocol.Admin) || t.HeldBy(by.Number):
		return t, nil
	case t.Status == protocol.Claimed:
		return nil, heldError(r, by, t)
	}
	return t, requireStanding(r, by, t)
}

// requireStanding admits those who may change a task without holding it.
func requireStanding(r *store.Reader, by *store.Actor, t *store.Task) error {
	switch {
	case t.CreatedBy == by.Number, t.AssignedTo == by.Number, t.CompletedBy == by.Number:
		return nil
	case t.Abandoned && t.Holder == by.Number:
		return leaseLost(r, by, t)
	}
	return protocol.ClaimRequired.Errorf("task %d is not yours to change; claim it first with %s", t.Number, protocol.ClaimRoute)
}

// CheckGeneration is the fence: a write that names a claim is refused unless that claim is live, and the caller's.
func CheckGeneration(r *store.Reader, by *store.Actor, t *store.Task, generation *int64) error {
	if generation == nil || *generation == 0 && t.Generation == 0 || *generation == protocol.NoClaim && !t.HeldBy(by.Number) {
		return nil
	}
	mayUse := t.Holder == by.Number || by.Role.AtLeast(protocol.Admin)
	if t.Status == protocol.Claimed && *generation == t.Generation && mayUse {
		return nil
	}
	return leaseLost(r, by, t)
}

// Held returns a task on which the actor has a live lease.
func Held(r *store.Reader, by *store.Actor, fence protocol.Fence) (*store.Task, error) {
	t, err := Lookup(r, fence.ID)
	if err != nil {
		return nil, err
	}
	if !t.HeldBy(by.Number) {
		return nil, leaseLost(r, by, t)
	}
	return t, CheckGeneration(r, by, t, fence.Generation)
}

// HasHeld reports whether the agent holds the task, or ever did.
func HasHeld(r *store.Reader, agent *store.Actor, t *store.Task) (bool, error) {
	if t.Holder == agent.Number {
		return true, nil
	}
	claims, err := r.Events(store.EventQuery{Task: t.Number, Type: protocol.TaskClaimed, Actor: agent.Number, Limit: 1})
	return len(claims) > 0, err
}

// WorkedUnder finds the live claim that a caller names, if it names one. With no generation, ingress work that it has
// held will do too, because that only adds taint.
func WorkedUnder(r *store.Reader, by *store.Actor, fence *protocol.Fence) (*store.Task, error) {
	if fence == nil {
		return nil, nil
	}
	t, err := Lookup(r, fence.ID)
	if err != nil {
		return nil, err
	}
	if fence.Generation == nil && t.Untrusted() {
		held, err := HasHeld(r, by, t)
		if err != nil {
			return nil, err
		}
		if held {
			return t, nil
		}
	}
	return Held(r, by, *fence)
}

// agentOn names a task's holder or assignee, but only to a caller that may read the task.
func agentOn(r *store.Reader, by *store.Actor, t *store.Task, agent store.ActorNumber) string {
	if !CanRead(by, t) {
		return "another agent"
	}
	return r.Actor(agent).Name
}

func heldError(r *store.Reader, by *store.Actor, t *store.Task) *protocol.Error {
	return protocol.Held.Errorf("task %d is held by %s for %s more, until %s", t.Number, agentOn(r, by, t, t.Holder),
		t.LeaseExpiresAt.Sub(r.Now).Round(time.Second), t.LeaseExpiresAt.Time().Format(time.RFC3339))
}

func leaseLost(r *store.Reader, by *store.Actor, t *store.Task) error {
	switch {
	case t.Status == protocol.Claimed:
		return protocol.LeaseLost.Errorf("this lease is not yours: %s, as claim %d; stop working on it", heldError(r, by, t).Message, t.Generation)
	case t.Abandoned && t.Holder == by.Number:
		return protocol.LeaseLost.Errorf("your lease on task %d has expired; claim it again with %s, or stop working on it", t.Number, protocol.ClaimRoute)
	default:
		return protocol.LeaseLost.Errorf("you hold no lease on task %d, which is %s; stop working on it, or claim it", t.Number, t.Status)
	}
}

// isPersons reports whether a person set the task up, by making or approving it.
func isPersons(d *store.Directory, t *store.Task) bool {
	return t.ApprovedBy != store.Nobody || d.Actor(t.CreatedBy).IsPerson()
}

// personsPart says which of the two it was.
func personsPart(t *store.Task) string {
	if t.ApprovedBy != store.Nobody {
		return "approved"
	}
	return "created"
}

func personOnly(what string, t *store.Task) error {
	return protocol.Forbidden.Errorf("only a person may %s (task %d); ask one", what, t.Number)
}

// Taint returns the ingress source that taints what the actor writes now, or none. under is the task that the write is
// on or for, and may be nil. An agent that holds ingress work may be obeying its text, so all it writes is untrusted,
// except under another, clean claim of its own. A person's words are never tainted.
func Taint(tx *store.Tx, by *store.Actor, under *store.Task) (protocol.ID, error) {
	switch {
	case by.IsPerson():
		return "", nil
	case under != nil && (under.Untrusted() || under.HeldBy(by.Number)):
		return under.SourceIngress, nil
	}
	return tx.IngressHeldBy(by.Number)
}
