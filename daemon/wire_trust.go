package daemon

import (
	"context"

	"delta/daemon/decision"
	"delta/daemon/facts"
	"delta/daemon/history"
	"delta/daemon/notify"
	"delta/daemon/refusal"
)

func init() { features = append(features, wireTrust) }

func wireTrust(d *Daemon) error {
	facts.Bind(d.api)
	d.inbox.Add(facts.Inbox)

	links := decision.Links{PublicURL: d.PublicURL()}
	links.Bind(d.api)
	d.lead(notify.Bind(d.api, links))
	d.inbox.Add(notify.Inbox)
	d.figures.Webhooks = notify.CountWebhooks

	history.Bind(d.api)
	d.everywhere = append(d.everywhere, func(ctx context.Context) { history.Forgetting(d.db).Run(ctx, d.db, d.config.Log) })

	refusal.Bind(d.api)
	d.inbox.Add(refusal.Inbox)
	return nil
}
