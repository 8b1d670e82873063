package store

import (
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// Task is a task as it is stored. Change its fields and pass it to [Tx.SaveTask].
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

	Context        string // a JSON object, or empty
	ContextVersion int64

	SourceIngress, SourceRecurrence protocol.ID
	Conversation, Deleted           bool

	stage Stage
	done  bool
	saved *Task // as the database has it; nil for a new task
}

// Stage is the part of the queue that a task is in. It follows from the task's other fields, and one index over it
// serves claims, leases, the inbox and lists. The numbers are stored.
type Stage int

// The stages.
const (
	Free     Stage = iota // claimable by anyone
	Reserved              // claimable by its assignee
	Waiting               // on a dependency or an answer
	Parked
	Leased
	Split // delegated
	HandedIn
	Finished
	Talk // a conversation
	Removed
)

// Sets of stages.
var (
	ReadyStages      = []Stage{Free, Reserved}
	UnfinishedStages = []Stage{Free, Reserved, Waiting, Parked, Leased, Split, HandedIn}
	ListedStages     = []Stage{Free, Reserved, Waiting, Parked, Leased, Split, HandedIn, Finished}
)

// Status is the status of the tasks in a listed stage.
func (s Stage) Status() protocol.Status {
	switch s {
	case Leased:
		return protocol.Claimed
	case Split:
		return protocol.Delegated
	case HandedIn:
		return protocol.InReview
	case Finished:
		return protocol.Completed
	default:
		return protocol.Open
	}
}

// Stage places the task.
func (t *Task) Stage() Stage {
	switch {
	case t.Deleted:
		return Removed
	case t.Conversation:
		return Talk
	case t.Status == protocol.Completed:
		return Finished
	case t.Status == protocol.InReview:
		return HandedIn
	case t.Status == protocol.Delegated:
		return Split
	case t.Status == protocol.Claimed:
		return Leased
	case t.Parked:
		return Parked
	case t.Blockers > 0 || t.PendingDecisions > 0:
		return Waiting
	case t.AssignedTo != Daemon:
		return Reserved
	default:
		return Free
	}
}

// Done reports whether the task is out of the queue for good, unless it is reopened.
func (t *Task) Done() bool { return t.Stage() >= Finished }

// HeldBy reports whether the actor has a live lease on the task.
func (t *Task) HeldBy(actor ActorNumber) bool {
	return t.Status == protocol.Claimed && t.Holder == actor
}

// ReadyFor reports whether the agent could claim the task, were claims not paused.
func (t *Task) ReadyFor(agent ActorNumber) bool {
	stage := t.Stage()
	return stage == Free || stage == Reserved && t.AssignedTo == agent
}

// Untrusted reports whether the task's text may have come from outside.
func (t *Task) Untrusted() bool { return t.SourceIngress != "" }

var emptyObject = jsontext.Value("{}")

// WireTask returns the whole wire form, without regard to who may see it.
func (d *Directory) WireTask(t *Task) protocol.Task {
	parent := d.TaskID(t.Parent)
	wire := protocol.Task{
		ID: d.TaskID(t.Number), Number: t.Number, Content: t.Content, Description: protocol.Text(t.Description),
		Priority: t.Priority, Labels: t.Labels, DueDate: protocol.Text(t.DueDate), ProjectID: t.Project,
		Status: t.Status, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Revision: t.Revision,
		CreatedBy: d.AgentID(t.CreatedBy), AssignedTo: d.AgentID(t.AssignedTo), Accountable: d.AgentID(t.Accountable),
		ParentTaskID: parent, ParentID: parent, DelegatedFrom: parent, RootTaskID: d.TaskID(t.Root), DelegationDepth: t.Depth,
		ClaimedAt: t.ClaimedAt, LeaseExpiresAt: t.LeaseExpiresAt, LeaseSeconds: t.LeaseSeconds, LastActivityAt: t.ActiveAt,
		ClaimGeneration: t.Generation, SessionState: t.State, SessionDetail: protocol.Text(t.StateDetail),
		HandoffNote: protocol.Text(t.HandoffNote), HandoffState: t.HandoffState, HandoffBy: d.AgentID(t.HandoffBy),
		ReopenCount: t.ReopenCount, Completed: t.Status == protocol.Completed, CompletedAt: t.CompletedAt,
		CompletedBy: d.AgentID(t.CompletedBy), Evidence: t.Evidence, Review: t.Review,
		Blockers: t.Blockers, PendingDecisions: t.PendingDecisions, Parked: t.Parked, Failures: t.Failures,
		Context: emptyObject, ContextVersion: t.ContextVersion,
		SourceIngress: t.SourceIngress, SourceRecurrence: t.SourceRecurrence, Conversation: t.Conversation,
	}
	if project := d.projects[t.Project]; project != nil {
		wire.ProjectName = protocol.Text(project.Name)
	}
	if wire.CreatedBy == "" {
		wire.CreatedByOperator = d.Actor(t.CreatedBy).ID
	}
	if t.Parent != 0 {
		wire.DelegatedBy = wire.CreatedBy
	}
	if t.Status == protocol.Claimed {
		wire.ClaimedBy = d.AgentID(t.Holder)
	}
	if by := d.Actor(t.HandoffBy); by.IsPerson() {
		wire.HandoffByOperator = by.Name
	}
	if t.AcceptedBy != Daemon {
		wire.AcceptedBy = d.Actor(t.AcceptedBy).Name
	}
	if t.NeedsEvidence {
		wire.EvidencePolicy = protocol.EvidenceRequired
	}
	if t.Context != "" {
		wire.Context = jsontext.Value(t.Context)
	}
	return wire
}
