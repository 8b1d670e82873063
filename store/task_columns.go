package store

import (
	"slices"
	"strings"

	"delta/protocol"
)

// taskColumn ties a column to a field, so that reading, inserting and updating tasks are each written once.
type taskColumn struct {
	name    string
	target  func(*Task) any // for Scan
	value   func(*Task) any
	differs func(a, b *Task) bool
}

func plainColumn[T comparable](name string, field func(*Task) *T, value func(T) any) taskColumn {
	return taskColumn{
		name:    name,
		target:  func(t *Task) any { return field(t) },
		value:   func(t *Task) any { return value(*field(t)) },
		differs: func(a, b *Task) bool { return *field(a) != *field(b) },
	}
}

func integer[T ~int | ~int64](name string, field func(*Task) *T) taskColumn {
	return plainColumn(name, field, func(n T) any { return int64(n) })
}

func text[T ~string](name string, field func(*Task) *T) taskColumn {
	return plainColumn(name, field, func(s T) any { return string(s) })
}

func flag(name string, field func(*Task) *bool) taskColumn {
	return plainColumn(name, field, func(b bool) any { return b })
}

func list[T comparable](name string, field func(*Task) *[]T) taskColumn {
	wrap := func(t *Task) any { return asJSON(field(t)) }
	return taskColumn{name: name, target: wrap, value: wrap, differs: func(a, b *Task) bool { return !slices.Equal(*field(a), *field(b)) }}
}

// computed is a column that follows from the fields, and is there to be indexed.
func computed[T comparable](name string, compute func(*Task) T) taskColumn {
	return taskColumn{
		name:    name,
		target:  func(*Task) any { return new(T) },
		value:   func(t *Task) any { return compute(t) },
		differs: func(a, b *Task) bool { return compute(a) != compute(b) },
	}
}

var taskColumns = [...]taskColumn{
	integer("number", func(t *Task) *int64 { return &t.Number }),
	computed("stage", func(t *Task) int64 { return int64(t.Stage()) }),
	computed("done", (*Task).Done),
	integer("priority", func(t *Task) *int { return &t.Priority }),
	text("status", func(t *Task) *protocol.Status { return &t.Status }),
	integer("revision", func(t *Task) *int64 { return &t.Revision }),
	integer("created_at", func(t *Task) *protocol.Time { return &t.CreatedAt }),
	integer("updated_at", func(t *Task) *protocol.Time { return &t.UpdatedAt }),
	integer("created_by", func(t *Task) *ActorNumber { return &t.CreatedBy }),
	integer("assigned_to", func(t *Task) *ActorNumber { return &t.AssignedTo }),
	integer("accountable", func(t *Task) *ActorNumber { return &t.Accountable }),
	text("project", func(t *Task) *protocol.ID { return &t.Project }),
	text("due_date", func(t *Task) *string { return &t.DueDate }),
	integer("parent", func(t *Task) *int64 { return &t.Parent }),
	integer("root", func(t *Task) *int64 { return &t.Root }),
	integer("depth", func(t *Task) *int { return &t.Depth }),
	integer("holder", func(t *Task) *ActorNumber { return &t.Holder }),
	integer("generation", func(t *Task) *int64 { return &t.Generation }),
	integer("claimed_at", func(t *Task) *protocol.Time { return &t.ClaimedAt }),
	integer("lease_expires_at", func(t *Task) *protocol.Time { return &t.LeaseExpiresAt }),
	integer("lease_seconds", func(t *Task) *int { return &t.LeaseSeconds }),
	integer("active_at", func(t *Task) *protocol.Time { return &t.ActiveAt }),
	text("state", func(t *Task) *protocol.State { return &t.State }),
	text("state_detail", func(t *Task) *string { return &t.StateDetail }),
	text("handoff_note", func(t *Task) *string { return &t.HandoffNote }),
	text("handoff_state", func(t *Task) *protocol.State { return &t.HandoffState }),
	integer("handoff_by", func(t *Task) *ActorNumber { return &t.HandoffBy }),
	flag("abandoned", func(t *Task) *bool { return &t.Abandoned }),
	integer("reopen_count", func(t *Task) *int { return &t.ReopenCount }),
	integer("failures", func(t *Task) *int { return &t.Failures }),
	flag("parked", func(t *Task) *bool { return &t.Parked }),
	integer("parked_by", func(t *Task) *ActorNumber { return &t.ParkedBy }),
	integer("blockers", func(t *Task) *int { return &t.Blockers }),
	flag("has_dependents", func(t *Task) *bool { return &t.HasDependents }),
	flag("child_reopened", func(t *Task) *bool { return &t.ChildReopened }),
	integer("decisions", func(t *Task) *int { return &t.Decisions }),
	integer("pending_decisions", func(t *Task) *int { return &t.PendingDecisions }),
	integer("completions", func(t *Task) *int { return &t.Completions }),
	integer("completed_at", func(t *Task) *protocol.Time { return &t.CompletedAt }),
	integer("completed_by", func(t *Task) *ActorNumber { return &t.CompletedBy }),
	integer("accepted_by", func(t *Task) *ActorNumber { return &t.AcceptedBy }),
	text("landing", func(t *Task) *protocol.LandingStatus { return &t.Landing }),
	flag("review", func(t *Task) *bool { return &t.Review }),
	flag("needs_evidence", func(t *Task) *bool { return &t.NeedsEvidence }),
	text("source_ingress", func(t *Task) *protocol.ID { return &t.SourceIngress }),
	text("source_recurrence", func(t *Task) *protocol.ID { return &t.SourceRecurrence }),
	flag("conversation", func(t *Task) *bool { return &t.Conversation }),
	flag("draft", func(t *Task) *bool { return &t.Draft }),
	flag("is_plan", func(t *Task) *bool { return &t.Plan }),
	integer("approved_by", func(t *Task) *ActorNumber { return &t.ApprovedBy }),
	flag("deleted", func(t *Task) *bool { return &t.Deleted }),
	integer("context_version", func(t *Task) *int64 { return &t.ContextVersion }),
	list("labels", func(t *Task) *[]string { return &t.Labels }),
	text("content", func(t *Task) *string { return &t.Content }),
	list("evidence", func(t *Task) *[]protocol.Evidence { return &t.Evidence }),
	text("description", func(t *Task) *string { return &t.Description }),
	text("context", func(t *Task) *string { return &t.Context }),
}

// columnSet has one bit for each of taskColumns.
type columnSet uint64

const everyColumn columnSet = 1<<len(taskColumns) - 1

var selectTasks = "SELECT " + strings.Join(everyColumn.names(), ", ") + " FROM tasks"

func (set columnSet) names() []string {
	var names []string
	for i := range taskColumns {
		if set&(1<<i) != 0 {
			names = append(names, taskColumns[i].name)
		}
	}
	return names
}

// changedColumns returns the columns in which t differs from old, and their new values.
func changedColumns(t, old *Task) (columnSet, []any) {
	var set columnSet
	values := make([]any, 0, 16)
	for i := range taskColumns {
		column := &taskColumns[i]
		if column.differs(t, old) {
			set |= 1 << i
			values = append(values, column.value(t))
		}
	}
	return set, values
}

func taskFields(t *Task) []any {
	targets := make([]any, len(taskColumns))
	for i := range taskColumns {
		targets[i] = taskColumns[i].target(t)
	}
	return targets
}
