package review

import (
	"strings"

	"delta/protocol"
	"delta/tui/diff"
	"delta/tui/logview"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/widget"
)

func (v *view) voice() look.Voice { return look.VoiceOf(v.task != nil && v.task.Untrusted(), false) }

// drawHead keeps what Delta saw apart from what the agent says. It leaves most of a small screen to the code.
func (v *view) drawHead() []look.Line {
	if v.task == nil {
		return []look.Line{look.Title.Text(" Review")}
	}
	run := v.run()
	page := look.Page{Width: v.width - 1}
	field := func(label string, value look.Line) {
		if value != "" {
			page.Row(look.Muted.Text(" "+label).Fit(12) + value)
		}
	}
	title := look.Title.Textf(" Review #%d", v.task.Number).Fit(max(12, 10+len(look.Comma(int(v.task.Number))))) + render.Title(&v.task.Task)
	who := look.Dotted(render.Name(v.session, v.task.CompletedBy), look.Muted.Textf("run %d", run.Number).If(run.Number > 0), look.Muted.Text(run.Words()))
	page.Row(look.Spread(title, "  "+who.Cut(page.Width/2), page.Width))
	field("Delta saw", v.findings())
	if v.change != nil {
		field("Change", look.Dotted(look.Plain.Text(v.change.Size()), render.Branch(v.change)))
	}
	field("Now", v.standing())

	warnings := v.warnings()
	most := max(v.height/8, 1)
	for i, warning := range warnings[:min(len(warnings), most)] {
		if i == most-1 && len(warnings) > most {
			warning = look.Spread(warning, "  "+look.Hint("i", look.Count(len(warnings)-most, "more warning")), page.Width-12)
		}
		field("", warning)
	}

	says := look.Page{Width: page.Width - 12}
	says.Behind(v.voice(), func(inner *look.Page) {
		const enough = 2000
		inner.Add(v.voice().Bare(protocol.PrintableLine(protocol.Shorten(v.summary(), enough))))
	})
	most = min(max(v.height/11, 1), 4)
	for i, line := range says.Lines[:min(len(says.Lines), most)] {
		if i == most-1 && len(says.Lines) > most {
			line = look.Spread(line, " "+look.Hint("i", "more"), says.Width)
		}
		if i == 0 {
			field("Agent says", line.If(v.summary() != ""))
		} else {
			field("", line)
		}
	}
	return page.Lines
}

// run is the one that made the change, or the zero one.
func (v *view) run() protocol.Run {
	for _, run := range v.task.Runs {
		if v.change != nil && run.Number == v.change.Run {
			return run
		}
	}
	return protocol.Run{}
}

func (v *view) summary() string {
	if summary := v.run().Summary; summary != "" {
		return string(summary)
	}
	var summaries []string
	for _, item := range v.task.Evidence {
		if item.Summary != "" {
			summaries = append(summaries, string(item.Summary))
		}
	}
	return strings.Join(summaries, "\n")
}

func (v *view) check() *protocol.CheckResult {
	if v.change == nil {
		return nil
	}
	return v.change.Check
}

func (v *view) findings() look.Line {
	findings := render.Check(v.check())
	if v.check() != nil && !v.check().Passed {
		findings += " " + look.Hint("C", "its output")
	}
	for _, item := range v.task.Evidence {
		if item.Check == protocol.Contradicted || v.change == nil {
			findings = look.Dotted(findings, render.EvidenceFinding(item))
		}
	}
	if v.change != nil {
		findings = look.Dotted(findings, render.Forecast(v.change.Forecast))
	}
	return findings
}

// standing is empty for work that waits for a verdict.
func (v *view) standing() look.Line {
	switch {
	case v.outdated:
		return look.Notice.Text(" out of date ") + look.Warn.Text(" The task has moved on since you opened this. ") + look.Hint("r", "reloads")
	case v.change != nil && v.change.Landing != nil:
		return render.LandingWords(*v.change.Landing)
	case v.task.Status != protocol.InReview:
		return render.Stage(v.session, &v.task.Task)
	}
	return ""
}

func (v *view) warnings() []look.Line {
	var warnings []look.Line
	if v.whole != nil {
		for _, problem := range v.whole.problems {
			warnings = append(warnings, look.Bad.Text("! "+problem))
		}
		var concealing []string
		for _, f := range v.whole.files {
			if f.Conceals {
				concealing = append(concealing, diff.Show(f.Path).Text)
			}
		}
		if len(concealing) > 0 {
			warnings = append(warnings, look.Bad.Text("! adds hidden characters: "+strings.Join(concealing, ", ")))
		}
	}
	if v.change != nil {
		warnings = append(warnings, render.ChangeWarnings(v.change)...)
	}
	return warnings
}

func (v *view) openDetails() {
	v.host.Open(&widget.Notice{Title: "About this change", Body: v.drawDetails, Wide: true})
}

// drawDetails is all that the head has no room for.
func (v *view) drawDetails(p *look.Page) {
	voice := v.voice()
	p.Headline(v.task.Untrusted(), v.task.Content)
	p.Heading("What Delta saw", "")
	p.Add(v.findings())
	for _, warning := range v.warnings() {
		p.Add(warning)
	}
	if v.check() != nil {
		p.Field("The check", look.Code.Text(v.check().Command))
	}
	if v.change != nil {
		p.Field("Run", render.Run(v.session, v.run()))
		p.Field("Branch", render.Branch(v.change)+look.Muted.Textf(", from %.7s", v.change.Base))
		p.Field("Ignored", voice.Whole(strings.Join(v.change.Ignored, ", ")))
	}

	p.Heading("What the agent says", "")
	if summary := v.run().Summary; summary != "" {
		p.Quote(voice, "", string(summary))
		p.Gap()
	}
	if v.change != nil {
		for _, commit := range v.change.Commits {
			p.Item(look.Muted.Textf("%.7s ", commit.Hash), voice.Whole(commit.Subject))
		}
		p.Gap()
	}
	render.Evidence(p, voice, v.task.Evidence)
	if v.whole != nil && v.whole.messages != "" {
		p.Verbatim(voice, v.whole.messages)
	}

	if v.task.Description != "" {
		p.Heading("What was asked", "")
		p.Quote(voice, "", string(v.task.Description))
	}
	for _, comment := range v.task.Comments {
		if comment.Kind == protocol.RejectionNote && comment.Lines == nil {
			p.Gap()
			p.Quote(look.Human, render.Actor(comment.By)+look.Muted.Text(" sent it back ")+render.Ago(v.session, comment.CreatedAt), comment.Content)
		}
	}
}

func (v *view) openCheckLog() {
	check := v.check()
	logview.OpenText(v.host, look.Dotted(render.Check(check), look.Code.Text(check.Command)), v.voice(), check.Log)
}
