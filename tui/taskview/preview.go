package taskview

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
)

// A longer title is shown whole further down, so that it cannot push the evidence out of sight.
const maxHeadline = 160

// Preview shows what a row knows of its task at once, and the rest when [data.TaskCache] has it. It returns the title.
func Preview(p *look.Page, s *data.Session, row protocol.Task) look.Line {
	if details := s.Task.Get(row.ID); details != nil {
		DrawDetails(p, s, details)
	} else {
		drawHead(p, s, &row)
		p.Failure(s.Task.Details.Err)
	}
	if row.Conversation {
		return look.Title.Textf("Conversation #%d", row.Number)
	}
	return look.Title.Textf("Task #%d", row.Number)
}

func drawHead(p *look.Page, s *data.Session, t *protocol.Task) {
	p.Headline(t.Untrusted(), protocol.Shorten(t.Content, maxHeadline))
	p.Add(look.Dotted(
		render.Stage(s, t),
		render.Priority(t.Priority),
		look.Plain.Text(string(t.ProjectName)),
		look.Muted.Text(strings.Join(t.Labels, ", ")),
		look.Warn.Text("due "+string(t.DueDate)).If(t.DueDate != ""),
		look.Muted.Text("needs review").If(t.Review && !t.Completed && t.Status != protocol.InReview),
	))
}

// DrawDetails adds all that is known about a task.
func DrawDetails(p *look.Page, s *data.Session, task *data.TaskDetails) {
	v := preview{page: p, session: s, task: task, voice: render.TaskVoice(&task.Task)}
	drawHead(p, s, &task.Task)
	p.Gap()
	v.drawState()
	v.drawLease()
	v.drawSteering()
	v.drawChange()
	asking := task.PendingDecisions > 0 // an answer rests on the facts more than on the output
	if !asking {
		v.drawOutput()
	}
	v.drawEvidence()
	v.drawTexts()
	v.drawFacts()
	if asking {
		v.drawOutput()
	}
	v.drawDiffs()
	v.drawRuns()
	v.drawRelatives()
	v.drawQuestions()
	v.drawComments()
	v.drawLinks()
	v.drawOverwritten()
	v.drawTimeline()
	p.Failure(task.PartErr)
}

// preview draws the parts of one task. Each part is left out if it is empty.
type preview struct {
	page    *look.Page
	session *data.Session
	task    *data.TaskDetails
	voice   look.Voice
}

func (v preview) drawState() {
	p, s, t := v.page, v.session, v.task
	if isHeld(&t.Task) {
		p.Field("Held by", look.Dotted(
			render.Name(s, t.ClaimedBy),
			look.Muted.Text("for ")+render.Age(s, t.ClaimedAt),
			look.Muted.Text("active ")+render.Ago(s, t.LastActivityAt),
		))
		barWidth := min(24, max(p.Width-24, 4))
		p.Field("Lease", render.Countdown(s, &t.Task, barWidth))
	}
	if t.CompletedAt != 0 {
		p.Field("Finished by", look.Dotted(render.Name(s, t.CompletedBy), render.Ago(s, t.CompletedAt)))
	}
	if t.AcceptedBy != "" {
		p.Field("Accepted by", look.Person(t.AcceptedBy))
	}
	if !data.IsFinished(&t.Task) {
		p.Field("Not ready", look.Warn.Text(string(t.NotReady)))
	}
	if t.Failures > 0 {
		p.Field("Failures", look.Bad.Textf("%d of %d", t.Failures, protocol.FailuresToPark))
	}
	if t.AssignedTo != cmp.Or(t.CompletedBy, t.ClaimedBy) {
		p.Field("Assigned to", render.Name(s, t.AssignedTo))
	}
	p.Field("Made by", look.Dotted(origin(t.Origin), render.Ago(s, t.CreatedAt)))
}

func origin(o protocol.TaskOrigin) look.Line {
	switch {
	case o.Cause != nil:
		return look.Plain.Textf("rule %s", o.RuleName) + look.Muted.Textf(" on %s of #%d", o.Event, o.EventTaskNumber)
	case o.Recurrence != "":
		return look.Plain.Text("a recurrence")
	case o.SourceID != "" && o.CreatedBy.Kind == protocol.ByDaemon:
		return look.Plain.Textf("ingress source %s", o.SourceName)
	}
	return render.Actor(o.CreatedBy)
}

func (v preview) drawLease() {
	p, t := v.page, v.task
	if !isHeld(&t.Task) {
		return
	}
	if t.PendingDecisions == 0 {
		p.Field("Says", v.voice.Whole(string(t.SessionDetail)))
	}
	if t.Workflow.Workflow != "" {
		progress := look.Plain.Text(string(t.Workflow.Workflow))
		for _, checkpoint := range t.Workflow.Checkpoints {
			progress += "  " + look.Accent.Text("● ") + look.Muted.Text(checkpoint.Step)
		}
		p.Field("Workflow", progress)
	}
	var patterns []look.Line
	for _, reservation := range t.Reservations {
		patterns = append(patterns, look.VoiceOf(reservation.Untrusted, false).Whole(reservation.Pattern))
	}
	p.Field("Reserved", look.Join("  ", patterns...))
}

func (v preview) drawOutput() {
	output := v.session.Task.Output.Value
	if !isHeld(&v.task.Task) || len(output.Lines) == 0 || output.Generation != v.task.ClaimGeneration {
		return
	}
	v.page.Heading("Live output", render.Ago(v.session, output.At))
	v.page.Verbatim(v.voice, strings.Join(output.Lines, "\n"))
}

