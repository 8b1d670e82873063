package task

import (
	"slices"

	"delta/protocol"
)

// The store's task_ownership.go has these rules in SQL, and a test holds the two together.

// Owners lists those whose own work the task is: its creator, its assignee, and whoever holds it or held it last. One
// actor may be several of them, and any may be [Nobody].
func (t *Task) Owners() [3]ActorNumber { return [...]ActorNumber{t.CreatedBy, t.AssignedTo, t.Holder} }

// OwnedBy reports whether the task is the agent's own work.
func (t *Task) OwnedBy(agent ActorNumber) bool {
	owners := t.Owners()
	return slices.Contains(owners[:], agent)
}

// VisibleTo reports whether a worker may see the task: its own work, or what anyone could claim.
func (t *Task) VisibleTo(worker ActorNumber) bool { return t.OwnedBy(worker) || t.Stage() == Free }

// DescriptionVisibleTo reports whether a worker that may see the task may also read its description. Outside text can
// carry orders, so it gets an untrusted one only once the task is its own.
func (t *Task) DescriptionVisibleTo(worker ActorNumber) bool {
	return !t.Untrusted() || t.OwnedBy(worker)
}

// HeldBy reports whether the actor has a live lease on the task.
func (t *Task) HeldBy(actor ActorNumber) bool {
	return t.Status == protocol.Claimed && t.Holder == actor
}

// ReadyFor reports whether the agent could claim the task, were claims not paused.
func (t *Task) ReadyFor(agent ActorNumber) bool {
	stage := t.Stage()
	return stage == Free || stage == Reserved && t.AssignedTo == agent
}
