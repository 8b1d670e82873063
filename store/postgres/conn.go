package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"delta/protocol"
	"delta/store/engine"
)

const (
	maxBatchStatements = 512
	maxBatchBytes      = 1 << 20
)

var errUnreachable = protocol.Unavailable.Errorf("the daemon cannot reach its database; try again in a moment")

// conn is one connection, opened on first use and again after it is lost. Statements that return nothing wait in a
// batch and travel with the next query or the commit, so that many writes take few round trips.
type conn struct {
	config   *pgx.ConnConfig
	settings []string
	admit    func() error // if set, it may refuse each new connection
	ctx      context.Context

	pg           *pgx.Conn
	transactions int // begun and ended on pg
	translator   translator

	batch      pgx.Batch
	batchBytes int
	begun      bool  // the server has seen the current transaction
	changed    bool  // Exec has been called
	failed     error // the server has aborted the transaction, or the connection is lost
}

func (c *conn) connect() error {
	c.close()
	pg, err := pgx.ConnectConfig(c.ctx, c.config)
	if err != nil {
		return err
	}
	c.pg, c.transactions = pg, 0
	if err := c.setUp(); err != nil {
		c.close()
		return err
	}
	return nil
}

func (c *conn) setUp() error {
	if len(c.settings) > 0 {
		if err := c.script(strings.Join(c.settings, ";")); err != nil {
			return err
		}
	}
	if c.admit == nil {
		return nil
	}
	return c.admit()
}

func (c *conn) connected() bool { return c.pg != nil && !c.pg.IsClosed() }

func (c *conn) close() {
	if c.connected() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.pg.Close(ctx) // the socket is closed in any case
	}
}

// script runs statements at once, unprepared.
func (c *conn) script(statements string) error { return c.pg.PgConn().Exec(c.ctx, statements).Close() }

func (c *conn) transact(ctx context.Context, begin string, body func() error) error {
	c.ctx, c.begun = ctx, false
	defer c.endTransaction()
	c.batch.Queue(begin)
	if err := body(); err != nil {
		return err
	}
	return c.Query("COMMIT", nil, nil)
}

func (c *conn) endTransaction() {
	const idle = 'I'
	if c.connected() && c.pg.PgConn().TxStatus() != idle {
		if err := c.script("ROLLBACK"); err != nil {
			c.close()
		}
	}
	if c.begun {
		c.transactions++
	}
	c.dropBatch()
	c.failed = nil
}

// Exec implements [engine.Conn]. Savepoints are sent at once, so that a failure is charged to the request that caused it.
func (c *conn) Exec(query string, args ...any) error {
	c.changed = true
	verb, _, _ := strings.Cut(query, " ")
	if verb == "ROLLBACK" {
		c.dropBatch()
		if c.connected() {
			c.failed = nil
		}
	}
	isSavepoint := verb == "SAVEPOINT" || verb == "RELEASE" || verb == "ROLLBACK"
	if isSavepoint || c.batch.Len() >= maxBatchStatements || c.batchBytes >= maxBatchBytes {
		return c.Query(query, args, nil)
	}
	return c.queue(query, args)
}

func (c *conn) queue(query string, args []any) error {
	if c.failed != nil {
		return c.failed
	}
	s, err := c.translator.translate(query, args)
	if err != nil {
		return err
	}
	c.batch.Queue(s.sql, s.values...)
	c.batchBytes += s.bytes
	return nil
}

func (c *conn) dropBatch() { c.batch, c.batchBytes = pgx.Batch{}, 0 }

// Query implements [engine.Conn].
func (c *conn) Query(query string, args []any, each func(engine.Row) error) error {
	if err := c.queue(query, args); err != nil {
		return err
	}
	defer c.dropBatch()
	var rowErr error
	sawRow := false
	if each != nil {
		c.batch.QueuedQueries[c.batch.Len()-1].Query(func(rows pgx.Rows) error {
			for rowErr == nil && rows.Next() {
				sawRow = true
				rowErr = each(rows)
			}
			return nil
		})
	}
	var err error
	if c.begun || c.connected() {
		err = c.send()
	}
	// Nothing has happened yet in a transaction that has not begun, so a connection that died while idle is replaced.
	if !c.begun && !sawRow && !c.connected() {
		err = c.reconnectAndSend()
	}
	c.begun = true
	if rowErr != nil && c.connected() && serverCode(err) == "" {
		return rowErr // pgx reports a failed scan as the batch's error too, but the transaction is sound
	}
	if err != nil {
		c.failed = c.explain(err)
		return c.failed
	}
	return rowErr
}

func (c *conn) send() error {
	results := c.pg.SendBatch(c.ctx, &c.batch)
	defer func() { _ = results.Close() }() // frees the connection if reading a row panics
	return results.Close()
}

func (c *conn) reconnectAndSend() error {
	if err := c.connect(); err != nil {
		return err
	}
	// A batch that has been sent remembers the prepared statements of the old connection.
	sent := c.batch.QueuedQueries
	c.batch = pgx.Batch{}
	for _, q := range sent {
		c.batch.Queue(q.SQL, q.Arguments...).Fn = q.Fn
	}
	return c.send()
}

// The codes are those of PostgreSQL's manual, under "PostgreSQL Error Codes".
const (
	diskFull         = "53100"
	readOnly         = "25006" // as a failover can leave a server
	cannotConnectNow = "57P03" // it is starting, stopping or recovering
)

// serverCode is empty for an error that did not come from the server.
func serverCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (c *conn) explain(err error) error {
	code := serverCode(err)
	switch {
	case errors.Is(err, errRewound):
		return err
	case code == diskFull:
		return protocol.DiskFull.Errorf("the database's disk is full, so nothing was changed; make room and try again")
	case !c.connected(), code == readOnly, c.ctx.Err() != nil:
		c.close()
		return fmt.Errorf("%w (%v)", errUnreachable, err) //nolint:errorlint // a cancelled statement is no cancelled call
	}
	return err
}
