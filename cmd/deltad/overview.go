package main

import (
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func inboxCommand(a *app) *cobra.Command {
	return command("inbox", "List what needs a person, most urgent first", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.InboxList, protocol.None{}, printInbox)
	})
}

func printInbox(items []protocol.InboxItem) {
	printTable(items, "Nothing needs you.", "KIND|TASK|AGENT|SINCE|WHAT", func(item protocol.InboxItem) []any {
		return []any{item.Kind, unlessZero(item.TaskNumber), item.Agent, item.Since, marked(item.Title, item.Untrusted)}
	})
}

func attentionCommand(a *app) *cobra.Command {
	return command("attention", "List unfinished tasks that look stuck", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.FleetAttention, protocol.None{}, func(attention protocol.Attention) {
			type stuck struct {
				symptom string
				task    protocol.Task
			}
			var rows []stuck
			add := func(symptom string, tasks []protocol.Task) {
				for _, t := range tasks {
					rows = append(rows, stuck{symptom, t})
				}
			}
			add("abandoned", attention.Buckets.AbandonedClaims)
			add("silent", attention.Buckets.SilentHolders)
			add("errored", attention.Buckets.Errored)
			add("waiting_input", attention.Buckets.WaitingInput)
			add("overdue", attention.Buckets.Overdue)
			add("looping", attention.Buckets.Looping)
			name := a.agentNamer(ctx)
			printTable(rows, "Nothing looks stuck.", "SYMPTOM|TASK|AGENT|CHANGED|TEXT", func(s stuck) []any {
				return []any{s.symptom, s.task.Number, name(s.task.ClaimedBy), s.task.UpdatedAt, title(s.task)}
			})
		})
	})
}

func statsCommand(a *app) *cobra.Command {
	return command("stats", "Count tasks and agents", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.FiguresStats, protocol.None{}, func(s protocol.Stats) {
			printFields(
				"Open", s.ByStatus[protocol.Open], "Claimed", s.ByStatus[protocol.Claimed], "Delegated", s.ByStatus[protocol.Delegated],
				"In review", s.ByStatus[protocol.InReview], "Completed", s.CompletedTasks, "Completed today", s.CompletedToday,
				"Due today", s.DueToday, "Overdue", s.Overdue, "Active agents", s.ActiveAgents,
			)
			printPart(slices.Sorted(maps.Keys(s.ByProject)), "UNFINISHED|PROJECT", func(name string) []any { return []any{s.ByProject[name], name} })
		})
	})
}

func pauseCommand(a *app) *cobra.Command {
	return command("pause", "Stop handing out tasks; live leases go on", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.ClaimsPause, protocol.None{}, says[protocol.Claims]("Claims are paused. Undo this with: deltad resume"))
	})
}

func resumeCommand(a *app) *cobra.Command {
	return command("resume", "Hand out tasks again", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.ClaimsResume, protocol.None{}, says[protocol.Claims]("Tasks are handed out again."))
	})
}
