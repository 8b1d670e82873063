package work

import (
	"cmp"
	"slices"

	"delta/protocol"
	"delta/store"
	"delta/task"
)

func update(tx *store.Tx, by *store.Actor, in protocol.TaskEdit, cycles *CycleCheck) (protocol.Task, error) {
	t, err := Writable(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := applyEdit(tx, by, t, in, cycles); err != nil {
		return protocol.Task{}, err
	}
	return View(&tx.Reader, by, t)
}

// Edit applies a validated edit to a task that the actor may write. A value that is sent unchanged is no violation,
// and an edit that changes nothing records nothing. After a refusal the task is as it was.
func Edit(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.TaskEdit) error {
	return applyEdit(tx, by, t, in, nil)
}

func applyEdit(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.TaskEdit, cycles *CycleCheck) error {
	if err := checkRevision(t, in.ExpectedRevision); err != nil {
		return err
	}
	next, err := edited(tx, by, t, in)
	if err != nil {
		return err
	}
	fields := task.EditedFields(t, next)
	if err := checkEdit(tx, by, t, next, fields); err != nil {
		return err
	}
	if t.Plan && len(in.DependsOn.Value) > 0 {
		return protocol.Invalid.Errorf("task %d is a plan, which waits for its parts alone; make those depend on the task", t.Number)
	}
	if in.DependsOn.Set {
		changed, err := replaceDependencies(tx, by, t, in.DependsOn.Value, cycles)
		if err != nil {
			return err
		}
		next.Blockers = t.Blockers
		if changed {
			fields = append(fields, task.FieldDependencies)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	if by.IsPerson() && next.Project != t.Project {
		if err := tx.ProtectProject(next.Project); err != nil {
			return err
		}
	}
	previous := overwritten(t, next)
	*t = *next
	t.Revision++
	return recordEdit(tx, by, t, fields, previous)
}

func recordEdit(tx *store.Tx, by *store.Actor, t *store.Task, fields []string, previous *protocol.Overwritten) error {
	change := protocol.TaskChange{Fields: fields}
	if slices.Contains(fields, task.FieldAssignee) && t.AssignedTo != store.Nobody {
		change.Agent = tx.Actor(t.AssignedTo).Name
	}
	if !t.Untrusted() {
		change.Previous = previous
	} else if previous != nil {
		tx.Emit(by.Number, protocol.IngressTextReplaced, t.Number, &protocol.TaskChange{Untrusted: true, Previous: previous})
	}
	return Record(tx, by, t, protocol.TaskUpdated, &change)
}

// overwritten returns the text that an edit takes away, or nil if there is none.
func overwritten(old, next *store.Task) *protocol.Overwritten {
	lost := func(was, is string) string {
		if was == is {
			return ""
		}
		return was
	}
	previous := protocol.Overwritten{
		Content:     lost(old.Content, next.Content),
		Description: lost(old.Description, next.Description),
		DueDate:     lost(old.DueDate, next.DueDate),
	}
	for _, label := range old.Labels {
		if !slices.Contains(next.Labels, label) {
			previous.Labels = append(previous.Labels, label)
		}
	}
	if previous.Content == "" && previous.Description == "" && previous.DueDate == "" && previous.Labels == nil {
		return nil
	}
	return &previous
}

func checkRevision(t *store.Task, expected *int64) error {
	if expected != nil && *expected != t.Revision {
		return protocol.StaleVersion.Errorf("task %d has been edited: it is at revision %d, not %d; read it again", t.Number, t.Revision, *expected)
	}
	return nil
}

// edited returns the task as the edit would leave it.
func edited(tx *store.Tx, by *store.Actor, t *store.Task, in protocol.TaskEdit) (*store.Task, error) {
	next := t.Clone()
	next.Content = in.Content.Or(t.Content)
	next.Description = in.Description.Or(t.Description)
	next.DueDate = in.DueDate.Or(t.DueDate)
	next.Review = in.Review.Or(t.Review)
	if in.Priority.Set {
		next.Priority = *cmp.Or(in.Priority.Value, new(protocol.DefaultPriority))
	}
	if in.EvidencePolicy.Set {
		next.NeedsEvidence = in.EvidencePolicy.Value == protocol.EvidenceRequired
	}
	var err error
	if in.ProjectID.Set {
		next.Project, err = ProjectID(tx.Directory, in.ProjectID.Value)
		if err != nil {
			return nil, err
		}
	}
	if in.AssignedTo.Set && in.AssignedTo.Value != tx.AgentID(t.AssignedTo) {
		next.AssignedTo, err = AgentNumber(tx.Directory, in.AssignedTo.Value)
		if err != nil {
			return nil, err
		}
	}
	if !t.Untrusted() && (next.Content != t.Content || next.Description != t.Description) {
		next.SourceIngress, err = Taint(tx, by, t)
		if err != nil {
			return nil, err
		}
	}
	return next, next.SetLabels(in.Labels.Or(t.Labels))
}

// checkEdit holds the rule that what a person set up, only a person undoes. A key may always add to a task: a label,
// a dependency, review or the need for evidence. The daemon, acting for a rule, may also set priority and assignee.
func checkEdit(tx *store.Tx, by *store.Actor, old, next *store.Task, fields []string) error {
	if by.IsPerson() {
		return nil
	}
	manages := by.Role.AtLeast(protocol.Admin) || by.Number == store.Daemon
	dropsEvidence := old.NeedsEvidence && !next.NeedsEvidence
	reassigns := old.AssignedTo != next.AssignedTo
	switch {
	case old.Review && !next.Review:
		return personOnly("do without a review that was asked for", old)
	case old.Judged() && (old.Content != next.Content || old.Description != next.Description):
		return personOnly("reword work that a person is reviewing or has accepted", old)
	case old.Judged() && old.Project != next.Project:
		return personOnly("move work that a person is reviewing or has accepted", old)
	case dropsEvidence && !manages:
		return protocol.Forbidden.Errorf("only an admin may clear the evidence_policy of task %d", old.Number)
	case reassigns && next.AssignedTo != store.Nobody && next.AssignedTo != by.Number && !manages && old.CreatedBy != by.Number:
		return protocol.Forbidden.Errorf("only its creator or an admin may assign task %d to another agent; delegate it instead", old.Number)
	case !isPersons(tx.Directory, old):
		return nil
	}
	for _, field := range fields {
		var allowed bool
		switch field {
		case task.FieldLabels:
			allowed = !slices.ContainsFunc(old.Labels, func(label string) bool { return !slices.Contains(next.Labels, label) })
		case task.FieldAssignee:
			allowed = manages || old.AssignedTo == store.Nobody
		case task.FieldPriority:
			allowed = by.Number == store.Daemon
		case task.FieldEvidencePolicy, task.FieldReview:
			allowed = !dropsEvidence
		}
		if !allowed {
			return personOnly("change the "+field+" of a task that a person "+personsPart(old), old)
		}
	}
	return nil
}