func (v preview) drawEvidence() {
	p, t := v.page, v.task
	evidence := v.ownEvidence()
	if len(evidence) == 0 && (t.Status != protocol.InReview || t.HasDiff()) {
		return
	}
	p.Heading("Evidence", "")
	if len(evidence) == 0 {
		p.Add(look.Warn.Text("None. The agent only says that it is done."))
	}
	render.Evidence(p, v.voice, evidence)
}

func (v preview) drawTexts() {
	p, t := v.page, v.task
	if protocol.Shorten(t.Content, maxHeadline) != t.Content {
		p.Heading("Whole title", "")
		p.Quote(v.voice, "", t.Content)
	}
	if t.Description != "" {
		p.Heading("Description", "")
		p.Quote(v.voice, "", string(t.Description))
	}
	if t.HandoffNote == "" || t.Completed {
		return
	}
	p.Heading("Handoff note", "")
	if t.HandoffByOperator != "" {
		p.Quote(look.Human, look.Person(t.HandoffByOperator), string(t.HandoffNote))
	} else {
		p.Quote(v.voice, render.Name(v.session, t.HandoffBy), string(t.HandoffNote))
	}
}

func (v preview) drawFacts() {
	facts := slices.DeleteFunc(slices.Clone(v.task.Facts), render.IsAnswer) // answers are shown with their questions
	if len(facts) > 0 {
		v.page.Heading("Facts", "")
	}
	for _, fact := range facts {
		render.Fact(v.page, v.session, fact)
	}
}

func (v preview) drawDiffs() {
	p := v.page
	if !v.task.ShowsEvidenceDiffs() {
		return // the cache may still hold another task's
	}
	for _, diff := range v.session.Task.Diffs.Value {
		ref := look.Muted.Text(protocol.Shorten(diff.Evidence.Ref, 13))
		p.Heading("Diff", look.Join(" ", ref, look.OutsideBadge().If(v.task.Untrusted())))
		p.Behind(v.voice, func(inner *look.Page) { inner.Diff(diff.Patch) })
		p.Failure(diff.Err)
		if diff.Truncated {
			p.Add(look.Warn.Text("The diff is cut here. Read the rest in the repository."))
		}
	}
}

func (v preview) drawRelatives() {
	var children []protocol.TaskSummary
	for _, child := range v.task.Children {
		children = append(children, render.Summarize(child))
	}
	render.Summaries(v.page, "Waits for", v.task.Requires)
	render.Summaries(v.page, "Delegated", children)
	render.Summaries(v.page, "Needed by", v.task.Dependents)
}

func (v preview) drawQuestions() {
	p := v.page
	if len(v.task.Decisions) > 0 {
		p.Heading("Questions", "")
	}
	for _, d := range v.task.Decisions {
		render.Question(p, v.session, d)
		if d.Status == protocol.Answered {
			answered := look.Person(string(d.AnsweredBy)) + look.Muted.Text(" answered")
			p.Quote(look.Human, look.Dotted(answered, render.Ago(v.session, d.AnsweredAt), render.Hearing(d.Heard)), string(d.Answer))
		}
		p.Gap()
	}
}

func (v preview) drawComments() {
	p := v.page
	isAnswer := func(c protocol.Comment) bool { return c.Kind == protocol.AnswerGiven }
	comments := slices.DeleteFunc(slices.Clone(v.task.Comments), isAnswer)
	if len(comments) == 0 {
		return
	}
	earlier := max(0, len(comments)-data.PreviewLimit)
	p.Heading("Comments", look.Muted.Textf("after %d earlier", earlier).If(earlier > 0))
	for _, c := range comments[earlier:] {
		author := render.Actor(c.By)
		switch c.Kind {
		case protocol.AcceptanceNote:
			author += look.Muted.Text(" accepted")
		case protocol.RejectionNote:
			author += look.Muted.Text(" sent it back")
		}
		if c.Lines != nil {
			author += look.Muted.Text(", at ") + v.voice.Whole(c.Lines.Place())
		}
		voice := look.VoiceOf(c.Untrusted, c.By.Kind == protocol.ByOperator)
		p.Quote(voice, look.Dotted(author, render.Ago(v.session, c.CreatedAt), render.Hearing(c.Heard)), c.Content)
		p.Gap()
	}
}

func (v preview) drawLinks() {
	if len(v.task.Links) > 0 {
		v.page.Heading("Links", "")
	}
	for _, link := range v.task.Links {
		v.page.Field(link.Kind, look.Dotted(v.voice.Whole(link.Ref), look.Muted.Text(string(link.Repo)), look.Muted.Text(string(link.URL))))
	}
}

func (v preview) drawTimeline() {
	const maxActorWidth = 14
	events := v.task.Events
	if len(events) == 0 {
		return
	}
	v.page.Heading("Timeline", look.Muted.Text("Activity has the rest").If(len(events) >= data.TimelineLength))
	actorWidth := 0
	for _, e := range events {
		actorWidth = max(actorWidth, render.Actor(e.Actor).Width())
	}
	actorWidth = min(actorWidth, maxActorWidth)
	for _, e := range slices.Backward(events) {
		if !data.IsRead(&e) {
			v.page.Row(render.AgeColumn(v.session, e.At) + render.Actor(e.Actor).Fit(actorWidth) + "  " + render.Event(e))
		}
	}
}
