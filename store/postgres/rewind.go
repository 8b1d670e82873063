package postgres

import (
	"delta/protocol"
	"delta/store/engine"
)

var errRewound = protocol.Unavailable.Errorf("the database has lost events that this daemon has seen, as after a restore or a failover " +
	"to a replica that was behind; check that it is the right database, and restart every daemon")

// EventStamp tells an event from another that has the same number.
type EventStamp struct {
	Seq  int64
	At   protocol.Time
	Type protocol.EventType
}

// Saw must be told of each event that this daemon learns of.
func (e *Engine) Saw(event EventStamp) { e.latest.Store(&event) }

func (e *Engine) loadLatestEvent(c *conn) error {
	return c.Query("SELECT seq, at, type FROM events ORDER BY seq DESC LIMIT 1", nil, func(row engine.Row) error {
		var latest EventStamp
		if err := row.Scan(&latest.Seq, &latest.At, &latest.Type); err != nil {
			return err
		}
		e.Saw(latest)
		return nil
	})
}

// checkedConn returns a connection that refuses a database whose history has gone back. Numbers are used again there,
// so the daemon would take new events for ones that it knows, and miss even a revocation. No connection outlives a
// failover, so each new one is checked.
func (e *Engine) checkedConn(settings ...string) *conn {
	c := &conn{config: e.config, settings: settings}
	c.admit = func() error {
		known := e.latest.Load()
		if known == nil {
			return nil
		}
		var found bool
		row := c.pg.QueryRow(c.ctx, "SELECT EXISTS (SELECT 1 FROM events WHERE seq = $1 AND at = $2 AND type = $3)",
			known.Seq, int64(known.At), string(known.Type))
		if err := row.Scan(&found); err != nil {
			return err
		}
		if !found {
			return errRewound
		}
		return nil
	}
	return c
}
