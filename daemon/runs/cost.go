package runs

import (
	"cmp"
	"slices"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Costs adds up what runs used in a period.
func Costs(r *store.Reader, in protocol.CostQuery) (protocol.Costs, error) {
	project, err := work.ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return protocol.Costs{}, err
	}
	until := cmp.Or(in.Until, r.Now+1)
	since := cmp.Or(in.Since, r.Today().Plus(1-protocol.DefaultCostDays).Start())
	sums, err := r.Spending(store.SpendingQuery{Since: since, Until: until, Project: project, By: in.By})
	if err != nil {
		return protocol.Costs{}, err
	}
	costs := protocol.Costs{Since: since, Total: store.Total(sums).Wire()}
	if in.By == "" {
		return costs, nil
	}
	if in.By != protocol.PerDay {
		slices.SortStableFunc(sums, dearestFirst)
	}
	for _, sum := range sums[:min(len(sums), protocol.MaxPage)] {
		row, err := costRow(r, in.By, sum)
		if err != nil {
			return protocol.Costs{}, err
		}
		costs.Rows = append(costs.Rows, row)
	}
	return costs, nil
}

func dearestFirst(a, b store.Spending) int {
	return cmp.Or(cmp.Compare(b.Microdollars, a.Microdollars), cmp.Compare(b.Tokens(), a.Tokens()))
}

func costRow(r *store.Reader, by protocol.CostGroup, sum store.Spending) (protocol.CostRow, error) {
	row := protocol.CostRow{Spent: sum.Wire()}
	switch by {
	case protocol.PerDay:
		row.Name = sum.Date
	case protocol.PerAgent:
		row.Name = r.Actor(sum.Agent).Name
	case protocol.PerProject:
		row.Name = projectName(r, sum.Project)
	case protocol.PerTask, protocol.PerPlan:
		t, err := r.Task(sum.Task)
		if err != nil {
			return row, err
		}
		row.TaskID, row.TaskNumber, row.Name = r.TaskID(sum.Task), sum.Task, "(deleted)"
		if t != nil && !t.Deleted {
			row.Name, row.Untrusted = t.Content, t.Untrusted()
		}
	}
	return row, nil
}

func projectName(r *store.Reader, id protocol.ID) string {
	if id == "" {
		return ""
	}
	project := r.FindProject(id)
	if project == nil {
		return "(deleted)"
	}
	return project.Name
}

func taskCost(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.TaskCost, error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return protocol.TaskCost{}, err
	}
	runs, err := r.Runs(t.Number)
	if err != nil {
		return protocol.TaskCost{}, err
	}
	var own store.Spent
	for _, run := range runs {
		own = own.Plus(run.Spent())
	}
	whole, err := r.SpentUnder(t.Number)
	if err != nil {
		return protocol.TaskCost{}, err
	}
	cost := protocol.TaskCost{Own: own.Wire(), WithDescendants: whole.Wire()}
	budget, err := r.Budget(t.Number, "")
	if err != nil || budget == nil {
		return cost, err
	}
	shown, err := viewBudget(r, *budget)
	cost.Budget = &shown
	return cost, err
}
