package notify

import (
	"cmp"
	"slices"

	"delta/daemon/access"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// CountWebhooks counts the outbound webhooks.
func CountWebhooks(r *store.Reader) (int, error) {
	destinations, err := webhooks.list(r)
	return len(destinations), err
}

func viewWebhook(r *store.Reader, by *store.Actor, d *store.Destination) protocol.Webhook {
	webhook := protocol.Webhook{ID: d.ID, URL: d.URL, Events: d.Events, DeliveryState: wireState(d), Owner: r.Actor(d.Owner).Ref(), CreatedAt: d.CreatedAt}
	if !by.IsPerson() && by.Number != d.Owner {
		webhook.URL = origin(d) + "/…"
	}
	return webhook
}

func listWebhooks(r *store.Reader, by *store.Actor, _ protocol.None) ([]protocol.Webhook, error) {
	destinations, err := webhooks.list(r)
	return work.Each(destinations, func(d store.Destination) protocol.Webhook { return viewWebhook(r, by, &d) }), err
}

func chosenEvents(events []protocol.EventType) []protocol.EventType {
	return slices.DeleteFunc(slices.Clone(protocol.WebhookEvents), func(e protocol.EventType) bool { return len(events) > 0 && !slices.Contains(events, e) })
}

func signingSecret(given string) string {
	made, _ := access.NewSecret(protocol.WebhookSecretPrefix)
	return cmp.Or(given, made)
}

func createWebhook(tx *store.Tx, by *store.Actor, in protocol.NewWebhook) (protocol.Webhook, error) {
	if err := checkAddress(by, in.URL); err != nil {
		return protocol.Webhook{}, err
	}
	if err := resource.RequireClean(tx, by, "add or change a webhook"); err != nil {
		return protocol.Webhook{}, err
	}
	d := &store.Destination{URL: in.URL, Events: chosenEvents(in.Events), Secret: signingSecret(in.Secret)}
	err := webhooks.add(tx, by, d)
	webhook := viewWebhook(&tx.Reader, by, d)
	webhook.Secret = d.Secret
	return webhook, err
}

func updateWebhook(tx *store.Tx, by *store.Actor, in protocol.WebhookEdit) (protocol.Webhook, error) {
	d, err := webhooks.changeable(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.Webhook{}, err
	}
	if err := resource.RequireClean(tx, by, "add or change a webhook"); err != nil {
		return protocol.Webhook{}, err
	}
	// Only a new address changes the owner: a person who switches a key's webhook on has not vouched for its address.
	if in.URL.Set && in.URL.Value != viewWebhook(&tx.Reader, by, d).URL {
		d.URL = in.URL.Value
		d.Owner = by.Number
		d.Trouble.RetryAt = 0
		if err := checkAddress(by, d.URL); err != nil {
			return protocol.Webhook{}, err
		}
	}
	if in.Events.Set {
		// The stored place lags over unwanted events, which must not become owed now that they are wanted.
		d.SentThrough, err = tx.SkipToNext(d.SentThrough, d.Events)
		if err != nil {
			return protocol.Webhook{}, err
		}
		d.Events = chosenEvents(in.Events.Value)
	}
	d.Secret = cmp.Or(in.Secret, d.Secret)
	err = webhooks.update(tx, by, d, in.Active)
	return viewWebhook(&tx.Reader, by, d), err
}

// eventMessage shows a webhook the task as its owner could read it now.
func eventMessage(r *store.Reader, d *store.Destination, e *store.Event, reduced bool) (*message, error) {
	t, err := r.Task(e.Task)
	if err != nil {
		return nil, err
	}
	if t.Deleted {
		t = &store.Task{Number: t.Number, Content: t.Content, Status: t.Status, Priority: t.Priority, SourceIngress: t.SourceIngress}
	}
	task, err := work.View(r, r.Actor(d.Owner), t)
	if err != nil {
		return nil, err
	}
	actor := r.Actor(e.Actor)
	payload := protocol.WebhookPayload{Event: e.Type, Seq: e.Seq, Timestamp: e.At, Task: task, Actor: actor.Ref()}
	if payload.Actor.Kind == protocol.ByAgent {
		payload.Agent = &protocol.WebhookAgent{ID: actor.ID, Name: actor.Name, DisplayName: protocol.Text(actor.DisplayName)}
	}
	if reduced {
		reducePayload(&payload)
	}
	return signedMessage(r, d, e.Type, payload)
}
