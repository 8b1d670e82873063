package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func taskList(a *app) (cmd *cobra.Command) {
	var filter protocol.TaskFilter
	var all bool
	var priority int
	cmd = command("list [SEARCH]", "List unfinished tasks, most urgent first", func(ctx context.Context, args []string) error {
		filter.Search = optional(args, 0)
		filter.Priority = given(cmd, "priority", priority)
		if !all && filter.Status == "" {
			filter.Completed = new(false)
		}
		tasks, more, err := a.findTasks(ctx, filter)
		if err != nil {
			return err
		}
		if more {
			defer note("There are more; see them with --offset %d, or a higher --limit.", filter.Offset+len(tasks))
		}
		return output(a, tasks, func(tasks []protocol.Task) { a.printTasks(ctx, tasks, "No tasks.") })
	})
	flags := cmd.Flags()
	flags.BoolVarP(&all, "all", "a", false, "completed tasks too")
	flags.BoolVar(&filter.Ready, "ready", false, "only those that can be claimed now")
	flags.StringVar((*string)(&filter.Status), "status", "", "open, claimed, delegated, in_review or completed")
	flags.StringVar((*string)(&filter.State), "state", "", "working, waiting_input or errored")
	flags.StringVar((*string)(&filter.ProjectID), "project", "", "the project's `name`")
	flags.IntVarP(&priority, "priority", "p", 0, "from 1 to 4")
	flags.StringSliceVarP(&filter.Labels, "label", "l", nil, "a `label` that they all have; repeat it, or separate with commas")
	flags.StringVar((*string)(&filter.AssignedTo), "assigned", "", "the `agent` they are assigned to, or none")
	flags.StringVar((*string)(&filter.WorkedBy), "agent", "", "an `agent` that has held them; with --status claimed, their holder")
	flags.StringVar(&filter.Due, "due", "", "today, overdue, upcoming or a `date`")
	flags.StringVar(&filter.Sort, "sort", "", "priority, or updated for the latest change first")
	flags.BoolVar(&filter.Conversations, "conversations", false, "agents' conversations instead of tasks")
	flags.IntVar(&filter.Limit, "limit", protocol.DefaultPage, "the most to list")
	flags.IntVar(&filter.Offset, "offset", 0, "how many to skip")
	choices(cmd, "status", protocol.Open, protocol.Claimed, protocol.Delegated, protocol.InReview, protocol.Completed)
	choices(cmd, "state", protocol.Working, protocol.WaitingInput, protocol.Errored)
	choices(cmd, "sort", "priority", protocol.SortUpdated)
	return cmd
}

func (a *app) findTasks(ctx context.Context, filter protocol.TaskFilter) ([]protocol.Task, bool, error) {
	return collect(filter.Paging, func(page protocol.Paging) ([]protocol.Task, error) {
		filter.Paging = page
		list, err := protocol.TasksList.Call(ctx, a, filter)
		return list.Items, err
	})
}

func taskShow(a *app) *cobra.Command {
	return command("show [TASK]", "Show a task with its questions, comments, links and dependencies", func(ctx context.Context, args []string) error {
		ref, err := taskRef(optional(args, 0))
		if err != nil {
			return err
		}
		var t wholeTask
		t.TaskDetail, err = protocol.TasksGet.Call(ctx, a, protocol.ByID{ID: ref})
		if err != nil {
			return err
		}
		t.Links, err = protocol.LinksList.Call(ctx, a, protocol.ByID{ID: ref})
		if err != nil {
			return err
		}
		return output(a, t, func(t wholeTask) { printTask(t, a.agentNamer(ctx)) })
	})
}

func taskChain(a *app) *cobra.Command {
	return command("chain [TASK]", "Show the tree of delegation that a task is in", func(ctx context.Context, args []string) error {
		ref, err := taskRef(optional(args, 0))
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.TasksChain, protocol.ByID{ID: ref}, func(chain protocol.Chain) {
			printTable(depthFirst(chain.Chain), "No tasks.", "TASK|STATUS|TEXT", func(t protocol.Task) []any {
				return []any{t.Number, standing(t), strings.Repeat("· ", t.DelegationDepth) + title(t)}
			})
			say("%d of %d completed.", chain.CompletedCount, chain.TotalCount)
		})
	})
}

// depthFirst puts each task after its parent. One whose parent the caller may not read starts a tree of its own.
func depthFirst(byDepth []protocol.Task) (ordered []protocol.Task) {
	children := map[protocol.ID][]protocol.Task{}
	listed := map[protocol.ID]bool{}
	for _, t := range byDepth {
		parent := t.ParentTaskID
		if !listed[parent] {
			parent = ""
		}
		children[parent] = append(children[parent], t)
		listed[t.ID] = true
	}
	var visit func(protocol.ID)
	visit = func(parent protocol.ID) {
		for _, t := range children[parent] {
			ordered = append(ordered, t)
			visit(t.ID)
		}
	}
	visit("")
	return ordered
}

func taskDedup(a *app) (cmd *cobra.Command) {
	var threshold float64
	cmd = command("dedup TEXT", "Find unfinished tasks that read like a text", func(ctx context.Context, args []string) error {
		query := protocol.DedupQuery{Content: args[0], Threshold: given(cmd, "threshold", threshold)}
		return call(ctx, a, protocol.TasksDedup, query, func(found protocol.Duplicates) {
			printTable(found.Matches, "No task reads like that.", "TASK|ALIKE|TEXT", func(d protocol.Duplicate) []any {
				return []any{d.TaskNumber, fmt.Sprintf("%.0f%%", 100*d.Score), marked(d.Content, d.Untrusted)}
			})
		})
	})
	cmd.Flags().Float64Var(&threshold, "threshold", 0.6, "the least share of words in common, from 0 to 1")
	return cmd
}

func taskOrigin(a *app) *cobra.Command {
	return command("origin TASK", "Say who or what made a task: a caller, a source, a recurrence, or a rule and its event", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksOrigin, byID(args[0]), func(o protocol.TaskOrigin) {
			fields := []any{
				"Task", o.TaskNumber, "Made", o.CreatedAt, "By", o.CreatedBy.Name,
				"Outside text from", cmp.Or(protocol.ID(o.SourceName), o.SourceID), "Recurrence", o.Recurrence,
			}
			if cause := o.Cause; cause != nil {
				fields = append(fields, "Rule", cmp.Or(protocol.ID(o.RuleName), cause.Rule),
					"In answer to", fmt.Sprintf("event %d, %s on task %d", cause.Event, o.Event, o.EventTaskNumber),
					"Cascade", fmt.Sprintf("step %d after event %d", cause.Depth, cause.Origin))
			}
			printFields(fields...)
		})
	})
}

// completeTask offers unfinished tasks, but only to an agent: a shell's completion cannot ask for a passphrase.
func (a *app) completeTask(cmd *cobra.Command, args []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	if _, err := a.agentOptions(); err != nil || len(args) > 0 || a.operatorName != "" {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), answerTimeout)
	defer cancel()
	list, _ := protocol.TasksList.Call(ctx, a, protocol.TaskFilter{Completed: new(false)}) // there is then nothing to offer
	for _, t := range list.Items {
		offers = append(offers, cobra.CompletionWithDesc(fmt.Sprint(t.Number), protocol.Shorten(title(t), 60)))
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
