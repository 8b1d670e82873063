package taskview

import (
	"errors"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/manage"
	"delta/tui/screen"
	"delta/tui/widget"
)

// PlanKey opens the plan that a task belongs to.
const PlanKey = "O"

const planTemplate = `# The plan's title

What the whole is for. Every part's briefing has this.

## The first part
What to do, and how to tell that it is done.

## The second part
After: The first part
Priority: 3

<!-- Each ## heading is a part. "After:" names parts by title or position, or tasks as #41. -->`

// OpenPlan shows the plan that a task belongs to.
func OpenPlan(host screen.Host, id protocol.ID, number int64) {
	host.Push(host.Links().TaskPlan(id, number))
}

func planAction(host screen.Host, t protocol.Task) widget.Action {
	action := widget.RowKey(PlanKey, "its plan", func() { OpenPlan(host, t.ID, t.Number) })
	if t.Plan || t.Stage == protocol.StageDraft {
		return action
	}
	return action.If(t.ParentTaskID != "").Unlisted()
}

// DraftActions is what can be done to one task of a draft. targets are the marked tasks, or else that one.
func DraftActions(host screen.Host, t protocol.TaskDetail, targets []protocol.Task) []widget.Action {
	s := host.Session()
	return []widget.Action{
		widget.RowWriteKey("e", "edit", func() { host.Open(editForm(s, t)) }),
		widget.RowWriteKey("E", "edit in $EDITOR", func() { FillInEditor(host, editForm(s, t)) }).Unlisted(),
		widget.RowWriteKey("D", "drop", func() { deleteTasks(host, targets) }).Bulk(),
		widget.RowWriteKey("d", "add a part", func() { host.Open(delegateForm(host, t.Task)) }),
		widget.RowWriteKey("c", "comment", func() { comment(host, t.Task) }),
	}
}

// WritePlan opens the editor on a template, makes drafts of what is saved, and shows them. The project may be empty.
func WritePlan(host screen.Host, project protocol.ID) {
	s := host.Session()
	if projects := s.Directory.Projects.Value; project == "" && len(projects) == 1 {
		project = projects[0].ID
	}
	markdown := widget.EditorField("Plan", planTemplate)
	projectField := manage.ProjectField(s, "Project", project)
	host.Open(&widget.Form{
		Title:      "New plan",
		Verb:       "make drafts",
		Fields:     []*widget.Field{markdown, projectField},
		Draft:      "new plan",
		EditAtOnce: true,
		Submit: func() data.Job {
			if !markdown.Changed() {
				return data.Invalid(errors.New("the plan is still the template; ^o opens the editor"))
			}
			in := protocol.NewPlan{Markdown: markdown.Value(), ProjectID: manage.Reference(projectField)}
			return data.WriteThen(protocol.PlansCreate, in, "Nothing starts until you approve it", func(t protocol.Task) { OpenPlan(host, t.ID, t.Number) })
		},
	})
}
