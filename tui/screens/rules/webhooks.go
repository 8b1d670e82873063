package rules

import (
	"cmp"
	"net/url"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/render"
	"delta/tui/screen"
	"delta/tui/widget"
)

type webhooks struct {
	*widget.List[protocol.Webhook]
	host       screen.Host
	deliveries data.Query[[]protocol.Delivery]
}

func newWebhooks(host screen.Host) *webhooks {
	list := widget.NewList(widget.ListConfig[protocol.Webhook]{
		Name:    "Webhooks",
		Columns: []look.Column{{Title: "SENDS TO"}, {Title: "EVENTS", Width: 6, Right: true}, {Title: "STATE", Width: 9}},
		ID:      func(hook protocol.Webhook) string { return string(hook.ID) },
		Cells: func(hook protocol.Webhook) []look.Line {
			events := cmp.Or(len(hook.Events), len(protocol.WebhookEvents))
			return []look.Line{look.Plain.Cell(receiver(hook)), look.Muted.Textf("%d", events), render.OnOff(hook.Active, hook.FailureCount)}
		},
		Copy: receiver,
	})
	return &webhooks{List: list, host: host}
}

// receiver is the host of a webhook's address. The rest may hold a credential.
func receiver(hook protocol.Webhook) string {
	address, err := url.Parse(hook.URL)
	if err != nil {
		return ""
	}
	return address.Host
}

func eventNames(hook protocol.Webhook) string {
	var names []string
	for _, kind := range hook.Events {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

func (m *webhooks) Load() {
	s := m.host.Session()
	m.Watch(s, data.Read(protocol.WebhooksList, protocol.None{}), data.High.On(data.WebhookEvents))
	if hook, ok := m.Selected(); ok {
		s.WatchDeliveries(&m.deliveries, protocol.WebhooksDeliveries, hook.ID)
	}
}

func (m *webhooks) Preview(p *look.Page) look.Line {
	s := m.host.Session()
	hook := m.Current()
	p.Headline(false, receiver(hook))
	p.Gap()
	p.Field("Events", look.Code.Text(cmp.Or(eventNames(hook), "all")))
	drawCreator(p, s, hook.Owner, hook.CreatedAt, false)
	render.DeliveryState(p, s, hook.DeliveryState)
	render.Deliveries(p, s, &m.deliveries)
	return look.Title.Text("Webhook")
}

func (m *webhooks) Empty(p *look.Page) {
	p.Advice("No other system is told about tasks.", look.Hint("n", "adds an address that gets signed events."))
}

func (m *webhooks) Actions() []widget.Action {
	hook := m.Current()
	return []widget.Action{
		widget.WriteKey("n", "add", m.add),
		widget.RowWriteKey("e", "edit", func() { m.edit(hook) }),
		manage.SendTest(m.host, protocol.WebhooksTest, hook.ID),
		manage.Switch(m.host, hook.Active, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: hook.ID, Active: new(!hook.Active)}),
		manage.Remove(m.host, manage.Removal{
			Kind: "webhook", Name: receiver(hook), Op: protocol.WebhooksDelete, ID: hook.ID,
			Consequence: "Its log of deliveries goes too.",
		}),
	}
}

func eventsField(names string) *widget.Field {
	return widget.LineField("Events", names, "all, or some such as task.completed")
}

func (m *webhooks) add() {
	address := widget.LineField("Address", "", "https://")
	events := eventsField("")
	secret := widget.SecretField("Secret", "only if the receiver chooses it")
	submit := func() data.Job {
		hook := protocol.NewWebhook{URL: address.Text(), Events: widget.Items[protocol.EventType](events), Secret: secret.Text()}
		return manage.SecretJob(m.host, protocol.WebhooksCreate, hook, webhookSecret)
	}
	m.host.Open(&widget.Form{Title: "Add a webhook", Verb: "add", Fields: []*widget.Field{address, events, secret}, Submit: submit})
}

func webhookSecret(home client.Home, hook protocol.Webhook) manage.Secret {
	return manage.Secret{
		Title: "Added the webhook",
		Value: hook.Secret,
		Path:  manage.SecretPath(home, "webhook", hook.ID),
		Usage: "The receiver checks each request's signature with it.",
	}
}

func (m *webhooks) edit(hook protocol.Webhook) {
	address := widget.LineField("Address", "", "unchanged")
	events := eventsField(eventNames(hook))
	secret := widget.SecretField("Secret", "unchanged")
	submit := func() data.Job {
		edit := protocol.WebhookEdit{
			ID:     hook.ID,
			URL:    widget.Edited(address, address.Text()),
			Events: widget.Edited(events, widget.Items[protocol.EventType](events)),
			Secret: secret.Text(),
		}
		return data.Write(protocol.WebhooksUpdate, edit, "Saved the webhook")
	}
	m.host.Open(&widget.Form{Title: "Edit the webhook", Verb: "save", Fields: []*widget.Field{address, events, secret}, Submit: submit})
}
