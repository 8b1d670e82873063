package automation

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// step is one action of a rule, on one task.
type step struct {
	rule   *store.Rule
	action protocol.Action
	event  protocol.EventType
	task   *store.Task
}

func (s step) result(status protocol.RunStatus, detail string) protocol.ActionResult {
	return protocol.ActionResult{Type: s.action.Type, Status: status, Detail: detail}
}

// take carries the step out. The work package refuses before it writes, so a refusal leaves nothing behind and is
// only a failed action. Any other error is the database's, and fails the whole request.
func (s step) take(tx *store.Tx) (protocol.ActionResult, error) {
	if result, hindered := s.hindrance(tx.Directory, s.task.Status == protocol.Claimed); hindered {
		return result, nil
	}
	detail, err := s.apply(tx, tx.Actor(store.Daemon))
	if code := protocol.CodeOf(err); code != "" && code.Status() < protocol.Internal.Status() {
		return s.result(protocol.RunFailed, err.Error()), nil
	}
	return s.result(protocol.RunSucceeded, detail), err
}

// hindrance says why the step must not be taken.
func (s step) hindrance(d *store.Directory, claimed bool) (result protocol.ActionResult, hindered bool) {
	a := s.action
	t := s.task
	author := d.Actor(s.rule.CreatedBy)
	refusal := defect(d, a)
	switch {
	case claimed && a.Type != protocol.DoAddComment && a.Type != protocol.DoCreateTask:
		return s.result(protocol.RunSkippedClaimed, fmt.Sprintf("task %d is under a live claim", t.Number)), true
	case resource.Lapsed(d, s.rule.Resource):
		refusal = author.Name + ", who made the rule, is no longer an admin; a person can switch it on to keep it"
	case t.Deleted && a.Type != protocol.DoCreateTask:
		refusal = fmt.Sprintf("task %d has been deleted", t.Number)
	// This is the one thing that the daemon may do to a person's task and an admin's key may not.
	case a.Type == protocol.DoSetPriority && *a.Priority != t.Priority && d.Actor(t.CreatedBy).IsPerson() && !author.IsPerson():
		refusal = fmt.Sprintf("a person created task %d, so only a person's rule may change its priority", t.Number)
	}
	return s.result(protocol.RunFailed, refusal), refusal != ""
}

// defect says why an action fails whatever the task, or is empty.
func defect(d *store.Directory, a protocol.Action) string {
	switch project, agent := resource.Surviving(d, a.ProjectID, a.Agent()); {
	case agent != a.Agent():
		return "the agent that it names has been removed; change the rule"
	case project != a.ProjectID:
		return "the project that it names has been removed; change the rule"
	}
	return ""
}

// apply returns a detail that quotes no task, because the log of runs is out of an erasure's reach.
func (s step) apply(tx *store.Tx, by *store.Actor) (detail string, err error) {
	var made *store.Task
	switch s.action.Type {
	case protocol.DoAddComment:
		content := s.expand(tx.Directory, s.action.Content, protocol.MaxComment)
		if err := protocol.RequireText("content", content, protocol.MaxComment); err != nil {
			return "", err
		}
		_, err = work.AddComment(tx, by, s.task, store.Comment{Kind: protocol.Remark, Content: content})
		return "commented", err
	case protocol.DoCreateTask, protocol.DoDelegate:
		fields := s.newTask(tx.Directory)
		if err := fields.Validate(); err != nil {
			return "", err
		}
		if s.action.Type == protocol.DoDelegate {
			made, err = work.Delegate(tx, by, s.task, fields)
		} else {
			made, err = work.Create(tx, by, fields, work.Origin{Ingress: s.task.SourceIngress})
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("made task %d", made.Number), nil
	}
	edit, detail := s.edit(tx.Directory)
	// A person's label goes on even past the limit, or a task could escape it by having too many.
	exempt := s.rule.Protected && s.action.Type == protocol.DoAddLabel
	if err := edit.Validate(); err != nil && !exempt {
		return "", err
	}
	return detail, work.Edit(tx, by, s.task, edit)
}

func (s step) edit(d *store.Directory) (edit protocol.TaskEdit, detail string) {
	switch a := s.action; a.Type {
	case protocol.DoAssign:
		return protocol.TaskEdit{AssignedTo: protocol.Set(a.AgentID)}, fmt.Sprint("assigned to ", resource.AgentName(d, a.AgentID))
	case protocol.DoSetPriority:
		return protocol.TaskEdit{Priority: protocol.Set(a.Priority)}, fmt.Sprint("priority ", *a.Priority)
	case protocol.DoAddLabel:
		if label := strings.TrimSpace(a.Label); !slices.Contains(s.task.Labels, label) {
			edit.Labels = protocol.Set(append(slices.Clone(s.task.Labels), label))
		}
		return edit, "labelled " + a.Label
	case protocol.DoRequireEvidence:
		return protocol.TaskEdit{EvidencePolicy: protocol.Set(a.Policy)}, "evidence required"
	default:
		return protocol.TaskEdit{Review: protocol.Set(true)}, "review required"
	}
}

func (s step) newTask(d *store.Directory) protocol.TaskFields {
	fields := s.action.NewTask()
	fields.Content = s.expand(d, s.action.Content, protocol.MaxContent)
	fields.Description = s.expand(d, s.action.Description, protocol.MaxDescription)
	return fields
}

func (s step) expand(d *store.Directory, template protocol.Template, most int) string {
	return template.Expand(most, func(name string) string {
		switch t := s.task; name {
		case "event":
			return string(s.event)
		case "task.id":
			return string(d.TaskID(t.Number))
		case "task.number":
			return strconv.FormatInt(t.Number, 10)
		case "task.content":
			return t.Content
		case "task.priority":
			return strconv.Itoa(t.Priority)
		case "task.project_id":
			return string(t.Project)
		case "task.labels":
			return strings.Join(t.Labels, ", ")
		case "task.due_date":
			return t.DueDate
		default:
			return ""
		}
	})
}

// foresee is [step.take] without the effect.
func (s step) foresee(d *store.Directory, claimed bool) protocol.ActionResult {
	if result, hindered := s.hindrance(d, claimed); hindered {
		return result
	}
	var detail string
	switch a := s.action; a.Type {
	case protocol.DoAddComment:
		detail = s.expand(d, a.Content, protocol.MaxComment)
	case protocol.DoCreateTask, protocol.DoDelegate:
		fields := s.newTask(d)
		detail = fields.Content
		if fields.AssignedTo != "" {
			detail = fmt.Sprintf("for %s: %s", resource.AgentName(d, fields.AssignedTo), detail)
		}
	default:
		_, detail = s.edit(d)
	}
	return s.result(protocol.RunSucceeded, detail)
}
