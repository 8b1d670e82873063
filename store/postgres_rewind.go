package store

import (
	"strconv"

	"delta/protocol"
)

var errRewound = protocol.Unavailable.Errorf("the database has lost events that this daemon has seen, as after a restore or a failover " +
	"to a replica that was behind; check that it is the right database, and restart every daemon")

// watchHistory keeps the latest event that this daemon knows of, starting from the table's.
func (e *postgresEngine) watchHistory(r *Reader) error {
	latest, err := r.Events(EventQuery{Latest: true, Limit: 1})
	if len(latest) > 0 {
		e.latest.Store(latest[0])
	}
	e.db.Observe(e.latest.Store)
	return err
}

// checkedConn returns a connection that refuses a database whose history has gone back. Numbers are used again there,
// so the daemon would take new events for ones that it knows, and miss even a revocation. No connection outlives a
// failover, so each new one is checked.
func (e *postgresEngine) checkedConn(settings ...string) *postgresConn {
	c := newPostgresConn(&e.config.Config, settings...)
	c.admit = func() error {
		known := e.latest.Load()
		if known == nil {
			return nil
		}
		same := [][]byte{strconv.AppendInt(nil, known.Seq, 10), strconv.AppendInt(nil, int64(known.At), 10), []byte(known.Type)}
		found := c.pg.ExecParams(c.ctx, "SELECT 1 FROM events WHERE seq = $1 AND at = $2 AND type = $3", same, nil, nil, nil).Read()
		if found.Err == nil && len(found.Rows) == 0 {
			return errRewound
		}
		return found.Err
	}
	return c
}
