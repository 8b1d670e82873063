package daemontest

import (
	"delta/daemon"
	"delta/protocol"
	"delta/store"
)

// Offline stops the daemon, hands its database to use, and starts the daemon again.
func (d *Daemon) Offline(use func(*store.DB) error) {
	d.T.Helper()
	d.Stop()
	Must(d.T, daemon.Offline(d.T.Context(), d.Config, use))
	d.Resume()
}

// Seed is [Daemon.Offline] for one write, which is the quick way to very many rows.
func (d *Daemon) Seed(change func(*store.Tx) error) {
	d.T.Helper()
	d.Offline(func(db *store.DB) error { return db.Write(d.T.Context(), change) })
}

// AllEvents returns all the events that the caller may see.
func (c *Caller) AllEvents() []protocol.Event {
	c.T.Helper()
	var events []protocol.Event
	filter := protocol.EventFilter{Limit: protocol.MaxPage}
	for {
		page := Call(c, protocol.EventsList, filter)
		if len(page) == 0 {
			return events
		}
		events = append(events, page...)
		filter.After = page[len(page)-1].Seq
	}
}

// InSteps runs a heavy call, and ends the test unless it makes that many events of a type, in more than one transaction.
// Every write that waits is served between two of those.
func (d *Daemon) InSteps(kind protocol.EventType, want int, call func()) {
	d.T.Helper()
	d.Clock.Tick()
	began := d.Now()
	call()
	count := 0
	transactions := map[protocol.Time]bool{}
	for _, e := range d.Operator.AllEvents() {
		if e.Type == kind && e.At > began {
			count++
			transactions[e.At] = true
		}
	}
	Equal(d.T, "events of the type "+string(kind), count, want)
	if len(transactions) < 2 {
		d.T.Fatalf("all %d events of the type %s came in one transaction", count, kind)
	}
}
