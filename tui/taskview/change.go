package taskview

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/logview"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/review"
	"delta/tui/screen"
	"delta/tui/widget"
)

// ChangeActions are the keys for a task's code and runs.
func ChangeActions(host screen.Host, t protocol.Task) []widget.Action {
	details := host.Session().Task.Get(t.ID)
	hasRun := details != nil && len(details.Runs) > 0
	hasCode := details != nil && (details.HasDiff() || details.Change != nil && !details.Change.Empty())
	log := widget.RowKey("l", "log", func() { logview.Open(host, t.ID, 0) }).If(exists(&t))
	log.Secondary = !hasRun
	return []widget.Action{
		widget.RowKey("V", "diff", func() { review.Open(host, t.ID) }).If(hasCode),
		log,
		widget.RowWriteKey("Z", "revert", func() { revert(host, t) }).If(t.Landing == protocol.Landed),
		widget.RowWriteKey("!", "shell in its workspace", func() { review.OpenShell(host, details) }).If(hasRun).Unlisted(),
	}
}

func revert(host screen.Host, t protocol.Task) {
	host.Run(data.WriteThen(protocol.TasksRevert, protocol.ByID{ID: t.ID}, "", func(undoing protocol.Task) {
		host.ShowSuccess(fmt.Sprintf("Added #%d to revert %s; it will come for review", undoing.Number, name(t)))
	}))
}

// acceptAction needs the details of the very hand-in that the row shows, as they say whether it has a diff.
func acceptAction(host screen.Host, selection Selection) widget.Action {
	s, t := host.Session(), selection.Current
	tasks := keep(selection.Targets, data.IsAcceptable)
	details := s.Task.Get(t.ID)
	action := widget.RowWriteKey("a", "accept", func() { review.Accept(host, details) })
	switch {
	case selection.Marked:
		action.Run = func() { confirmAccept(host, tasks) }
	case details == nil || details.CompletedAt != t.CompletedAt:
		action.Disabled = true
	case review.IsUnread(s, details):
		action.Label = "review"
	}
	return action.Bulk().Deliberate().If(len(tasks) > 0)
}

func confirmAccept(host screen.Host, tasks []protocol.Task) {
	host.Open(&widget.Confirm{
		Title: "Accept " + name(tasks...),
		Body:  describe("Tasks that wait on accepted work become ready.", tasks...),
		Job:   review.AcceptAll(host.Session(), tasks, "Accepted "+name(tasks...)),
	})
}

func sendBack(host screen.Host, t protocol.Task) {
	review.SendBack(host, t, data.HandIn{At: t.CompletedAt}, nil)
}

func (v preview) drawChange() {
	change := v.task.Change
	if change == nil {
		return
	}
	render.Change(v.page, change)
	for _, run := range v.task.Runs {
		if run.Number == change.Run && run.Summary != "" {
			const longest = 1200
			v.page.Heading("The agent says", "")
			v.page.Quote(v.voice, "", protocol.Shorten(string(run.Summary), longest))
		}
	}
}

func (v preview) drawRuns() {
	runs := v.task.Runs
	if len(runs) == 0 {
		return
	}
	var total protocol.RunUsage
	for _, run := range runs {
		total = total.Plus(run.RunUsage)
	}
	v.page.Heading("Runs", look.Muted.Text(total.Words()).If(len(runs) > 1))
	for _, run := range slices.Backward(runs[max(len(runs)-data.PreviewLimit, 0):]) {
		v.page.Item(look.Muted.Textf("%2d ", run.Number), look.Dotted(render.Run(v.session, run), v.voice.Cell(string(run.Detail))))
	}
}

// drawOverwritten shows what edits replaced, so that nobody can quietly rewrite what was asked.
func (v preview) drawOverwritten() {
	headed := false
	for _, event := range slices.Backward(v.task.Events) {
		if event.Type != protocol.TaskUpdated && event.Type != protocol.IngressTextReplaced {
			continue
		}
		var change protocol.TaskChange
		if json.Unmarshal(event.Data, &change) != nil || change.Previous == nil {
			continue
		}
		old := change.Previous
		for _, part := range []struct{ name, text string }{
			{"title", old.Content}, {"description", old.Description}, {"labels", strings.Join(old.Labels, ", ")}, {"due date", old.DueDate},
		} {
			if part.text == "" {
				continue
			}
			if !headed {
				v.page.Heading("Overwritten text", "")
				headed = true
			}
			byline := look.Dotted(render.Actor(event.Actor)+look.Muted.Text(" replaced the "+part.name), render.Ago(v.session, event.At))
			v.page.Value(v.voice, byline, part.text)
		}
	}
}

// ownEvidence leaves out what a runner cites of itself, as the change and the summary are shown above.
func (v preview) ownEvidence() []protocol.Evidence {
	head := v.task.HandIn().Head
	if head == "" || len(v.task.Runs) == 0 {
		return v.task.Evidence
	}
	summary := strings.TrimSpace(string(v.task.Runs[len(v.task.Runs)-1].Summary))
	return slices.DeleteFunc(slices.Clone(v.task.Evidence), func(item protocol.Evidence) bool {
		return item.Check != protocol.Contradicted && (item.Ref == head || item.Ref == summary && item.Summary == "")
	})
}
