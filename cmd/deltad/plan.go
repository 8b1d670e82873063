package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"delta/protocol"
)

func planCommand(a *app) *cobra.Command {
	var project string
	var approve bool
	var cmd *cobra.Command
	cmd = command("plan FILE", "Make tasks from Markdown, as drafts until a person approves them", func(ctx context.Context, args []string) error {
		plan, err := a.readPlan(ctx, args[0], approve)
		if err != nil {
			return err
		}
		plan.ProjectID = protocol.ID(project)
		if !cmd.Flags().Changed("project") {
			plan.ProjectID, err = a.projectHere(ctx)
			if err != nil {
				return err
			}
		}
		return a.createPlan(ctx, plan)
	})
	cmd.Long = cmd.Short + `.

The title is the parent task, and each ## heading is a part. With no such headings, each item of the
list is one. "After:" names parts by title or position, or tasks as #41. FILE may be - for standard input.`
	cmd.Example = "  deltad plan coupons.md\n  deltad plan show 41\n  deltad plan approve 41"
	cmd.Flags().StringVar(&project, "project", "", "the project's `name` (default: that of this repository)")
	cmd.Flags().BoolVar(&approve, "approve", false, "put the parts into the queue at once, as a person")
	cmd.AddCommand(planShow(a), planApprove(a))
	return cmd
}

func (a *app) readPlan(ctx context.Context, path string, approve bool) (protocol.NewPlan, error) {
	plan := protocol.NewPlan{Approve: approve}
	least := protocol.Worker
	if approve {
		least = protocol.Operator
	}
	// Signing in comes first, so that a script gives the passphrase on the first line of standard input.
	if _, err := a.client(ctx, least); err != nil {
		return plan, err
	}
	var err error
	plan.Markdown, err = a.readText(ctx, path, protocol.MaxPlanBytes)
	if err != nil {
		return plan, err
	}
	if path != "-" {
		plan.Title = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if !approve {
		plan.Under, err = inheritedClaim()
		if err != nil {
			return plan, err
		}
	}
	return plan, plan.Validate()
}

func (a *app) createPlan(ctx context.Context, in protocol.NewPlan) error {
	parent, err := protocol.PlansCreate.Call(ctx, a, in)
	if err != nil {
		return err
	}
	plan, err := protocol.PlansGet.Call(ctx, a, protocol.ByID{ID: parent.ID})
	if err != nil {
		return err
	}
	return output(a, plan, func(plan protocol.Plan) {
		if in.Approve {
			did("Approved")(plan.Task)
		} else {
			did("Drafted")(plan.Task)
		}
		printParts(plan)
		if !in.Approve {
			note("Nothing starts until a person approves it, in the console or with: deltad plan approve %d", plan.Number)
		}
	})
}

func planShow(a *app) *cobra.Command {
	cmd := command("show TASK", "Show a plan or a draft, with all its text", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.PlansGet, byID(args[0]), printPlan)
	})
	cmd.ValidArgsFunction = a.completeTask
	return cmd
}

func planApprove(a *app) *cobra.Command {
	var version string
	var confirm confirmer
	cmd := command("approve TASK", "Put a draft and its parts into the queue", func(ctx context.Context, args []string) error {
		approval := protocol.Approval{ID: protocol.ID(args[0]), Version: version}
		if version == "" && !a.json && isTerminal(os.Stdin) {
			var err error
			approval.Version, err = a.confirmPlan(ctx, approval.ID, confirm)
			if err != nil {
				return err
			}
		}
		return call(ctx, a, protocol.PlansApprove, approval, did("Approved"))
	})
	cmd.Long = cmd.Short + ".\n\nOn a terminal it shows the plan first, and approves only what it showed."
	cmd.Flags().StringVar(&version, "version", "", "the `version` that \"plan show\" printed; if the plan has changed since, nothing is done")
	cmd.ValidArgsFunction = a.completeTask
	confirm = a.confirmation(cmd)
	return cmd
}

// confirmPlan shows a draft, and returns the version that the person agreed to.
func (a *app) confirmPlan(ctx context.Context, id protocol.ID, confirm confirmer) (string, error) {
	if _, err := a.client(ctx, protocol.Operator); err != nil {
		return "", err
	}
	plan, err := protocol.PlansGet.Call(ctx, a, protocol.ByID{ID: id})
	if err != nil || plan.Stage != protocol.StageDraft {
		return plan.Version, err // the daemon says why there is nothing to approve
	}
	printPlan(plan)
	return plan.Version, confirm(ctx, fmt.Sprintf("Approve task %d, with %s?", plan.Number, english.Plural(len(plan.Parts), "part", "")))
}

func printParts(plan protocol.Plan) {
	printTable(plan.Parts, "It has no parts.", "TASK|STATUS|PRIORITY|AFTER|TITLE", func(part protocol.PlanTask) []any {
		return []any{part.Number, standing(part.Task), part.Priority, taskNumbers(part.After), title(part.Task)}
	})
}

func printPlan(plan protocol.Plan) {
	for _, t := range append([]protocol.PlanTask{plan.PlanTask}, plan.Parts...) {
		say("Task %d: %s", t.Number, title(t.Task))
		printFields("Status", standing(t.Task), "Priority", t.Priority, "Project", t.ProjectName, "Labels", t.Labels,
			"After", taskNumbers(t.After), "Approved by", t.ApprovedBy)
		printBlock(t.Description)
		say("")
	}
	for _, other := range plan.Outside {
		say("It waits for task %d (%s): %s", other.Number, other.Status, marked(cell(other.Content), other.Untrusted))
	}
	say("Version %s", plan.Version)
}

func taskNumbers(numbers []int64) []string {
	written := make([]string, len(numbers))
	for i, number := range numbers {
		written[i] = fmt.Sprint(number)
	}
	return written
}
