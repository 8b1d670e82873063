package store

import (
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/task"
)

// Task is what the store reads, and what [Tx.SaveTask] takes.
type Task = task.Task

var emptyObject = jsontext.Value("{}")

// WireTask returns the whole wire form, without regard to who may see it.
func (d *Directory) WireTask(t *Task) protocol.Task {
	parent := d.TaskID(t.Parent)
	wire := protocol.Task{
		ID: d.TaskID(t.Number), Number: t.Number, Content: t.Content, Description: protocol.Text(t.Description),
		Priority: t.Priority, Labels: t.Labels, DueDate: protocol.Text(t.DueDate),
		Status: t.Status, Stage: t.WireStage(), CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, Revision: t.Revision,
		CreatedBy: d.AgentID(t.CreatedBy), AssignedTo: d.AgentID(t.AssignedTo), Accountable: d.AgentID(t.Accountable),
		ParentTaskID: parent, ParentID: parent, DelegatedFrom: parent, RootTaskID: d.TaskID(t.Root), DelegationDepth: t.Depth,
		ClaimedAt: t.ClaimedAt, LeaseExpiresAt: t.LeaseExpiresAt, LeaseSeconds: t.LeaseSeconds, LastActivityAt: t.ActiveAt,
		ClaimGeneration: t.Generation, SessionState: t.State, SessionDetail: protocol.Text(t.StateDetail),
		HandoffNote: protocol.Text(t.HandoffNote), HandoffState: t.HandoffState, HandoffBy: d.AgentID(t.HandoffBy),
		ReopenCount: t.ReopenCount, Completed: t.Status == protocol.Completed, CompletedAt: t.CompletedAt,
		CompletedBy: d.AgentID(t.CompletedBy), Evidence: t.Evidence, Review: t.Review, Landing: t.Landing,
		Blockers: t.Blockers, PendingDecisions: t.PendingDecisions, Parked: t.Parked, Failures: t.Failures,
		Context: emptyObject, ContextVersion: t.ContextVersion,
		SourceIngress: t.SourceIngress, SourceRecurrence: t.SourceRecurrence, Conversation: t.Conversation, Plan: t.Plan,
	}
	// A task keeps the id of a deleted project until the follow-up reaches it.
	if project := d.projects[t.Project]; project != nil {
		wire.ProjectID = project.ID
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
	if t.OnHold() {
		wire.ParkedBy = d.Actor(t.ParkedBy).Name
	}
	if t.AcceptedBy != Nobody {
		wire.AcceptedBy = d.Actor(t.AcceptedBy).Name
	}
	if t.ApprovedBy != Nobody {
		wire.ApprovedBy = d.Actor(t.ApprovedBy).Name
	}
	if t.NeedsEvidence {
		wire.EvidencePolicy = protocol.EvidenceRequired
	}
	if t.Context != "" {
		wire.Context = jsontext.Value(t.Context)
	}
	return wire
}
