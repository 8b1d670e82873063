package taskview

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Answer lets the person answer a question, with one of its options or in their own words.
func Answer(host screen.Host, d protocol.Decision) {
	title := "Answer " + d.AskedBy.Name
	intro := func(p *look.Page) { render.Question(p, host.Session(), d) }
	send := func(answer string) data.Job {
		return data.Write(protocol.DecisionsAnswer, protocol.Answer{ID: d.ID, Answer: answer}, "Answered "+d.AskedBy.Name)
	}
	writeOwn := func() {
		answer := widget.AreaField("", "", "Your answer")
		host.Open(&widget.Form{
			Title:  title,
			Verb:   "answer",
			Intro:  intro,
			Fields: []*widget.Field{answer},
			Submit: func() data.Job { return send(answer.Text()) },
			Draft:  "answer " + string(d.ID),
			Beside: true,
		})
	}
	if len(d.Options) == 0 {
		writeOwn()
		return
	}
	var choices []widget.Choice
	for _, option := range d.Options {
		choices = append(choices, widget.Choice{
			Label: look.VoiceOf(d.Untrusted, false).Whole(option),
			Run:   func() { host.Run(send(option)) },
		})
	}
	choices = append(choices, widget.Choice{Label: look.Accent.Text("Write another answer…"), Run: writeOwn})
	host.Open(&widget.Menu{Title: title, Intro: intro, Choices: choices, Beside: true})
}
