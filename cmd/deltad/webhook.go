package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func init() { register(automationSection, webhookCommand) }

const shortWebhookID = 8

func webhookCommand(a *app) *cobra.Command {
	turn := func(use, short string, active bool) *cobra.Command {
		return command(use, short, func(ctx context.Context, args []string) error {
			return a.editWebhook(ctx, args[0], protocol.WebhookEdit{Active: &active})
		})
	}
	return group("webhook", "Send signed task events to other systems",
		webhookAdd(a),
		command("list", "List webhooks", func(ctx context.Context, _ []string) error {
			return call(ctx, a, protocol.WebhooksList, protocol.None{}, printWebhooks)
		}),
		webhookEdit(a),
		turn("on ID", "Switch a webhook on; it goes on from where it stopped", true),
		turn("off ID", "Switch a webhook off", false),
		deliveriesCommand(a, "ID", protocol.WebhooksDeliveries, a.webhookID),
		command("remove ID", "Remove a webhook and its log", func(ctx context.Context, args []string) error {
			id, err := a.webhookID(ctx, args[0])
			if err != nil {
				return err
			}
			return call(ctx, a, protocol.WebhooksDelete, protocol.ByID{ID: id}, says[protocol.OK]("Removed the webhook %s.", id[:shortWebhookID]))
		}),
	)
}

// webhookID completes the start of an id, as the list shows it.
func (a *app) webhookID(ctx context.Context, start string) (protocol.ID, error) {
	webhooks, err := protocol.WebhooksList.Call(ctx, a, protocol.None{})
	if err != nil {
		return "", err
	}
	webhooks = slices.DeleteFunc(webhooks, func(w protocol.Webhook) bool { return !strings.HasPrefix(string(w.ID), start) })
	if len(start) < shortWebhookID || len(webhooks) != 1 {
		return "", protocol.NotFound.Errorf("there is no webhook %.40q; \"deltad webhook list\" shows their ids", start)
	}
	return webhooks[0].ID, nil
}

type webhookFlags struct {
	events     []string
	withSecret bool
}

func (f *webhookFlags) declare(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.events, "event", nil, "send only the `events` named, such as task.completed (default: all)")
	choices(cmd, "event", protocol.WebhookEvents...)
	cmd.Flags().BoolVar(&f.withSecret, "with-secret", false, "ask for the key that signs each request")
}

func (f *webhookFlags) secret(ctx context.Context, a *app) (string, error) {
	if !f.withSecret {
		return "", nil
	}
	if _, err := a.client(ctx, protocol.Admin); err != nil {
		return "", err
	}
	return a.askHidden(ctx, "The signing key")
}

func webhookAdd(a *app) *cobra.Command {
	var flags webhookFlags
	cmd := command("add URL", "Add a webhook", func(ctx context.Context, args []string) error {
		secret, err := flags.secret(ctx, a)
		if err != nil {
			return err
		}
		in := protocol.NewWebhook{URL: args[0], Events: convert[protocol.EventType](flags.events), Secret: secret}
		return call(ctx, a, protocol.WebhooksCreate, in, func(w protocol.Webhook) {
			say("Added the webhook %s.", w.ID[:shortWebhookID])
			printSigningSecret(w.Secret, flags.withSecret)
		})
	})
	flags.declare(cmd)
	return cmd
}

func printSigningSecret(secret string, known bool) {
	if secret != "" && !known {
		say("Its requests are signed with this key, which is not shown again:\n%s", secret)
	}
}

func webhookEdit(a *app) (cmd *cobra.Command) {
	var flags webhookFlags
	var address string
	cmd = command("edit ID", "Change a webhook's address, events or key", func(ctx context.Context, args []string) error {
		secret, err := flags.secret(ctx, a)
		if err != nil {
			return err
		}
		return a.editWebhook(ctx, args[0], protocol.WebhookEdit{
			URL: edited(cmd, "url", address), Events: edited(cmd, "event", convert[protocol.EventType](flags.events)), Secret: secret,
		})
	})
	flags.declare(cmd)
	cmd.Flags().StringVar(&address, "url", "", "the new `address`")
	return cmd
}

func (a *app) editWebhook(ctx context.Context, ref string, in protocol.WebhookEdit) (err error) {
	if in.ID, err = a.webhookID(ctx, ref); err != nil {
		return err
	}
	return call(ctx, a, protocol.WebhooksUpdate, in, func(w protocol.Webhook) { printWebhooks([]protocol.Webhook{w}) })
}

func printWebhooks(webhooks []protocol.Webhook) {
	printTable(webhooks, "No webhooks.", "ID|URL|EVENTS|OWNER|STATE", func(w protocol.Webhook) []any {
		events := convert[string](w.Events)
		if len(events) == len(protocol.WebhookEvents) {
			events = []string{"all"}
		}
		return []any{w.ID[:shortWebhookID], w.URL, events, actorLabel(w.Owner), deliveryStanding(w.DeliveryState)}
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

func deliveriesCommand(a *app, argument string, op protocol.Op[protocol.DeliveryFilter, []protocol.Delivery],
	find func(context.Context, string) (protocol.ID, error),
) *cobra.Command {
	var in protocol.DeliveryFilter
	cmd := command("log "+argument, "List deliveries, newest first", func(ctx context.Context, args []string) (err error) {
		if in.ID, err = find(ctx, args[0]); err != nil {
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
