package taskview

import (
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Selection is the tasks that a list's actions apply to.
type Selection struct {
	Current protocol.Task
	Targets []protocol.Task // the marked tasks, or else the current one
	Marked  bool
}

// Actions is what can be done to the selected tasks.
func Actions(host screen.Host, selection Selection) []widget.Action {
	s := host.Session()
	t := selection.Current
	details := s.Task.Get(t.ID)
	loaded := details != nil
	question := -1
	if loaded {
		question = slices.IndexFunc(details.Decisions, func(d protocol.Decision) bool { return d.Status == protocol.Pending })
	}
	bulk := func(key, label string, applies func(*protocol.Task) bool, run func(screen.Host, []protocol.Task)) widget.Action {
		tasks := keep(selection.Targets, applies)
		return widget.RowWriteKey(key, label, func() { run(host, tasks) }).Bulk().If(len(tasks) > 0)
	}
	verdicts := []widget.Action{
		widget.RowWriteKey("A", "answer", func() { Answer(host, details.Decisions[question]) }).If(question >= 0),
		acceptAction(host, selection),
		widget.RowWriteKey("b", "send back", func() { sendBack(host, t) }).If(data.IsFinished(&t)),
	}
	others := []widget.Action{
		planAction(host, t),
		bulk("u", "let it go on", isParked, unpark),
		bulk("r", "release", isHeld, release),
		bulk("R", "reassign", isUnfinished, reassign).If(s.Directory.Agents.Loaded),
		widget.RowWriteKey("c", "comment", func() { comment(host, t) }),
		widget.RowWriteKey("e", "edit", func() { host.Open(editForm(s, details.TaskDetail)) }).If(loaded),
		widget.RowKey("f", "facts", func() { host.Push(host.Links().TaskFacts(t)) }),
		widget.RowWriteKey("E", "edit in $EDITOR", func() { FillInEditor(host, editForm(s, details.TaskDetail)) }).If(loaded).Unlisted(),
		widget.RowWriteKey("d", "delegate a part", func() { host.Open(delegateForm(host, t)) }).If(isUnfinished(&t)).Unlisted(),
		widget.RowWriteKey("v", "check evidence", func() { checkEvidence(host, t) }).If(len(t.Evidence) > 0).Unlisted(),
		widget.RowKey("m", "its memories", func() { host.Push(host.Links().TaskMemories(t)) }).Unlisted(),
		bulk("x", "mark as done", isUnfinished, complete).Unlisted(),
		bulk("U", "reopen", data.IsFinished, reopen).Unlisted(),
		bulk("D", "delete", exists, deleteTasks).Unlisted(),
	}
	return slices.Concat(verdicts, steeringActions(host, t, details), ChangeActions(host, t), others)
}

func keep(tasks []protocol.Task, wanted func(*protocol.Task) bool) []protocol.Task {
	var kept []protocol.Task
	for i := range tasks {
		if wanted(&tasks[i]) {
			kept = append(kept, tasks[i])
		}
	}
	return kept
}

func exists(t *protocol.Task) bool { return t.ID != "" }

func isParked(t *protocol.Task) bool { return t.Parked }

func isHeld(t *protocol.Task) bool { return t.Status == protocol.Claimed }

func isUnfinished(t *protocol.Task) bool {
	return t.Status != "" && !data.IsFinished(t) && !t.Conversation
}

// fence binds a write to the claim that the person saw, if they saw one.
func fence(t protocol.Task) protocol.Fence {
	if isHeld(&t) {
		return t.Fence()
	}
	return protocol.Fence{ID: t.ID}
}

// name names the tasks of an action in a few words.
func name(tasks ...protocol.Task) string {
	if len(tasks) == 1 {
		return fmt.Sprintf("#%d", tasks[0].Number)
	}
	return look.Count(len(tasks), "task")
}

// describe names each task of an action, above what will happen.
func describe(consequence string, tasks ...protocol.Task) widget.Content {
	return func(p *look.Page) {
		for i := range tasks {
			p.Row(render.Number(tasks[i].Number) + " " + render.Title(&tasks[i]))
		}
		p.Gap()
		p.Text(look.Muted, consequence)
	}
}

// askForNote opens a form for one text about a task.
func askForNote(host screen.Host, t protocol.Task, verb, hint string, send func(text string) data.Job) {
	note := widget.AreaField("", "", hint)
	host.Open(&widget.Form{
		Title:  look.Capital(verb) + " · " + name(t),
		Verb:   verb,
		Intro:  describe("", t),
		Fields: []*widget.Field{note},
		Submit: func() data.Job { return send(note.Text()) },
		Draft:  verb + string(t.ID),
		Beside: true,
	})
}

func comment(host screen.Host, t protocol.Task) {
	askForNote(host, t, "comment", "Agents see this as a person's words.", func(text string) data.Job {
		comment := protocol.NewComment{Fence: protocol.Fence{ID: t.ID}, Content: text}
		return data.Write(protocol.CommentsCreate, comment, "Commented on "+name(t))
	})
}

func checkEvidence(host screen.Host, t protocol.Task) {
	host.Run(data.Write(protocol.EvidenceCheck, protocol.ByID{ID: t.ID}, "Checking the evidence again"))
}

func unpark(host screen.Host, tasks []protocol.Task) {
	byID := func(t protocol.Task) protocol.ByID { return protocol.ByID{ID: t.ID} }
	host.Run(data.WriteEach(protocol.TasksUnpark, tasks, byID, "Returned "+name(tasks...)+" to the queue"))
}

func releaseJob(tasks []protocol.Task, success string) data.Job {
	release := func(t protocol.Task) protocol.Release { return protocol.Release{Fence: t.Fence()} }
	return data.WriteEach(protocol.TasksRelease, tasks, release, success)
}

func release(host screen.Host, tasks []protocol.Task) {
	host.Open(&widget.Confirm{
		Title: "Release " + name(tasks...),
		Body:  describe("The holder loses its lease, and the task goes back to the queue.", tasks...),
		Job:   releaseJob(tasks, "Released "+name(tasks...)),
	})
}

func reassign(host screen.Host, tasks []protocol.Task) {
	manage.ChooseAgent(host, "Assign "+name(tasks...)+" to", "anyone", func(agent protocol.ID, agentName string) {
		edit := func(t protocol.Task) protocol.TaskEdit {
			return protocol.TaskEdit{Fence: fence(t), AssignedTo: protocol.Set(agent)}
		}
		assign := data.WriteEach(protocol.TasksUpdate, tasks, edit, "Assigned "+name(tasks...)+" to "+agentName)
		heldByOthers := keep(tasks, func(t *protocol.Task) bool { return isHeld(t) && t.ClaimedBy != agent })
		if agent == "" || len(heldByOthers) == 0 {
			host.Run(assign)
			return
		}
		host.Open(&widget.Confirm{
			Title: "Give " + name(tasks...) + " to " + agentName,
			Body:  describe("The present holder loses its lease.", tasks...),
			Job:   data.Sequence(assign, releaseJob(heldByOthers, assign.Success)),
		})
	})
}

func complete(host screen.Host, tasks []protocol.Task) {
	completion := func(t protocol.Task) protocol.Completion { return protocol.Completion{Fence: fence(t)} }
	host.Open(&widget.Confirm{
		Title: "Mark " + name(tasks...) + " as done",
		Body:  describe("Any holder loses its lease, and tasks that wait on it become ready.", tasks...),
		Job:   data.WriteEach(protocol.TasksComplete, tasks, completion, "Marked "+name(tasks...)+" as done"),
	})
}

func reopen(host screen.Host, tasks []protocol.Task) {
	host.Open(&widget.Confirm{
		Title: "Reopen " + name(tasks...),
		Body:  describe("It goes back to the queue. Its evidence stays only in the history.", tasks...),
		Job:   data.WriteEach(protocol.TasksUncomplete, tasks, fence, "Reopened "+name(tasks...)),
	})
}

func deleteTasks(host screen.Host, tasks []protocol.Task) {
	host.Open(&widget.Confirm{
		Title: "Delete " + name(tasks...),
		Body:  describe("This cannot be undone. The history stays.", tasks...),
		Job:   data.WriteEach(protocol.TasksDelete, tasks, fence, "Deleted "+name(tasks...)),
	})
}
