package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func costCommand(a *app) *cobra.Command {
	var query protocol.CostQuery
	var since time.Duration
	var cmd *cobra.Command
	cmd = command("cost [TASK]", "Add up tokens and cost, for a period or for one task", func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			if cmd.Flags().Changed("by") || since != 0 || query.ProjectID != "" {
				return usageError("a task's cost covers its whole life; give either TASK, or --by, --since and --project")
			}
			return call(ctx, a, protocol.CostsOfTask, byID(args[0]), printTaskCost)
		}
		if since < 0 {
			return usageError("--since is how long ago the period began, such as 12h")
		}
		if since > 0 {
			query.Since = protocol.At(time.Now().Add(-since))
		}
		return call(ctx, a, protocol.CostsList, query, func(costs protocol.Costs) { printCosts(costs, query.By) })
	})
	cmd.Flags().StringVar((*string)(&query.By), "by", string(protocol.PerDay), "a row for each `group`: day, project, agent, plan or task")
	cmd.Flags().DurationVar(&since, "since", 0, "how `long` ago the period began, such as 12h (default: 30 days)")
	cmd.Flags().StringVar((*string)(&query.ProjectID), "project", "", "only the project with this `name`")
	choices(cmd, "by", protocol.CostGroups...)
	return cmd
}

func used(spent protocol.Spent) string { return cmp.Or(spent.Words(), "nothing reported") }

func printCosts(costs protocol.Costs, by protocol.CostGroup) {
	printTable(costs.Rows, "No run reported any use in that period.", "USED|"+strings.ToUpper(string(by)), func(row protocol.CostRow) []any {
		name := marked(cmp.Or(row.Name, "(none)"), row.Untrusted)
		return []any{used(row.Spent), strings.TrimSpace(unlessZero(row.TaskNumber) + " " + name)}
	})
	if len(costs.Rows) > 0 {
		say("\nIn all: %s", used(costs.Total))
	}
}

func printTaskCost(cost protocol.TaskCost) {
	budget := ""
	if cost.Budget != nil {
		budget = budgetStanding(*cost.Budget)
	}
	printFields("Its own runs", used(cost.Own), "With descendants", used(cost.WithDescendants), "Budget", budget)
}

func budgetCommand(a *app) *cobra.Command {
	list := command("list", "List the budgets, and what has been used of them", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.BudgetsList, protocol.None{}, func(budgets []protocol.Budget) {
			printTable(budgets, "No budgets.", "USED|SET BY|FOR", func(b protocol.Budget) []any { return []any{budgetStanding(b), b.SetBy, budgetSubject(b)} })
		})
	})
	task := command("task TASK LIMIT", "Set the budget of a task with its descendants", func(ctx context.Context, args []string) error {
		return a.setBudget(ctx, protocol.NewBudget{TaskID: protocol.ID(args[0])}, args[1])
	})
	project := command("project NAME LIMIT", "Set a project's budget for each day", func(ctx context.Context, args []string) error {
		return a.setBudget(ctx, protocol.NewBudget{ProjectID: protocol.ID(args[0])}, args[1])
	})
	cmd := group("budget", "Limit what a task, or a project's day, may use", list, task, project)
	cmd.Long = cmd.Short + `.

LIMIT is dollars (5, 0.50), tokens ("2M tokens"), both ("5 or 2M tokens"), or none to lift it.
Limit tokens where the harness reports no price.`
	return cmd
}

func (a *app) setBudget(ctx context.Context, budget protocol.NewBudget, limit string) error {
	var err error
	budget.Limit, err = protocol.ParseLimit(limit)
	if err != nil {
		return err
	}
	return call(ctx, a, protocol.BudgetsSet, budget, func(b protocol.Budget) {
		if b.Limit.None() {
			printFields("For", budgetSubject(b), "Budget", "none")
			return
		}
		printFields("For", budgetSubject(b), "Used", budgetStanding(b))
	})
}

func budgetSubject(b protocol.Budget) string {
	if b.TaskID == "" {
		return "each day of the project " + b.Name
	}
	return "task " + unlessZero(b.TaskNumber) + ": " + marked(b.Name, b.Untrusted)
}

func budgetStanding(b protocol.Budget) string {
	if b.ReachedAt != 0 {
		return b.Use() + ", reached"
	}
	return b.Use()
}
