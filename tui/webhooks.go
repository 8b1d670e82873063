package tui

import (
	"cmp"
	"net/url"
	"strings"

	"delta/protocol"
	"delta/tui/look"
)

type webhooks struct {
	*shell
	listOf[protocol.Webhook]
	deliveries query[[]protocol.Delivery]
}

func newWebhooks(sh *shell) *webhooks {
	w := &webhooks{shell: sh}
	w.init("Webhooks", []look.Column{{Title: "SENDS TO"}, {Title: "EVENTS", Width: 6, Right: true}, {Title: "STATE", Width: 9}},
		func(hook protocol.Webhook) string { return string(hook.ID) },
		func(hook protocol.Webhook) []look.Line {
			return []look.Line{
				look.Plain.Cell(hostOf(hook)), look.Muted.Textf("%d", cmp.Or(len(hook.Events), len(protocol.WebhookEvents))), switchMark(hook.Active, hook.FailureCount),
			}
		}, hostOf)
	return w
}

// hostOf leaves out the rest of the address, which may hold a credential.
func hostOf(hook protocol.Webhook) string {
	address, err := url.Parse(hook.URL)
	if err != nil {
		return ""
	}
	return address.Host
}

func eventNames(hook protocol.Webhook) string {
	return strings.Join(each(hook.Events, func(kind protocol.EventType) string { return string(kind) }), ", ")
}

func (w *webhooks) load() {
	w.want(w.shell, "", about("webhook"), read(w, protocol.WebhooksList, protocol.None{}))
	if hook, ok := w.selected(); ok {
		w.wantDeliveries(&w.deliveries, protocol.WebhooksDeliveries, hook.ID)
	}
}

func (w *webhooks) preview(p *look.Page) look.Line {
	hook := w.current()
	p.Headline(false, hostOf(hook))
	p.Gap()
	p.Field("Events", look.Code.Text(cmp.Or(eventNames(hook), "all")))
	p.Field("Made by", look.Dotted(actor(hook.Owner), w.ago(hook.CreatedAt)))
	w.drawDeliveryState(p, hook.DeliveryState)
	w.drawDeliveries(p, w.deliveries)
	return look.Title.Text("Webhook")
}

func (w *webhooks) empty(p *look.Page) {
	advise("No other system is told about tasks.", look.Hint("n", "adds an address that gets signed events."))(p)
}

func (w *webhooks) actions() []action {
	sh, hook := w.shell, w.current()
	events := func(value string) *field { return lineField("Events", value, "all, or some such as task.completed") }
	return []action{
		does("n", "add", func() {
			address, wanted, given := lineField("Address", "", "https://"), events(""), secretField("Secret", "only if the receiver chooses it")
			sh.form("Add a webhook", "add", func() job {
				in := protocol.NewWebhook{URL: address.text(), Events: itemsAs[protocol.EventType](wanted), Secret: given.text()}
				return secretJob(sh, protocol.WebhooksCreate, in, func(made protocol.Webhook) secret {
					return secret{"Added the webhook", made.Secret, sh.secretFile("webhook", made.ID), "The receiver checks each request's signature with it."}
				})
			}, address, wanted, given).open()
		}),
		alters("e", "edit", func() {
			address, wanted, given := lineField("Address", "", "unchanged"), events(eventNames(hook)), secretField("Secret", "unchanged")
			sh.form("Edit the webhook", "save", func() job {
				return write(sh, protocol.WebhooksUpdate, protocol.WebhookEdit{
					ID: hook.ID, URL: edit(address, address.text()), Events: edit(wanted, itemsAs[protocol.EventType](wanted)), Secret: given.text(),
				}, "Saved the webhook")
			}, address, wanted, given).open()
		}),
		testAction(sh, protocol.WebhooksTest, hook.ID),
		switchAction(sh, hook.Active, protocol.WebhooksUpdate, protocol.WebhookEdit{ID: hook.ID, Active: new(!hook.Active)}),
		removeAction(sh, "webhook", hostOf(hook), "Its log of deliveries goes too.", protocol.WebhooksDelete, hook.ID),
	}
}
