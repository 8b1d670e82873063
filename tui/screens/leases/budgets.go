package leases

import (
	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/taskview"
	"delta/tui/widget"
)

type budgets struct {
	*widget.List[protocol.Budget]
	host screen.Host
}

func newBudgets(host screen.Host) *budgets {
	list := widget.NewList(widget.ListConfig[protocol.Budget]{
		Name:    "Budgets",
		Columns: []look.Column{{Title: "FOR"}, {Title: "USED", Width: 12, Right: true, Grows: true}},
		ID:      func(b protocol.Budget) string { return string(b.TaskID + "/" + b.ProjectID) },
		Cells:   func(b protocol.Budget) []look.Line { return []look.Line{render.BudgetSubject(b), render.BudgetUse(b)} },
		Copy:    protocol.Budget.Use,
	})
	return &budgets{List: list, host: host}
}

func (m *budgets) Load() {
	m.Watch(m.host.Session(), data.Read(protocol.BudgetsList, protocol.None{}), data.OnBudgets)
}

func (m *budgets) Preview(p *look.Page) look.Line {
	budget := m.Current()
	p.Add(render.BudgetSubject(budget))
	p.Gap()
	p.Field("Used", render.BudgetUse(budget))
	p.Field("In full", look.Plain.Text(budget.Spent.Words()))
	if budget.ReachedAt != 0 {
		p.Field("Reached", render.Ago(m.host.Session(), budget.ReachedAt))
	}
	p.Field("Set by", look.Person(budget.SetBy))
	return look.Title.Text("Budget")
}

func (m *budgets) Empty(p *look.Page) {
	p.Advice("No budget is set.", look.Hint("$", "on a task or a project sets one."))
}

func (m *budgets) Actions() []widget.Action {
	budget := m.Current()
	return []widget.Action{
		widget.RowWriteKey("$", "change", func() { manage.SetBudget(m.host, budget) }).Or("enter"),
		taskview.OpenAction(m.host, budget.TaskID, budget.TaskNumber),
	}
}
