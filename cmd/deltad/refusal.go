package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func refusalCommand(a *app) *cobra.Command {
	var filter protocol.RefusalFilter
	list := command("list [AGENT]", "List refused attempts, newest first", func(ctx context.Context, args []string) error {
		filter.AgentID = protocol.ID(optional(args, 0))
		return call(ctx, a, protocol.RefusalsList, filter, func(attempts []protocol.RefusedAttempt) {
			printTable(attempts, "No refused attempts.", "WHEN|AGENT|ATTEMPTS|DISMISSED|TRIED", func(r protocol.RefusedAttempt) []any {
				return []any{r.CreatedAt, cmp.Or(r.Agent, "(no key)"), 1 + r.Unrecorded, r.Dismissed, r.Tried}
			})
		})
	})
	list.Flags().IntVar(&filter.Limit, "limit", protocol.DefaultPage, "the most to list")
	return group("refusal", "See which agents tried to speak as a person or to reach a credential", list,
		command("dismiss [AGENT]", "Take an agent's attempts out of the inbox; with none, those of callers with no key", func(ctx context.Context, args []string) error {
			return call(ctx, a, protocol.RefusalsDismiss, protocol.Dismissal{AgentID: protocol.ID(optional(args, 0))}, says[protocol.OK]("Dismissed."))
		}),
	)
}
