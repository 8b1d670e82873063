package tui

import (
	"fmt"
	"strconv"
	"strings"

	"delta/protocol"
)

// none stands in a choice for no project or no agent. No name can hold its brackets.
const none = "(none)"

func (sh *shell) projectField(label string, id protocol.ID) *field {
	names, current := []string{none}, none
	for _, project := range sh.projects.value {
		names, current = append(names, project.Name), pick(project.ID == id, project.Name, current)
	}
	return choiceField(label, current, names...)
}

func (sh *shell) agentField(label string, id protocol.ID) *field {
	names := []string{none}
	for _, agent := range sh.agents.value {
		if agent.ID == id || agent.Active && !agent.Removed {
			names = append(names, agent.Name)
		}
	}
	return choiceField(label, sh.agentName(id), names...)
}

// reference reads a choice of project or agent. The daemon takes a name wherever it takes an id.
func (f *field) reference() protocol.ID { return protocol.ID(pick(f.raw() == none, "", f.raw())) }

func priorityField(priority int) *field {
	return choiceField("Priority", strconv.Itoa(priority), "1", "2", "3", "4")
}

func (f *field) priority() *int { return new(protocol.FirstPriority + f.chosen) }

type taskInputs struct {
	content, description, priority, project, assignee, labels, requires, due, review, evidence *field
}

func (sh *shell) newTaskInputs(t protocol.TaskDetail) taskInputs {
	numbers := each(t.Requires, func(r protocol.TaskSummary) string { return strconv.FormatInt(r.Number, 10) })
	return taskInputs{
		content:     lineField("Title", t.Content, "what is to be done"),
		description: areaField("Description", string(t.Description), "Markdown"),
		priority:    priorityField(t.Priority),
		project:     sh.projectField("Project", t.ProjectID),
		assignee:    sh.agentField("Assign to", t.AssignedTo),
		labels:      lineField("Labels", strings.Join(t.Labels, ", "), "bug, backend"),
		requires:    lineField("Waits for", strings.Join(numbers, ", "), "task numbers, such as 12, 15"),
		due:         lineField("Due", string(t.DueDate), "YYYY-MM-DD"),
		review:      switchField("Needs review", t.Review),
		evidence:    switchField("Needs evidence", t.EvidencePolicy != ""),
	}
}

func (in taskInputs) all() []*field {
	return []*field{in.content, in.description, in.priority, in.project, in.assignee, in.labels, in.requires, in.due, in.review, in.evidence}
}

func (in taskInputs) values() protocol.TaskFields {
	requires := strings.Fields(strings.NewReplacer(",", " ", "#", "").Replace(in.requires.raw()))
	return protocol.TaskFields{
		Content: in.content.text(), Description: in.description.text(), Priority: in.priority.priority(),
		ProjectID: in.project.reference(), AssignedTo: in.assignee.reference(), Labels: in.labels.items(), DueDate: in.due.text(),
		DependsOn: each(requires, func(n string) protocol.ID { return protocol.ID(n) }),
		Review:    in.review.on(), EvidencePolicy: pick(in.evidence.on(), protocol.EvidenceRequired, ""),
	}
}

func (sh *shell) sayCreated(t protocol.Task) { sh.say(fmt.Sprintf("Created #%d", t.Number)) }

func (sh *shell) newTaskForm(project protocol.ID) *form {
	in := sh.newTaskInputs(protocol.TaskDetail{Task: protocol.Task{Priority: protocol.DefaultPriority, ProjectID: project}})
	f := sh.form("New task", "create", func() job {
		return writeThen(sh, protocol.TasksCreate, protocol.NewTask{TaskFields: in.values()}, "", sh.sayCreated)
	}, in.all()...)
	f.draft = "new task " + string(project)
	return f
}

func (sh *shell) delegateForm(parent protocol.Task) *form {
	in := sh.newTaskInputs(protocol.TaskDetail{Task: protocol.Task{Priority: parent.Priority, ProjectID: parent.ProjectID}})
	return sh.form(fmt.Sprintf("Delegate a part of #%d", parent.Number), "delegate", func() job {
		return writeThen(sh, protocol.TasksDelegate, protocol.Delegation{Fence: fence(parent), TaskFields: in.values()}, "", sh.sayCreated)
	}, in.all()...).saying(listTasks([]protocol.Task{parent}, "It waits for the new task, and any lease on it ends."))
}

func (sh *shell) editTaskForm(file *taskFile) *form {
	t := file.TaskDetail
	in := sh.newTaskInputs(t)
	return sh.form(fmt.Sprintf("Edit #%d", t.Number), "save", func() job {
		v := in.values()
		return write(sh, protocol.TasksUpdate, protocol.TaskEdit{
			Fence:   protocol.Fence{ID: t.ID},
			Content: edit(in.content, v.Content), Description: edit(in.description, v.Description), Priority: edit(in.priority, v.Priority),
			ProjectID: edit(in.project, v.ProjectID), AssignedTo: edit(in.assignee, v.AssignedTo), Labels: edit(in.labels, v.Labels),
			DependsOn: edit(in.requires, v.DependsOn), DueDate: edit(in.due, v.DueDate), Review: edit(in.review, v.Review),
			EvidencePolicy: edit(in.evidence, v.EvidencePolicy),
		}, fmt.Sprintf("Saved #%d", t.Number))
	}, in.all()...)
}

// throughEditor edits a task's title and description as git edits a commit message. It submits through the form, so
// that a refusal loses nothing.
func (sh *shell) throughEditor(f *form) {
	content, description := f.fields[0], f.fields[1]
	sh.inEditor(content.raw()+"\n\n"+description.raw()+"\n", func(text string) {
		title, body, _ := strings.Cut(protocol.Printable(text), "\n")
		content.set(strings.TrimSpace(title))
		description.set(strings.TrimSpace(body))
		if text == "" || !content.changed() && !description.changed() {
			sh.say("Nothing was changed")
			return
		}
		f.draft = ""
		f.open()
		f.submit()
	})
}
