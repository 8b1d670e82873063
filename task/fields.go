package task

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
)

// The names of the fields that can be edited, as callers and events spell them.
const (
	FieldContent        = "content"
	FieldDescription    = "description"
	FieldPriority       = "priority"
	FieldLabels         = "labels"
	FieldDueDate        = "due_date"
	FieldProject        = "project_id"
	FieldAssignee       = "assigned_to_agent_id"
	FieldEvidencePolicy = "evidence_policy"
	FieldReview         = "review"
	FieldDependencies   = "depends_on"
)

// EditedFields names the fields in which two versions of a task differ, but for the dependencies, which are kept apart.
func EditedFields(old, next *Task) []string {
	var fields []string
	note := func(field string, changed bool) {
		if changed {
			fields = append(fields, field)
		}
	}
	note(FieldContent, old.Content != next.Content)
	note(FieldDescription, old.Description != next.Description)
	note(FieldPriority, old.Priority != next.Priority)
	note(FieldLabels, !slices.Equal(old.Labels, next.Labels))
	note(FieldDueDate, old.DueDate != next.DueDate)
	note(FieldProject, old.Project != next.Project)
	note(FieldAssignee, old.AssignedTo != next.AssignedTo)
	note(FieldEvidencePolicy, old.NeedsEvidence != next.NeedsEvidence)
	note(FieldReview, old.Review != next.Review)
	return fields
}

// SetLabels drops repeats, and keeps the ingress label on exactly the tasks that came from outside.
func (t *Task) SetLabels(wanted []string) error {
	var labels []string
	for _, label := range wanted {
		label = strings.TrimSpace(label)
		if protocol.IsIngressLabel(label) {
			label = protocol.IngressLabel
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	marked := slices.Contains(labels, protocol.IngressLabel)
	if marked && !t.Untrusted() {
		return protocol.Invalid.Errorf("the label %q marks tasks that came from outside, and only the daemon sets it; leave it out", protocol.IngressLabel)
	}
	if !marked && t.Untrusted() {
		labels = append(labels, protocol.IngressLabel)
	}
	t.Labels = labels
	return nil
}

// PlaceUnder makes a new task a child. Unless it has a project of its own, it gets its parent's. A draft's child is a draft.
func (t *Task) PlaceUnder(parent *Task) {
	t.Parent = parent.Number
	t.Root = parent.RootNumber()
	t.Depth = parent.Depth + 1
	t.Draft = t.Draft || parent.Draft
	t.Accountable = parent.Accountable
	t.Project = cmp.Or(t.Project, parent.Project)
}
