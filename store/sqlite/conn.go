package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	driver "modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"delta/protocol"
	"delta/store/engine"
)

// Lists build their SQL from their filters, so the number of distinct statements needs a bound.
const maxPrepared = 400

// Conn is one connection, opened on first use. Transactions are begun by hand, because database/sql's own start a
// goroutine for every query.
type Conn struct {
	pool     *sql.DB
	onDamage func(error) // may be nil

	conn     *sql.Conn
	handle   uintptr // SQLite's own, for interrupting
	prepared map[string]*sql.Stmt
	reading  context.Context // of the snapshot that is open, or nil
	// fatal is an error after which SQLite may have ended the transaction. A further statement would commit alone.
	fatal error
}

// Mode says how [Connect] opens a file.
type Mode string

// The modes.
const (
	ReadOnly  Mode = "ro"
	ReadWrite Mode = "rw"
)

// Connect opens a file that exists, apart from any [Engine]. The connection must be closed.
func Connect(path string, mode Mode) (*Conn, error) { return connect(dataSource(path, mode)) }

// Temporary makes a private, empty database that is gone once it is closed, even after a crash.
func Temporary() (*Conn, error) { return connect("") }

func connect(source string) (*Conn, error) {
	pool, err := sql.Open("sqlite", source)
	if err != nil {
		return nil, err
	}
	return &Conn{pool: pool}, nil
}

// Close ends a connection that [Connect] or [Temporary] made.
func (c *Conn) Close() error {
	c.release()
	return c.pool.Close()
}

func (c *Conn) release() {
	if c.conn != nil {
		c.forgetPrepared()
		_ = c.conn.Close()
	}
}

func (c *Conn) open() error {
	if c.conn != nil {
		return nil
	}
	conn, err := c.pool.Conn(context.Background())
	if err != nil {
		return c.note(err)
	}
	handle, err := handleOf(conn)
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	c.conn, c.handle = conn, handle
	return nil
}

// resultCode is SQLITE_OK for an error that is not SQLite's.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return sqlite3.SQLITE_OK
}

// IsDamage reports whether a statement failed because the file is damaged.
func IsDamage(err error) bool {
	code := resultCode(err)
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, ErrDamaged)
}

func (c *Conn) note(err error) error {
	switch resultCode(err) {
	case sqlite3.SQLITE_OK, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_ERROR:
		return err
	}
	c.fatal = err
	if c.onDamage != nil && IsDamage(err) {
		c.onDamage(err)
	}
	return err
}

// Snapshot runs body in a read transaction, whose statements stop when ctx ends.
func (c *Conn) Snapshot(ctx context.Context, body func() error) error {
	err := c.transact("BEGIN", func() error {
		c.reading = ctx
		defer func() { c.reading = nil }()
		stop := c.interruptWhenDone(ctx)
		defer stop()
		return body()
	})
	if resultCode(err) == sqlite3.SQLITE_INTERRUPT {
		return ctx.Err()
	}
	return err
}

func (c *Conn) transact(begin string, body func() error) error {
	c.fatal = nil
	if err := c.Exec(begin); err != nil {
		return explain(err)
	}
	committed := false
	defer func() {
		if !committed {
			c.fatal = nil
			_ = c.Exec("ROLLBACK") // fails where SQLite has already rolled back
		}
	}()
	if err := body(); err != nil {
		return explain(err)
	}
	if err := c.Exec("COMMIT"); err != nil {
		return explain(err)
	}
	committed = true
	return nil
}

func (c *Conn) prepare(query string) (*sql.Stmt, error) {
	if c.fatal != nil {
		return nil, c.fatal
	}
	if statement := c.prepared[query]; statement != nil {
		return statement, nil
	}
	if err := c.open(); err != nil {
		return nil, err
	}
	if c.prepared == nil || len(c.prepared) >= maxPrepared {
		c.forgetPrepared()
	}
	statement, err := c.conn.PrepareContext(context.Background(), query)
	if err != nil {
		return nil, fmt.Errorf("preparing %s: %w", query, c.note(err))
	}
	c.prepared[query] = statement
	return statement, nil
}

func (c *Conn) forgetPrepared() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	c.prepared = map[string]*sql.Stmt{}
}

// Exec implements [engine.Conn]. With no arguments, it also takes a script of several statements.
func (c *Conn) Exec(query string, args ...any) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	_, err = statement.Exec(args...)
	return c.note(err)
}

// Query implements [engine.Conn].
func (c *Conn) Query(query string, args []any, each func(engine.Row) error) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	if err := c.cancelled(); err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return c.note(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return c.note(rows.Err())
}

func (c *Conn) cancelled() error {
	if c.reading == nil {
		return nil
	}
	return c.reading.Err()
}

func explain(err error) error {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return err
	}
	switch resultCode(failure) {
	case sqlite3.SQLITE_FULL:
		return protocol.DiskFull.Errorf("the daemon's disk is full, so nothing was changed; make room and try again")
	case sqlite3.SQLITE_IOERR:
		return protocol.DiskFull.Errorf("the daemon cannot use its disk (%v); make room or repair it, and try again", failure)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return damageError(failure)
	}
	return err
}
