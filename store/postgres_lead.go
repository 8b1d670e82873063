package store

import (
	"context"
	"sync"
	"time"
)

const (
	reconnectAfter = 200 * time.Millisecond

	// Each daemon asks for the lead, or shows that it is alive to keep it, this often. Waiting in the server for the lock
	// would hold a snapshot, which stops vacuuming. The server ends a session that has been silent for three turns, and
	// its daemon has given up by then, so a successor leads within four.
	leadTurn        = time.Second
	leadSilenceRule = "SET idle_session_timeout = '3s'"
)

// session keeps a connection until ctx ends, and runs use each time it has been made.
func (e *postgresEngine) session(ctx context.Context, c *postgresConn, use func() error) {
	defer c.close()
	for ctx.Err() == nil {
		c.ctx, c.failed, c.begun = ctx, nil, true
		if err := c.connect(); err == nil {
			_ = use() // whatever went wrong, a new connection is the cure
			c.close()
		} else if ctx.Err() == nil {
			e.noteAbsence(err)
		}
		pause(ctx, reconnectAfter)
	}
}

// noteAbsence learns from a failure to connect. A server that is recovering from a crash answers, but renews no lease.
func (e *postgresEngine) noteAbsence(err error) {
	switch serverCode(err) {
	case "":
		e.calls.abandon()
		fallthrough
	case cannotConnectNow, readOnly:
		e.clock.skipped.Store(true)
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

func (e *postgresEngine) lead(ctx context.Context, duties func(context.Context)) {
	c := e.checkedConn(leadSilenceRule)
	ask := func(expression string, args ...any) (int64, error) {
		var cancel func()
		c.ctx, cancel = context.WithTimeout(ctx, 2*leadTurn)
		defer cancel()
		return e.ask(c, expression, args...)
	}
	e.session(ctx, c, func() error {
		for {
			won, err := ask("pg_try_advisory_lock(?)::int", e.lock(leadLock))
			if err != nil {
				return err
			} else if won == 1 {
				break
			}
			pause(ctx, leadTurn)
		}
		// Duties start from what this daemon knows of the log.
		if err := e.db.Sync(ctx); err != nil {
			return err
		}
		var running sync.WaitGroup
		defer running.Wait()
		term, end := context.WithCancel(ctx)
		defer end()
		running.Go(func() { duties(term) })
		for {
			pause(ctx, leadTurn)
			if _, err := ask("0"); err != nil {
				return err
			}
		}
	})
}
