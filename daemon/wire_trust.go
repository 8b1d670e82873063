package daemon

import (
	"time"

	"delta/daemon/decision"
	"delta/daemon/facts"
	"delta/daemon/notify"
	"delta/daemon/refusal"
)

func init() { features = append(features, wireTrust) }

func wireTrust(d *Daemon) error {
	d.facts().Bind(d.api)
	d.inbox.Add(facts.Inbox)

	links := decision.Links{PublicURL: d.PublicURL()}
	links.Bind(d.api)
	d.lead(notify.Bind(d.api, links))
	d.inbox.Add(notify.Inbox)
	d.figures.Webhooks = notify.CountWebhooks

	refusal.Bind(d.api)
	d.inbox.Add(refusal.Inbox)
	return nil
}

func (d *Daemon) facts() facts.Book {
	return facts.Book{StaleAfter: time.Duration(d.config.StaleAfterDays) * 24 * time.Hour}
}
