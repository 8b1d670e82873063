package tui

import (
	"cmp"
	"slices"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

// A preview shows this many of a task's comments or relatives.
const mostListed = 25

// A longer title is shown whole further down, so that it cannot push the evidence out of sight.
const longestHeadline = 160

// drawTask shows what the row knows at once, and the rest when it has come.
func (sh *shell) drawTask(p *look.Page, t *protocol.Task) look.Line {
	file := sh.dossier.task(t.ID)
	if file == nil {
		sh.drawHead(p, t)
		drawFailure(p, sh.dossier.file.err)
	} else {
		sh.drawHead(p, &file.Task)
		sh.drawFile(p, file)
	}
	return look.Title.Textf("%s #%d", pick(t.Conversation, "Conversation", "Task"), t.Number)
}

func drawFailure(p *look.Page, err error) {
	if err != nil {
		p.Gap()
		p.Text(look.Bad, "✗ "+err.Error())
	}
}

func (sh *shell) drawHead(p *look.Page, t *protocol.Task) {
	p.Headline(t.Untrusted(), protocol.Shorten(t.Content, longestHeadline))
	labels := each(t.Labels, func(label string) look.Line { return look.Muted.Text(label) })
	p.Add(look.Dotted(sh.standing(t), priorityMark(t.Priority), look.Plain.Text(string(t.ProjectName)), look.Join(look.Muted.Text(", "), labels...),
		pick(t.DueDate == "", "", look.Warn.Textf("due %s", t.DueDate)), pick(t.Review && !t.Completed && t.Status != protocol.InReview, look.Muted.Text("needs review"), "")))
}

func (sh *shell) drawFile(p *look.Page, f *taskFile) {
	p.Gap()
	sh.drawStanding(p, f)
	if f.Status == protocol.Claimed {
		sh.drawLease(p, f)
	}
	if f.PendingDecisions == 0 {
		sh.drawOutput(p, f)
	}
	drawEvidence(p, f)
	if protocol.Shorten(f.Content, longestHeadline) != f.Content {
		p.Heading("Whole title", "")
		p.Quote(look.VoiceOf(f.Untrusted(), false), "", f.Content)
	}
	if f.Description != "" {
		p.Heading("Description", "")
		p.Quote(look.VoiceOf(f.Untrusted(), false), "", string(f.Description))
	}
	if f.HandoffNote != "" && !f.Completed {
		p.Heading("Handoff note", "")
		byPerson := f.HandoffByOperator != ""
		p.Quote(look.VoiceOf(f.Untrusted(), byPerson), pick(byPerson, look.Person(f.HandoffByOperator), sh.named(f.HandoffBy)), string(f.HandoffNote))
	}
	if sh.drawFacts(p, f.facts); f.PendingDecisions > 0 { // an answer rests on the facts more than on the output
		sh.drawOutput(p, f)
	}
	if len(f.Evidence) > 0 {
		sh.drawPatches(p, f)
	}
	drawRelatives(p, "Waits for", f.Requires)
	drawRelatives(p, "Delegated", each(f.children, summaryOf))
	drawRelatives(p, "Needed by", f.Dependents)
	sh.drawMessages(p, f)
	drawLinks(p, f)
	sh.drawTimeline(p, f.events)
	drawFailure(p, f.trouble)
}

func (sh *shell) drawStanding(p *look.Page, f *taskFile) {
	if f.Status == protocol.Claimed {
		p.Field("Held by", look.Dotted(sh.named(f.ClaimedBy), look.Muted.Text("for ")+sh.age(f.ClaimedAt), look.Muted.Text("active ")+sh.ago(f.LastActivityAt)))
		p.Field("Lease", sh.countdown(&f.Task, min(24, max(p.Width-24, 4))))
	}
	if f.CompletedAt != 0 {
		p.Field("Finished by", look.Dotted(sh.named(f.CompletedBy), sh.ago(f.CompletedAt)))
	}
	p.Field("Accepted by", pick(f.AcceptedBy == "", "", look.Person(f.AcceptedBy)))
	p.Field("Not ready", pick(finished(&f.Task), "", look.Warn.Text(string(f.NotReady))))
	p.Field("Failures", pick(f.Failures == 0, "", look.Bad.Textf("%d of %d", f.Failures, protocol.FailuresToPark)))
	p.Field("Assigned to", pick(f.AssignedTo == cmp.Or(f.CompletedBy, f.ClaimedBy), "", sh.named(f.AssignedTo)))
	p.Field("Made by", look.Dotted(origin(f.origin), sh.ago(f.CreatedAt)))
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
	return actor(o.CreatedBy)
}

func (sh *shell) drawLease(p *look.Page, f *taskFile) {
	voice := look.VoiceOf(f.Untrusted(), false)
	if f.PendingDecisions == 0 {
		p.Field("Says", voice.Whole(string(f.SessionDetail)))
	}
	if f.workflow.Workflow != "" {
		steps := each(f.workflow.Checkpoints, func(c protocol.Checkpoint) look.Line { return look.Good.Text("✓ ") + look.Muted.Text(c.Step) })
		p.Field("Workflow", look.Join("  ", append([]look.Line{look.Plain.Text(string(f.workflow.Workflow))}, steps...)...))
	}
	p.Field("Reserved", look.Join("  ", each(f.reservations, func(r protocol.Reservation) look.Line {
		return look.VoiceOf(r.Untrusted, false).Whole(r.Pattern)
	})...))
}

func (sh *shell) drawOutput(p *look.Page, f *taskFile) {
	if output := sh.dossier.output.value; held(&f.Task) && len(output.Lines) > 0 && output.Generation == f.ClaimGeneration {
		p.Heading("Live output", sh.ago(output.At))
		p.Verbatim(look.VoiceOf(f.Untrusted(), false), strings.Join(output.Lines, "\n"))
	}
}

func drawEvidence(p *look.Page, f *taskFile) {
	if f.Status != protocol.InReview && len(f.Evidence) == 0 {
		return
	}
	p.Heading("Evidence", "")
	if len(f.Evidence) == 0 {
		p.Add(look.Warn.Text("None. The agent only says that it is done."))
	}
	voice := look.VoiceOf(f.Untrusted(), false)
	for _, item := range f.Evidence {
		p.Add(look.Strong.Text(strings.ReplaceAll(string(item.Kind), "_", " ")) + "  " + checkMark(item.Check))
		if item.Reason != "" {
			p.Add(look.Muted.Text(item.Reason))
		}
		p.Verbatim(voice, item.Ref+pick(strings.Contains(item.Ref, "\n"), "\n", "  ")+string(item.Summary))
	}
}

func (sh *shell) drawPatches(p *look.Page, f *taskFile) {
	for _, patch := range sh.dossier.diffs.value {
		p.Heading("Diff", look.Join(" ", look.Muted.Text(protocol.Shorten(patch.of.Ref, 13)), pick(f.Untrusted(), look.OutsideBadge(), "")))
		p.Behind(look.VoiceOf(f.Untrusted(), false), func(inner *look.Page) { inner.Diff(patch.Patch) })
		if drawFailure(p, patch.err); patch.Truncated {
			p.Add(look.Warn.Text("The diff is cut here. Read the rest in the repository."))
		}
	}
}

func drawRelatives(p *look.Page, title string, tasks []protocol.TaskSummary) {
	if len(tasks) == 0 {
		return
	}
	p.Heading(title, "")
	for _, t := range tasks[:min(len(tasks), mostListed)] {
		p.Row(summaryLine(t))
	}
	if len(tasks) > mostListed {
		p.Add(look.Muted.Textf("and %d more", len(tasks)-mostListed))
	}
}

// drawMessages shows questions with their answers, then comments.
func (sh *shell) drawMessages(p *look.Page, f *taskFile) {
	if len(f.Decisions) > 0 {
		p.Heading("Questions", "")
	}
	for _, d := range f.Decisions {
		sh.drawQuestion(p, d)
		if d.Status == protocol.Answered {
			p.Quote(look.Human, look.Dotted(look.Person(string(d.AnsweredBy))+look.Muted.Text(" answered"), sh.ago(d.AnsweredAt)), string(d.Answer))
		}
		p.Gap()
	}
	comments := slices.DeleteFunc(slices.Clone(f.Comments), func(c protocol.Comment) bool { return c.Kind == protocol.AnswerGiven })
	earlier := max(0, len(comments)-mostListed)
	if len(comments) > 0 {
		p.Heading("Comments", pick(earlier == 0, "", look.Muted.Textf("after %d earlier", earlier)))
	}
	for _, c := range comments[earlier:] {
		did := map[protocol.CommentKind]string{protocol.AcceptanceNote: " accepted", protocol.RejectionNote: " sent it back"}[c.Kind]
		p.Quote(look.VoiceOf(c.Untrusted, c.By.Kind == protocol.ByOperator), look.Dotted(actor(c.By)+look.Muted.Text(did), sh.ago(c.CreatedAt)), c.Content)
		p.Gap()
	}
}

func (sh *shell) drawQuestion(p *look.Page, d protocol.Decision) {
	status := map[protocol.DecisionStatus]look.Line{protocol.Pending: look.Warn.Text("open"), protocol.Withdrawn: look.Muted.Text("withdrawn")}[d.Status]
	p.Quote(look.VoiceOf(d.Untrusted, false), look.Dotted(actor(d.AskedBy)+look.Muted.Text(" asked"), sh.ago(d.CreatedAt), status), d.Question)
}

func drawLinks(p *look.Page, f *taskFile) {
	if len(f.links) > 0 {
		p.Heading("Links", "")
	}
	for _, link := range f.links {
		p.Field(link.Kind, look.Dotted(look.VoiceOf(f.Untrusted(), false).Whole(link.Ref), look.Muted.Text(string(link.Repo)), look.Muted.Text(string(link.URL))))
	}
}

func (sh *shell) drawTimeline(p *look.Page, events []protocol.Event) {
	if len(events) > 0 {
		p.Heading("Timeline", pick(len(events) < timelineLength, "", look.Muted.Text("Activity has the rest")))
	}
	const widestActor = 14
	actors := 0
	for _, e := range events {
		actors = max(actors, min(actor(e.Actor).Width(), widestActor))
	}
	for _, e := range slices.Backward(events) {
		if !isRead(e.Type) {
			p.Row(sh.age(e.At).FitRight(4) + "  " + actor(e.Actor).Fit(actors) + "  " + look.Join(" ", happening(e.Type), particulars(e)))
		}
	}
}
