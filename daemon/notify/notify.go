// Package notify sends things out of the daemon: task events to webhooks, and questions and reports to people's channels.
//
// Both are destinations, each with its own place in the event log and its own courier, so that nothing is lost in a
// restart and a slow receiver delays no other.
package notify

import (
	"net/url"

	"delta/daemon/api"
	"delta/daemon/decision"
	"delta/daemon/report"
	"delta/protocol"
	"delta/store"
)

// Service manages webhooks and channels, and serves them when it is run.
type Service struct {
	db       *store.DB
	links    decision.Links
	reporter report.Reporter
	sender   sender
}

// Bind serves webhooks and channels.
func Bind(s *api.Server, links decision.Links, reporter report.Reporter) *Service {
	service := &Service{db: s.DB, links: links, reporter: reporter, sender: newSender()}
	api.Read(s, protocol.WebhooksList, listWebhooks)
	api.Write(s, protocol.WebhooksCreate, createWebhook)
	api.Write(s, protocol.WebhooksUpdate, updateWebhook)
	api.Write(s, protocol.WebhooksDelete, webhooks.remove)
	api.Read(s, protocol.WebhooksDeliveries, webhooks.deliveries)

	api.Read(s, protocol.ChannelsList, listChannels)
	api.Write(s, protocol.ChannelsCreate, service.createChannel)
	api.Write(s, protocol.ChannelsUpdate, service.updateChannel)
	api.Write(s, protocol.ChannelsDelete, channels.remove)
	api.Read(s, protocol.ChannelsDeliveries, channels.deliveries)
	api.Handle(s, protocol.ChannelsTest, service.tester(channels))
	api.Handle(s, protocol.WebhooksTest, service.tester(webhooks))
	return service
}

// ownerProblem says why a destination may be sent nothing more: it must not outlast its owner's right to read.
func ownerProblem(directory *store.Directory, d *store.Destination) string {
	least := familyOf(d).leastRole
	if owner := directory.Actor(d.Owner); !owner.Active || !owner.Role.AtLeast(least) {
		return owner.Name + ", who chose its address, is no longer an " + string(least)
	}
	return ""
}

func wireState(d *store.Destination) protocol.DeliveryState {
	return protocol.DeliveryState{Active: d.Active, FailureCount: d.Trouble.Failures, LastError: protocol.Text(d.Trouble.LastError), RetryAt: d.Trouble.RetryAt}
}

// origin is the part of a destination's address that holds no credential.
func origin(d *store.Destination) string {
	address, err := url.Parse(d.URL)
	if err != nil {
		return ""
	}
	return address.Scheme + "://" + address.Host
}

func title(d *store.Destination) string {
	if d.IsChannel() {
		return d.Name
	}
	return origin(d)
}

// Inbox lists the channels that are failing, and the webhooks that the daemon has switched off.
func Inbox(r *store.Reader) (items []protocol.InboxItem, err error) {
	destinations, err := r.Destinations()
	for _, d := range destinations {
		item := protocol.InboxItem{Kind: protocol.InboxChannel, Ref: protocol.Text(d.ID), Title: title(&d) + ": " + d.Trouble.LastError, Since: d.Trouble.Since}
		if !d.IsChannel() {
			item.Kind = protocol.InboxWebhook
		}
		if d.Trouble.LastError != "" && (d.IsChannel() || !d.Active) {
			items = append(items, item)
		}
	}
	return items, err
}
