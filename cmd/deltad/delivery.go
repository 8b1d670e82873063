package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func testCommand(a *app, argument string, op protocol.Op[protocol.ByID, protocol.Delivery], find finder) *cobra.Command {
	return command("test "+argument, "Send a test message", func(ctx context.Context, args []string) error {
		if _, err := a.client(ctx, op.Role); err != nil {
			return err
		}
		id, err := find(ctx, args[0])
		if err != nil {
			return err
		}
		delivery, err := op.Call(ctx, a, protocol.ByID{ID: id})
		switch {
		case err != nil:
			return err
		case delivery.Success:
			return output(a, delivery, says[protocol.Delivery]("The test message was delivered."))
		}
		if err := output(a, delivery, func(protocol.Delivery) {}); err != nil {
			return err
		}
		return fmt.Errorf("the test message was not delivered: %s", delivery.Error)
	})
}

func deliveryStanding(s protocol.DeliveryState) string {
	switch {
	case !s.Active && s.LastError != "":
		return "off: " + string(s.LastError)
	case !s.Active:
		return "off"
	case s.FailureCount > 0:
		return fmt.Sprintf("failing (%d in a row): %s", s.FailureCount, s.LastError)
	}
	return "on"
}

func deliveriesCommand(a *app, argument string, op protocol.Op[protocol.DeliveryFilter, []protocol.Delivery], find finder) *cobra.Command {
	var in protocol.DeliveryFilter
	cmd := command("log "+argument, "List deliveries, newest first", func(ctx context.Context, args []string) (err error) {
		in.ID, err = find(ctx, args[0])
		if err != nil {
			return err
		}
		return call(ctx, a, op, in, func(log []protocol.Delivery) {
			printTable(log, "Nothing has been sent.", "WHEN|EVENT|DELIVERED|PROBLEM", func(d protocol.Delivery) []any {
				return []any{d.CreatedAt, d.Event, d.Success, d.Error}
			})
		})
	})
	cmd.Flags().IntVar(&in.Limit, "limit", protocol.DefaultPage, "the most to list")
	return cmd
}

// printSigningSecret prints a secret that the daemon made, and not one that was given.
func printSigningSecret(secret, given string) {
	if secret != "" && given == "" {
		say("Its requests are signed with this key, which is not shown again:\n%s", secret)
	}
}
