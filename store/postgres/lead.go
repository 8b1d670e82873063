package postgres

import (
	"context"
	"sync"
	"time"

	"delta/store/engine"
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
func (e *Engine) session(ctx context.Context, c *conn, use func() error) {
	defer c.close()
	for ctx.Err() == nil {
		c.ctx, c.failed, c.begun = ctx, nil, true
		err := c.connect()
		if err == nil {
			_ = use() // whatever went wrong, a new connection is the cure
			c.close()
		} else if ctx.Err() == nil {
			e.noteAbsence(err)
		}
		engine.Sleep(ctx, reconnectAfter)
	}
}

// noteAbsence learns from a failure to connect. A server that is recovering from a crash answers, but renews no lease.
func (e *Engine) noteAbsence(err error) {
	code := serverCode(err)
	if code == "" {
		e.calls.abandon()
	}
	if code == "" || code == cannotConnectNow || code == readOnly {
		e.clock.skipped.Store(true)
	}
}

// Lead implements [engine.Engine].
func (e *Engine) Lead(ctx context.Context, duties func(context.Context)) {
	c := e.checkedConn(leadSilenceRule)
	e.session(ctx, c, func() error {
		if err := e.awaitLead(ctx, c); err != nil {
			return err
		}
		// Duties start from what this daemon knows of the log.
		if err := e.options.Sync(ctx); err != nil {
			return err
		}
		var running sync.WaitGroup
		defer running.Wait()
		term, end := context.WithCancel(ctx)
		defer end()
		running.Go(func() { duties(term) })
		for {
			engine.Sleep(ctx, leadTurn)
			if _, err := e.evaluateInTime(ctx, c, "0"); err != nil {
				return err
			}
		}
	})
}

func (e *Engine) awaitLead(ctx context.Context, c *conn) error {
	for {
		won, err := e.evaluateInTime(ctx, c, "pg_try_advisory_lock(?)::int", e.lock(leadLock))
		if err != nil {
			return err
		}
		if won == 1 {
			return nil
		}
		engine.Sleep(ctx, leadTurn)
	}
}

func (e *Engine) evaluateInTime(ctx context.Context, c *conn, expression string, args ...any) (int64, error) {
	limited, cancel := context.WithTimeout(ctx, 2*leadTurn)
	defer cancel()
	c.ctx = limited
	return e.evaluate(c, expression, args...)
}
