package store

import (
	"slices"

	"delta/protocol"
	"delta/task"
)

// Budget limits a task with its descendants, or each day of a project. A figure of zero limits nothing.
type Budget struct {
	Task         int64
	Project      protocol.ID
	Microdollars int64
	Tokens       int64
	SetBy        ActorNumber
	ReachedAt    protocol.Time // the last time, which for a project may be a day that has passed
}

const budgetColumns = "task, project, microdollars, tokens, set_by, reached_at"

func (b *Budget) fields() []any {
	return []any{&b.Task, &b.Project, &b.Microdollars, &b.Tokens, &b.SetBy, &b.ReachedAt}
}

// SetLimit takes the wire form.
func (b *Budget) SetLimit(limit protocol.Limit) {
	b.Microdollars = 0
	b.Tokens = 0
	if limit.CostUSD != nil {
		b.Microdollars = microdollars(*limit.CostUSD)
	}
	if limit.Tokens != nil {
		b.Tokens = *limit.Tokens
	}
}

// Limit returns the wire form.
func (b Budget) Limit() protocol.Limit {
	var limit protocol.Limit
	if b.Microdollars != 0 {
		limit.CostUSD = new(Dollars(b.Microdollars))
	}
	if b.Tokens != 0 {
		limit.Tokens = &b.Tokens
	}
	return limit
}

// UsedUpBy reports whether a sum reaches the limit.
func (b Budget) UsedUpBy(spent Spent) bool {
	return b.Microdollars != 0 && spent.Microdollars >= b.Microdollars || b.Tokens != 0 && spent.Tokens() >= b.Tokens
}

// Covers reports whether a task with that project and [Reader.Lineage] counts against the budget.
func (b Budget) Covers(project protocol.ID, lineage []int64) bool {
	if b.Task != 0 {
		return slices.Contains(lineage, b.Task)
	}
	return b.Project == project
}

// Stops reports whether a budget holds its work back now.
func (r *Reader) Stops(b Budget) bool {
	return b.ReachedAt != 0 && (b.Task != 0 || b.ReachedAt >= r.Today().Start())
}

// SpentOf is what counts against a budget now.
func (r *Reader) SpentOf(b Budget) (Spent, error) {
	if b.Task != 0 {
		return r.SpentUnder(b.Task)
	}
	today := r.Today()
	sums, err := r.Spending(SpendingQuery{Since: today.Start(), Until: today.Plus(1).Start(), Project: b.Project, By: protocol.PerProject})
	return Total(sums), err
}

// Budget returns that of a task or of a project, or nil. The other argument is zero.
func (r *Reader) Budget(task int64, project protocol.ID) (*Budget, error) {
	return first(r, (*Budget).fields, "SELECT "+budgetColumns+" FROM budgets WHERE task = ? AND project = ?", task, project)
}

// BudgetsOver lists the budgets that a task counts against.
func (r *Reader) BudgetsOver(t *Task) ([]Budget, error) {
	lineage, err := r.Lineage(t)
	if err != nil {
		return nil, err
	}
	budgets, err := all(r, (*Budget).fields, "SELECT "+budgetColumns+" FROM budgets WHERE task = 0 AND project = ?", t.Project)
	if err != nil {
		return nil, err
	}
	for _, number := range lineage {
		budget, err := r.Budget(number, "")
		if err != nil {
			return nil, err
		}
		if budget != nil {
			budgets = append(budgets, *budget)
		}
	}
	return budgets, nil
}

const ofUnfinishedWork = "(task = 0 OR EXISTS (SELECT 1 FROM tasks WHERE number = budgets.task AND NOT done))"

// Budgets lists those of projects and unfinished tasks, the ones that have been reached first.
func (r *Reader) Budgets() ([]Budget, error) {
	return all(r, (*Budget).fields, "SELECT "+budgetColumns+" FROM budgets WHERE "+ofUnfinishedWork+" ORDER BY reached_at DESC, task, project LIMIT ?", protocol.MaxPage)
}

// ReachedBudgets lists the budgets of projects and unfinished tasks that hold work back now.
func (r *Reader) ReachedBudgets() ([]Budget, error) {
	budgets, err := all(r, (*Budget).fields, "SELECT "+budgetColumns+" FROM budgets WHERE reached_at <> 0 AND "+ofUnfinishedWork)
	return slices.DeleteFunc(budgets, func(b Budget) bool { return !r.Stops(b) }), err
}

// StoppingBudget returns a budget that holds a task back now, or nil. Every claim asks, so where no budget has been
// reached it takes no query.
func (r *Reader) StoppingBudget(t *Task) (*Budget, error) {
	anyReached, err := r.anyBudgetReached()
	if err != nil || !anyReached {
		return nil, err
	}
	budgets, err := r.BudgetsOver(t)
	i := slices.IndexFunc(budgets, r.Stops)
	if err != nil || i < 0 {
		return nil, err
	}
	return &budgets[i], nil
}

func (r *Reader) anyBudgetReached() (bool, error) {
	load := func() (bool, error) {
		at, err := scalar[protocol.Time](r, "SELECT reached_at FROM budgets WHERE reached_at <> 0 LIMIT 1")
		return at != 0, err
	}
	if r.tx == nil {
		return load()
	}
	return r.tx.cache.budgetReached.get(load)
}

// underReachedBudgets selects the tasks whose own budget, or an ancestor's, has been reached.
const underReachedBudgets = `WITH RECURSIVE stopped (number, root, stage) AS (
		SELECT t.number, CASE WHEN t.root = 0 THEN t.number ELSE t.root END, t.stage FROM budgets b JOIN tasks t ON t.number = b.task WHERE b.reached_at <> 0
		UNION SELECT t.number, t.root, t.stage FROM stopped s JOIN tasks t ON t.root = s.root AND t.parent = s.number WHERE t.root <> 0
	) SELECT number FROM stopped`

// ExceptOverBudget narrows a demand to the tasks that no budget holds back.
func (r *Reader) ExceptOverBudget(d Demand) (Demand, error) {
	reached, err := r.ReachedBudgets()
	if err != nil {
		return d, err
	}
	for _, budget := range reached {
		if budget.Task == 0 {
			d.ExceptProjects = append(slices.Clip(d.ExceptProjects), budget.Project)
		}
	}
	d.overBudget, err = column[int64](r, underReachedBudgets+" WHERE stage IN (?, ?) ORDER BY number", task.Free, task.Reserved)
	return d, err
}

// SaveBudget stores a budget, or removes one that limits nothing.
func (tx *Tx) SaveBudget(b Budget) error {
	tx.cache.budgetReached = cached[bool]{}
	if b.Limit().None() {
		return tx.exec("DELETE FROM budgets WHERE task = ? AND project = ?", b.Task, b.Project)
	}
	return tx.upsert("budgets", budgetColumns, "task, project", b.fields())
}
