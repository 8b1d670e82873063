package daemon

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"delta/daemon/access"
	"delta/daemon/api"
	"delta/daemon/decision"
	"delta/daemon/inbox"
	"delta/daemon/stream"
	"delta/daemon/work"
	"delta/store"
)

// features are wired after the core, each from a wire_*.go file of its own.
var features []func(*Daemon) error

func (d *Daemon) wire() error {
	d.api = api.New(d.db, d.config.Log, api.Limits{CallsPerSecond: d.config.CallsPerSecond, Connections: d.config.ConnectionsPerKey})
	d.inbox = inbox.Bind(d.api)
	d.figures = &work.Figures{CallsPerSecond: d.config.CallsPerSecond}
	d.figures.Bind(d.api)
	access.Bind(d.api)
	stream.Bind(d.api)

	waiters := work.Bind(d.api, decision.Bind(d.api))
	d.everywhere = append(d.everywhere, waiters.Run)
	d.lead(work.Expiry(d.db))
	d.inbox.Add(work.Inbox)
	d.inbox.Add(decision.Inbox)

	for _, wire := range features {
		if err := wire(d); err != nil {
			return err
		}
	}
	return nil
}

// runner is background work, such as a duty.Loop or a duty.Consumer.
type runner interface {
	Run(context.Context, *store.DB, *slog.Logger)
}

// lead adds work that must run once, however many daemons share the database.
func (d *Daemon) lead(duty runner) {
	d.leading = append(d.leading, func(ctx context.Context) { duty.Run(ctx, d.db, d.config.Log) })
}

// PublicURL is where people reach the daemon, with no slash at the end.
func (d *Daemon) PublicURL() string { return strings.TrimRight(cmp.Or(d.config.PublicURL, d.URL), "/") }

// Unbound lists the operations in the catalogue that have no handler.
func (d *Daemon) Unbound() []string { return d.api.Unbound() }
