package taskview

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// Answer lets the person answer a question: with one of its options, in their own words, or both.
func Answer(host screen.Host, d protocol.Decision) {
	if len(d.Options) == 0 {
		writeAnswer(host, d, "")
		return
	}
	send := func(option string) { host.Run(answerJob(d, option, "")) }
	qualify := func() {
		host.Open(optionMenu(host, d, "Add words to which option?", func(option string) { writeAnswer(host, d, option) }))
	}
	menu := optionMenu(host, d, "Answer "+d.AskedBy.Name, send)
	menu.Choices = append(menu.Choices,
		widget.Choice{Label: look.Accent.Text("Write another answer…"), Run: func() { writeAnswer(host, d, "") }},
		widget.Choice{Label: look.Accent.Text("Add words to an option…"), Run: qualify})
	host.Open(menu)
}

func optionMenu(host screen.Host, d protocol.Decision, title string, choose func(option string)) *widget.Menu {
	menu := &widget.Menu{Title: title, Intro: func(p *look.Page) { render.Question(p, host.Session(), d) }, Instant: true, Beside: true}
	for _, option := range d.Options {
		menu.Choices = append(menu.Choices, widget.Choice{
			Label: look.VoiceOf(d.Untrusted, false).Whole(option),
			Run:   func() { choose(option) },
		})
	}
	return menu
}

// writeAnswer takes the person's words, which go with the option if there is one.
func writeAnswer(host screen.Host, d protocol.Decision, option string) {
	words := widget.AreaField("", "", "Your answer")
	host.Open(&widget.Form{
		Title: "Answer " + d.AskedBy.Name,
		Verb:  "answer",
		Intro: func(p *look.Page) {
			render.Question(p, host.Session(), d)
			if option != "" {
				p.Add(look.Muted.Text("You chose ") + look.VoiceOf(d.Untrusted, false).Whole(option))
			}
		},
		Fields: []*widget.Field{words},
		Submit: func() data.Job { return answerJob(d, option, words.Value()) },
		Draft:  "answer " + string(d.ID),
		Beside: true,
	})
}

func answerJob(d protocol.Decision, option, words string) data.Job {
	return data.Write(protocol.DecisionsAnswer, protocol.Answer{ID: d.ID, Option: option, Answer: words}, "Answered "+d.AskedBy.Name)
}
