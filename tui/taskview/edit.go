package taskview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/widget"
)

// taskEditor saves the fields that a person changed, but never over a change that they have not been shown.
type taskEditor struct {
	session *data.Session
	fields  Fields
	base    protocol.TaskDetail // the task as the person last saw it
	theirs  []*widget.Field     // the fields of the last conflict, with the values that are stored
}

func editForm(s *data.Session, t protocol.TaskDetail) *widget.Form {
	e := &taskEditor{session: s, fields: NewFields(s, t), base: t}
	return &widget.Form{
		Title:  fmt.Sprintf("Edit #%d", t.Number),
		Verb:   "save",
		Intro:  e.drawConflict,
		Fields: e.fields.all(),
		Submit: e.save,
	}
}

func (e *taskEditor) edit() protocol.TaskEdit {
	f := e.fields
	v := f.Values()
	return protocol.TaskEdit{
		Fence:          protocol.Fence{ID: e.base.ID},
		Content:        widget.Edited(f.Title, v.Content),
		Description:    widget.Edited(f.Description, v.Description),
		Priority:       widget.Edited(f.Priority, v.Priority),
		ProjectID:      widget.Edited(f.Project, v.ProjectID),
		AssignedTo:     widget.Edited(f.Assignee, v.AssignedTo),
		Labels:         widget.Edited(f.Labels, v.Labels),
		DependsOn:      widget.Edited(f.Requires, v.DependsOn),
		DueDate:        widget.Edited(f.Due, v.DueDate),
		Review:         widget.Edited(f.Review, v.Review),
		EvidencePolicy: widget.Edited(f.Evidence, v.EvidencePolicy),
	}
}

// conflictError says that somebody else has changed fields that an edit would replace.
type conflictError struct {
	current protocol.TaskDetail
	labels  []string
}

func (c *conflictError) Error() string {
	return fmt.Sprintf("Not saved: somebody changed %s meanwhile. Theirs is shown at the top, and your text is kept. Save again to replace theirs.",
		strings.Join(c.labels, ", "))
}

func (e *taskEditor) save() data.Job {
	edit := e.edit()
	base := e.base
	var saved protocol.Task
	var conflict *conflictError
	return data.Job{
		Run: func(ctx context.Context, daemon protocol.Invoker) error {
			task, err := saveEdit(ctx, daemon, edit, base)
			if errors.As(err, &conflict) {
				return conflict
			}
			saved = task
			return err
		},
		Success: fmt.Sprintf("Saved #%d", base.Number),
		Masked:  func() []string { return data.MaskedIn(&saved) },
		Failed: func() {
			if conflict != nil {
				e.showConflict(conflict)
			}
		},
	}
}

// saveEdit applies an edit that was made on base. Changes since then to other fields are no conflict.
func saveEdit(ctx context.Context, daemon protocol.Invoker, edit protocol.TaskEdit, base protocol.TaskDetail) (protocol.Task, error) {
	edit.ExpectedRevision = &base.Revision
	saved, err := protocol.TasksUpdate.Call(ctx, daemon, edit)
	if protocol.CodeOf(err) != protocol.StaleVersion {
		return saved, err
	}
	current, err := protocol.TasksGet.Call(ctx, daemon, protocol.ByID{ID: base.ID})
	if err != nil {
		return protocol.Task{}, err
	}
	if labels := conflictingFields(edit, base, current); len(labels) > 0 {
		return protocol.Task{}, &conflictError{current: current, labels: labels}
	}
	edit.ExpectedRevision = &current.Revision
	return protocol.TasksUpdate.Call(ctx, daemon, edit)
}

// conflictingFields returns the labels of the fields that an edit sets, and that have changed since base.
func conflictingFields(edit protocol.TaskEdit, base, current protocol.TaskDetail) []string {
	sameTask := func(a, b protocol.TaskSummary) bool { return a.ID == b.ID }
	var labels []string
	for _, field := range []struct {
		label        string
		mine, theirs bool
	}{
		{"Title", edit.Content.Set, base.Content != current.Content},
		{"Description", edit.Description.Set, base.Description != current.Description},
		{"Priority", edit.Priority.Set, base.Priority != current.Priority},
		{"Project", edit.ProjectID.Set, base.ProjectID != current.ProjectID},
		{"Assign to", edit.AssignedTo.Set, base.AssignedTo != current.AssignedTo},
		{"Labels", edit.Labels.Set, !slices.Equal(base.Labels, current.Labels)},
		{"Waits for", edit.DependsOn.Set, !slices.EqualFunc(base.Requires, current.Requires, sameTask)},
		{"Due", edit.DueDate.Set, base.DueDate != current.DueDate},
		{"Needs review", edit.Review.Set, base.Review != current.Review},
		{"Needs evidence", edit.EvidencePolicy.Set, base.EvidencePolicy != current.EvidencePolicy},
	} {
		if field.mine && field.theirs {
			labels = append(labels, field.label)
		}
	}
	return labels
}

// showConflict makes the stored task the new base, so that the next save is made knowingly.
func (e *taskEditor) showConflict(conflict *conflictError) {
	e.base = conflict.current
	e.theirs = nil
	stored := NewFields(e.session, e.base).all()
	for i, field := range e.fields.all() {
		field.Rebase(stored[i])
		if slices.Contains(conflict.labels, field.Label()) {
			e.theirs = append(e.theirs, stored[i])
		}
	}
}

func (e *taskEditor) drawConflict(p *look.Page) {
	for _, field := range e.theirs {
		p.Value(render.TaskVoice(&e.base.Task), look.Warn.Text(field.Label()+" is now"), field.Value())
	}
}
