package main

import (
	"context"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

func reservationCommand(a *app) *cobra.Command {
	return group("reservation", "Tell other agents which files a task is changing",
		reservationChange(a, protocol.ReservationsAdd, "add PATTERN...", "Reserve paths, such as store/ or 'docs/*.md', until the lease ends"),
		reservationChange(a, protocol.ReservationsRemove, "remove PATTERN...", "Give up reserved paths early"),
		reservationList(a))
}

func reservationChange(a *app, op protocol.Op[protocol.ReservedPaths, []protocol.Reservation], use, short string) *cobra.Command {
	var task string
	var generation func() *int64
	cmd := command(use, short, func(ctx context.Context, patterns []string) error {
		fence, err := a.fence(ctx, task, generation())
		if err != nil {
			return err
		}
		return call(ctx, a, op, protocol.ReservedPaths{Fence: fence, Patterns: patterns}, printReservations)
	})
	cmd.Flags().StringVar(&task, "task", "", "the `number` of the task that you hold (default: "+client.EnvTaskID+")")
	generation = generationFlag(cmd)
	return cmd
}

func reservationList(a *app) *cobra.Command {
	var project string
	cmd := command("list", "List the paths that are reserved", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.ReservationsList, protocol.ReservationFilter{ProjectID: protocol.ID(project)}, printReservations)
	})
	cmd.Flags().StringVar(&project, "project", "", "only in the project with this `name`")
	return cmd
}

func printReservations(reservations []protocol.Reservation) {
	printTable(reservations, "Nothing is reserved.", "TASK|HOLDER|SINCE|PATTERN", func(r protocol.Reservation) []any {
		return []any{r.TaskNumber, r.Holder.Name, r.CreatedAt, marked(r.Pattern, r.Untrusted)}
	})
}
