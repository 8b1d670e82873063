package review

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

func verdictOn(task protocol.ID, handIn data.HandIn, verdict protocol.Verdict) protocol.Review {
	return protocol.Review{ID: task, Verdict: verdict, CompletedAt: handIn.At, Head: handIn.Head}
}

// Accept is the key a in a list. It opens a diff that the person has not seen, instead of accepting it.
func Accept(host screen.Host, task *data.TaskDetails) {
	if IsUnread(host.Session(), task) {
		Open(host, task.ID)
		return
	}
	accept(host, task, nil, nil)
}

// IsUnread reports whether a hand-in has a diff that the person has not opened.
func IsUnread(s *data.Session, task *data.TaskDetails) bool {
	return task.HasDiff() && s.Review(task.ID).Opened != task.HandIn()
}

func (v *view) accept() {
	var doubts []string
	isSource := func(f *file) bool { return f.bulk == "" }
	if unviewed := v.unviewed(v.shown(), isSource); unviewed > 0 {
		doubts = append(doubts, fmt.Sprintf("You have not seen all of %s.", look.Count(unviewed, "file")))
	}
	for _, problem := range v.whole.problems {
		doubts = append(doubts, look.Capital(problem)+".")
	}
	accept(v.host, v.task, doubts, func() { v.host.Close(v) })
}

// doubtsAbout lists what speaks against accepting a hand-in.
func doubtsAbout(task *data.TaskDetails, drafts int) []string {
	var doubts []string
	if change := task.Change; change != nil && change.HandedIn {
		if change.Check != nil && !change.Check.Passed {
			doubts = append(doubts, "Its check failed.")
		}
		if change.TooLarge {
			doubts = append(doubts, "It is too large to show here.")
		}
		if len(change.Credentials) > 0 {
			doubts = append(doubts, "It holds a credential.")
		}
	}
	if drafts > 0 {
		doubts = append(doubts, fmt.Sprintf("Your %s will be dropped.", look.Count(drafts, "draft comment")))
	}
	return doubts
}

// accept asks first if there is any doubt. then may be nil.
func accept(host screen.Host, task *data.TaskDetails, doubts []string, then func()) {
	progress := host.Session().Review(task.ID)
	doubts = slices.Concat(doubtsAbout(task, len(progress.Drafts)), doubts)
	verdict := verdictOn(task.ID, task.HandIn(), protocol.Accept)
	job := data.WriteThen(protocol.TasksReview, verdict, fmt.Sprintf("Accepted #%d", task.Number), func(protocol.Task) {
		progress.Drafts = nil
		if then != nil {
			then()
		}
	})
	if len(doubts) == 0 {
		host.Run(job)
		return
	}
	title := render.Title(&task.Task)
	body := func(p *look.Page) {
		p.Row(title)
		p.Gap()
		for _, doubt := range doubts {
			p.Item(look.Warn.Text("! "), look.Warn.Text(doubt))
		}
	}
	host.Open(&widget.Confirm{Title: fmt.Sprintf("Accept #%d all the same", task.Number), Body: body, Job: job})
}

// AcceptAll is the job that accepts several hand-ins. It accepts none unless each would need no question by itself.
func AcceptAll(s *data.Session, tasks []protocol.Task, success string) data.Job {
	progress := map[protocol.ID]data.Review{}
	for _, t := range tasks {
		progress[t.ID] = *s.Review(t.ID)
	}
	run := func(ctx context.Context, daemon protocol.Invoker) error {
		var verdicts []protocol.Review
		for _, t := range tasks {
			task, err := data.ReadTaskDetails(ctx, daemon, t.ID)
			if err != nil {
				return err
			}
			if task.HasDiff() && progress[t.ID].Opened != task.HandIn() {
				return fmt.Errorf("nothing was accepted: you have not opened the diff of #%d", t.Number)
			}
			if doubts := doubtsAbout(&task, len(progress[t.ID].Drafts)); len(doubts) > 0 {
				return fmt.Errorf("nothing was accepted: #%d needs a verdict of its own. %s", t.Number, doubts[0])
			}
			verdicts = append(verdicts, verdictOn(t.ID, data.HandIn{At: t.CompletedAt, Head: task.HandIn().Head}, protocol.Accept))
		}
		asIs := func(verdict protocol.Review) protocol.Review { return verdict }
		return data.WriteEach(protocol.TasksReview, verdicts, asIs, "").Run(ctx, daemon)
	}
	return data.Job{Run: run, Success: success}
}

// SendBack asks for a note, and sends it with the task's draft comments. They stay drafts until the daemon has them.
// then may be nil.
func SendBack(host screen.Host, task protocol.Task, handIn data.HandIn, then func()) {
	progress := host.Session().Review(task.ID)
	hint := "What is missing? The next holder reads this first."
	if len(progress.Drafts) > 0 {
		hint = "Anything more? The comments are enough."
	}
	note := widget.AreaField("", "", hint)
	intro := func(p *look.Page) {
		p.Row(render.Number(task.Number) + " " + render.Title(&task))
		p.Gap()
		for _, draft := range progress.Drafts {
			p.Row(pathLine(look.Muted, draft.Place()) + "  " + look.Human.Cell(draft.Text))
		}
	}
	send := func() data.Job {
		verdict := verdictOn(task.ID, handIn, protocol.Reject)
		verdict.Note = note.Text()
		verdict.Comments = slices.Clone(progress.Drafts)
		return data.WriteThen(protocol.TasksReview, verdict, fmt.Sprintf("Sent back #%d", task.Number), func(protocol.Task) {
			progress.Drafts = nil
			if then != nil {
				then()
			}
		})
	}
	host.Open(&widget.Form{
		Title:  fmt.Sprintf("Send back · #%d", task.Number),
		Verb:   "send back",
		Intro:  intro,
		Fields: []*widget.Field{note},
		Submit: send,
		Draft:  "send back" + string(task.ID),
		Beside: true,
	})
}

func (v *view) sendBack() {
	SendBack(v.host, v.task.Task, v.handIn, func() { v.host.Close(v) })
}
