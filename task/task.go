// Package task says what a task is: its fields, its stages, whose it is, and how it moves from one stage to the next.
// It does no I/O. The store keeps tasks, and daemon/work decides who may ask for each move.
package task

import (
	"cmp"
	"slices"

	"delta/protocol"
)

// ActorNumber names an agent or an operator.
type ActorNumber int64

// Nobody stands where a task has no assignee, holder or the like.
const Nobody ActorNumber = 0

// Task is a unit of work, as it is stored. A new field needs a migration and a line in the store's taskColumns.
type Task struct {
	Number      int64
	Content     string
	Description string
	Priority    int
	Labels      []string
	DueDate     string
	Project     protocol.ID
	Status      protocol.Status
	Revision    int64
	CreatedAt   protocol.Time
	UpdatedAt   protocol.Time

	CreatedBy, AssignedTo, Accountable ActorNumber

	Parent, Root int64
	Depth        int

	Draft      bool // its status stays open, and no key can claim or change it
	Plan       bool // it is never claimed, and is completed with its last part
	ApprovedBy ActorNumber

	Holder         ActorNumber // holds the lease while the status is claimed, and otherwise held it last
	Generation     int64
	ClaimedAt      protocol.Time
	LeaseExpiresAt protocol.Time
	LeaseSeconds   int
	ActiveAt       protocol.Time // the holder's last sign of life, beyond renewals by a timer
	State          protocol.State
	StateDetail    string
	HandoffNote    string
	HandoffState   protocol.State
	HandoffBy      ActorNumber
	Abandoned      bool // its last lease expired
	ReopenCount    int
	Failures       int
	Parked         bool
	ParkedBy       ActorNumber // the person who has put it on hold

	Blockers         int  // unfinished dependencies
	HasDependents    bool // or once had; spares most completions a query
	ChildReopened    bool // while it was claimed, so it cannot finish yet
	Decisions        int
	PendingDecisions int

	Completions   int // how often it has been handed in
	CompletedAt   protocol.Time
	CompletedBy   ActorNumber
	AcceptedBy    ActorNumber
	Review        bool
	NeedsEvidence bool
	Evidence      []protocol.Evidence
	Landing       protocol.LandingStatus // of its accepted change: none, waiting or landed

	Context        string // a JSON object, or empty
	ContextVersion int64

	SourceIngress, SourceRecurrence protocol.ID
	Conversation, Deleted           bool
}

// Clone returns a copy that shares nothing with t.
func (t *Task) Clone() *Task {
	clone := *t
	clone.Labels = slices.Clone(t.Labels)
	clone.Evidence = slices.Clone(t.Evidence)
	return &clone
}

// Untrusted reports whether the task's text may have come from outside.
func (t *Task) Untrusted() bool { return t.SourceIngress != "" }

// RootNumber is the number of the task at the top of t's delegation.
func (t *Task) RootNumber() int64 { return cmp.Or(t.Root, t.Number) }
