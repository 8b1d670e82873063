package task

import "delta/protocol"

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
	Delegated
	InReview
	Finished
	Conversation
	Deleted
	Draft // until a person approves it
)

// Sets of stages.
var (
	Stages           = []Stage{Free, Reserved, Waiting, Parked, Leased, Delegated, InReview, Finished, Conversation, Deleted, Draft}
	ReadyStages      = []Stage{Free, Reserved}
	UnfinishedStages = []Stage{Free, Reserved, Waiting, Parked, Leased, Delegated, InReview, Draft}
	ListedStages     = []Stage{Free, Reserved, Waiting, Parked, Leased, Delegated, InReview, Finished, Draft}
)

// Done reports whether the tasks in a stage are out of the queue for good, unless they are reopened.
func (s Stage) Done() bool { return s == Finished || s == Conversation || s == Deleted }

// Status is the status of the tasks in a listed stage.
func (s Stage) Status() protocol.Status {
	switch s {
	case Leased:
		return protocol.Claimed
	case Delegated:
		return protocol.Delegated
	case InReview:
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
		return Deleted
	case t.Conversation:
		return Conversation
	case t.Draft:
		return Draft
	case t.Status == protocol.Completed:
		return Finished
	case t.Status == protocol.InReview:
		return InReview
	case t.Status == protocol.Delegated:
		return Delegated
	case t.Status == protocol.Claimed:
		return Leased
	case t.Parked:
		return Parked
	case t.Blockers > 0 || t.PendingDecisions > 0:
		return Waiting
	case t.AssignedTo != Nobody:
		return Reserved
	default:
		return Free
	}
}

// Done reports whether the task is out of the queue for good, unless it is reopened.
func (t *Task) Done() bool { return t.Stage().Done() }

// AwaitsLanding reports whether the task is completed, and its change has yet to reach the base branch.
func (t *Task) AwaitsLanding() bool {
	return t.Stage() == Finished && t.Landing == protocol.LandingWaits
}

// Delivered reports whether what waits for the task may go on.
func (t *Task) Delivered() bool { return t.Done() && !t.AwaitsLanding() }

// HandedIn reports whether the work has been declared finished, whether or not it still waits for a review.
func (t *Task) HandedIn() bool {
	return t.Status == protocol.Completed || t.Status == protocol.InReview
}

// Judged reports whether a person is reviewing the task, or has accepted it.
func (t *Task) Judged() bool { return t.Status == protocol.InReview || t.AcceptedBy != Nobody }

var wireStages = [...]protocol.Stage{
	Free:         protocol.StageReady,
	Reserved:     protocol.StageReserved,
	Waiting:      protocol.StageBlocked,
	Parked:       protocol.StageParked,
	Leased:       protocol.StageClaimed,
	Delegated:    protocol.StageDelegated,
	InReview:     protocol.StageInReview,
	Finished:     protocol.StageCompleted,
	Conversation: protocol.StageConversation,
	Deleted:      protocol.StageDeleted,
	Draft:        protocol.StageDraft,
}

// WireStage is the stage as callers see it, which also tells the two reasons for waiting apart.
func (t *Task) WireStage() protocol.Stage {
	stage := t.Stage()
	if stage == Waiting && t.PendingDecisions > 0 {
		return protocol.StageAsking
	}
	if t.AwaitsLanding() {
		return protocol.StageLanding
	}
	return wireStages[stage]
}
