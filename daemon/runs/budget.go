package runs

import (
	"fmt"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func viewBudget(r *store.Reader, b store.Budget) (protocol.Budget, error) {
	spent, err := r.SpentOf(b)
	if err != nil {
		return protocol.Budget{}, err
	}
	wire := protocol.Budget{ProjectID: b.Project, Name: projectName(r, b.Project), Limit: b.Limit(), Spent: spent.Wire(), SetBy: r.Actor(b.SetBy).Name}
	if r.Stops(b) {
		wire.ReachedAt = b.ReachedAt
	}
	if b.Task == 0 {
		return wire, nil
	}
	t, err := r.Task(b.Task)
	if err != nil {
		return wire, err
	}
	wire.TaskID, wire.TaskNumber, wire.Name, wire.Untrusted = r.TaskID(t.Number), t.Number, t.Content, t.Untrusted()
	return wire, nil
}

// viewBudgets leaves out those of projects that have been deleted.
func viewBudgets(r *store.Reader, budgets []store.Budget) ([]protocol.Budget, error) {
	var views []protocol.Budget
	for _, budget := range budgets {
		if budget.Task == 0 && r.FindProject(budget.Project) == nil {
			continue
		}
		shown, err := viewBudget(r, budget)
		if err != nil {
			return nil, err
		}
		views = append(views, shown)
	}
	return views, nil
}

func listBudgets(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Budget, error) {
	budgets, err := r.Budgets()
	if err != nil {
		return nil, err
	}
	return viewBudgets(r, budgets)
}

func setBudget(tx *store.Tx, by *store.Actor, in protocol.NewBudget) (protocol.Budget, error) {
	project, err := work.ProjectID(tx.Directory, in.ProjectID)
	if err != nil {
		return protocol.Budget{}, err
	}
	budget := store.Budget{Project: project, SetBy: by.Number}
	budget.SetLimit(in.Limit)
	if in.TaskID != "" {
		t, err := work.Lookup(&tx.Reader, in.TaskID)
		if err != nil {
			return protocol.Budget{}, err
		}
		budget.Task = t.Number
	}
	if err := tx.SaveBudget(budget); err != nil {
		return protocol.Budget{}, err
	}
	if in.None() {
		announce(tx, by.Number, protocol.BudgetLifted, budget)
	} else {
		announce(tx, by.Number, protocol.BudgetSet, budget)
	}
	if err := enforce(tx, &budget); err != nil {
		return protocol.Budget{}, err
	}
	return viewBudget(&tx.Reader, budget)
}

func announce(tx *store.Tx, by store.ActorNumber, kind protocol.EventType, b store.Budget) {
	tx.Emit(by, kind, b.Task, protocol.Subject{ID: b.Project, Name: projectName(&tx.Reader, b.Project), Note: b.Limit().Words()})
}

// enforceBudgets follows a change in what a task has used. It may end the task's lease, and save its run.
func enforceBudgets(tx *store.Tx, t *store.Task) error {
	budgets, err := tx.BudgetsOver(t)
	if err != nil {
		return err
	}
	for i := range budgets {
		if err := enforce(tx, &budgets[i]); err != nil {
			return err
		}
	}
	return nil
}

// enforce stops the runs under a budget that is used up. Claims pass over its tasks from then on.
func enforce(tx *store.Tx, budget *store.Budget) error {
	spent, err := tx.SpentOf(*budget)
	if err != nil || !budget.UsedUpBy(spent) {
		return err
	}
	if !tx.Stops(*budget) {
		budget.ReachedAt = tx.Now
		if err := tx.SaveBudget(*budget); err != nil {
			return err
		}
		announce(tx, store.Daemon, protocol.BudgetReached, *budget)
	}
	runs, err := tx.LiveRuns()
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := stopIfUnder(tx, *budget, run.Task); err != nil {
			return err
		}
	}
	return nil
}

func stopIfUnder(tx *store.Tx, budget store.Budget, number int64) error {
	t, err := tx.Task(number)
	if err != nil {
		return err
	}
	lineage, err := tx.Lineage(t)
	if err != nil || !budget.Covers(t.Project, lineage) {
		return err
	}
	return stop(tx, tx.Actor(store.Daemon), t, protocol.OutcomeOverBudget, work.BudgetName(&tx.Reader, budget)+" is used up")
}

// dollarsLeft is the least that any of a task's budgets has left, or nil if none limits its cost.
func dollarsLeft(r *store.Reader, t *store.Task) (*float64, error) {
	budgets, err := r.BudgetsOver(t)
	if err != nil {
		return nil, err
	}
	var least *float64
	for _, budget := range budgets {
		if budget.Microdollars == 0 {
			continue
		}
		spent, err := r.SpentOf(budget)
		if err != nil {
			return nil, err
		}
		left := store.Dollars(max(budget.Microdollars-spent.Microdollars, 0))
		if least == nil || left < *least {
			least = &left
		}
	}
	return least, nil
}

// BudgetInbox lists the budgets that hold work back.
func BudgetInbox(r *store.Reader) ([]protocol.InboxItem, error) {
	reached, err := r.ReachedBudgets()
	if err != nil {
		return nil, err
	}
	budgets, err := viewBudgets(r, reached[:min(len(reached), protocol.MaxInboxItems)])
	if err != nil {
		return nil, err
	}
	var items []protocol.InboxItem
	for _, budget := range budgets {
		title := fmt.Sprintf("%s used: %s", budget.Use(), budget.Name)
		if budget.TaskID == "" {
			title = fmt.Sprintf("%s used today in the project %s", budget.Use(), budget.Name)
		}
		items = append(items, protocol.InboxItem{
			Kind: protocol.InboxBudget, Ref: protocol.Text(budget.ProjectID), Title: title, TaskID: budget.TaskID, TaskNumber: budget.TaskNumber,
			Since: budget.ReachedAt, Untrusted: budget.Untrusted,
		})
	}
	return items, nil
}
