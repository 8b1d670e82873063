package taskview

import (
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// SettleDispute lets the person keep, replace or retract a disputed fact.
func SettleDispute(host screen.Host, task protocol.ID, fact protocol.Fact) {
	intro := func(p *look.Page) { render.Fact(p, host.Session(), fact) }
	settle := func(verdict protocol.FactVerdict, value jsontext.Value) data.Job {
		settlement := protocol.Settlement{ID: task, Key: fact.Key, Version: fact.Version, Verdict: verdict, Value: value}
		return data.Write(protocol.ContextSettle, settlement, "Settled the dispute")
	}
	stateValue := func() {
		value := widget.AreaField("", fact.Text(), "")
		host.Open(&widget.Form{
			Title:  "State the value",
			Verb:   "state",
			Intro:  intro,
			Fields: []*widget.Field{value},
			Submit: func() data.Job { return settle(protocol.StateFact, FactValue(value.Text())) },
			Draft:  "settle " + string(fact.ID),
			Beside: true,
		})
	}
	choices := []widget.Choice{
		{Label: look.Plain.Text("Keep it, with the source that it has"), Run: func() { host.Run(settle(protocol.KeepFact, nil)) }},
		{Label: look.Plain.Text("State the right value yourself…"), Run: stateValue},
		{Label: look.Plain.Text("Retract it"), Run: func() { host.Run(settle(protocol.RetractFact, nil)) }},
	}
	host.Open(&widget.Menu{Title: "Settle the dispute", Intro: intro, Choices: choices, Beside: true})
}

// FactValue takes what was typed as JSON where it is that, and else as a string.
func FactValue(typed string) jsontext.Value {
	if value := jsontext.Value(typed); value.IsValid() {
		return value
	}
	quoted, _ := jsontext.AppendQuote(nil, typed) // typed text is UTF-8
	return quoted
}
