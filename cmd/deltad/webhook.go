package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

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
		testCommand(a, "ID", protocol.WebhooksTest, a.webhookID),
		removeCommand(a, "webhook", "ID", "its log goes with it", protocol.WebhooksDelete, a.webhookID),
	)
}

// webhookID completes the start of an id, as the list shows it.
func (a *app) webhookID(ctx context.Context, start string) (protocol.ID, error) {
	webhooks, err := protocol.WebhooksList.Call(ctx, a, protocol.None{})
	if err != nil {
		return "", err
	}
	webhooks = slices.DeleteFunc(webhooks, func(w protocol.Webhook) bool { return !strings.HasPrefix(string(w.ID), start) })
	if len(start) < briefLength || len(webhooks) != 1 {
		return "", protocol.NotFound.Errorf("there is no webhook %.40q; \"deltad webhook list\" shows their ids", start)
	}
	return webhooks[0].ID, nil
}

type webhookFlags struct {
	events    []string
	askSecret secretAsker
}

func (f *webhookFlags) declare(a *app, cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.events, "event", nil, "send only the `events` named, such as task.completed (default: all)")
	choices(cmd, "event", protocol.WebhookEvents...)
	f.askSecret = a.secretFlag(cmd, protocol.Admin, "The signing key", "ask for the key that signs each request")
}

func webhookAdd(a *app) *cobra.Command {
	var flags webhookFlags
	cmd := command("add URL", "Add a webhook", func(ctx context.Context, args []string) error {
		secret, err := flags.askSecret(ctx)
		if err != nil {
			return err
		}
		in := protocol.NewWebhook{URL: args[0], Events: convert[protocol.EventType](flags.events), Secret: secret}
		return call(ctx, a, protocol.WebhooksCreate, in, func(w protocol.Webhook) {
			say("Added the webhook %s.", brief(w.ID))
			printSigningSecret(w.Secret, secret)
		})
	})
	flags.declare(a, cmd)
	return cmd
}

func webhookEdit(a *app) (cmd *cobra.Command) {
	var flags webhookFlags
	var address string
	cmd = command("edit ID", "Change a webhook's address, events or key", func(ctx context.Context, args []string) error {
		if err := requireChange(cmd); err != nil {
			return err
		}
		secret, err := flags.askSecret(ctx)
		if err != nil {
			return err
		}
		return a.editWebhook(ctx, args[0], protocol.WebhookEdit{
			URL: edited(cmd, "url", address), Events: edited(cmd, "event", convert[protocol.EventType](flags.events)), Secret: secret,
		})
	})
	flags.declare(a, cmd)
	cmd.Flags().StringVar(&address, "url", "", "the new `address`")
	return cmd
}

func (a *app) editWebhook(ctx context.Context, ref string, in protocol.WebhookEdit) (err error) {
	in.ID, err = a.webhookID(ctx, ref)
	if err != nil {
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
		return []any{brief(w.ID), w.URL, events, actorLabel(w.Owner), deliveryStanding(w.DeliveryState)}
	})
}
