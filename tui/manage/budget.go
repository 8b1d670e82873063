package manage

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

// SetBudget opens the form for a budget, which need not have a limit yet. For one that has been reached, it offers more.
func SetBudget(host screen.Host, budget protocol.Budget) {
	offered := ""
	if !budget.Limit.None() {
		offered = budget.Raised().Words()
	}
	field := widget.LineField("Limit", offered, "5, or 2M tokens, or none")
	intro := func(p *look.Page) {
		p.Row(render.BudgetSubject(budget))
		if budget.Limit.None() {
			p.Field("Used", look.Plain.Text(budget.Spent.Words()))
		} else {
			p.Field("Used", render.BudgetUse(budget))
		}
		p.Gap()
		p.Text(look.Muted, "Give dollars, or tokens where the harness reports no price. At the limit, work stops and is saved.")
	}
	submit := func() data.Job {
		limit, err := protocol.ParseLimit(field.Text())
		if err != nil {
			return data.Invalid(err)
		}
		set := protocol.NewBudget{TaskID: budget.TaskID, ProjectID: budget.ProjectID, Limit: limit}
		return data.Write(protocol.BudgetsSet, set, "The budget is now "+limit.Words())
	}
	host.Open(&widget.Form{Title: "Budget", Verb: "set", Intro: intro, Fields: []*widget.Field{field}, Submit: submit})
}
