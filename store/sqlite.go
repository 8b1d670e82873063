package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"delta/protocol"
)

const (
	sqliteReaders = 4
	// Lists build their SQL from their filters, so the number of distinct statements needs a bound.
	maxPrepared = 400

	busyTimeout = 10 * time.Second
)

type sqliteEngine struct {
	pool    *sql.DB
	readers chan *sqliteConn

	writing   sync.Mutex
	writer    *sqliteConn
	scrubOwed bool
}

// fdatasync is as durable as fsync, and skips the file's timestamps. Systems without it keep their own flush.
var preferFdatasync = sync.OnceFunc(func() { _, _ = sqlite.Fdatasync(true) })

func sqliteDSN(path, mode string, pragmas ...string) string {
	query := url.Values{"mode": {mode}, "_pragma": append(pragmas, fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()))}
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + query.Encode()
}

func openSQLitePool(path string) (*sql.DB, error) {
	return sql.Open("sqlite", sqliteDSN(path, "rw",
		"journal_mode(WAL)", "synchronous(FULL)",
		"fullfsync(ON)", // on macOS a plain fsync stops at the drive's cache
		"secure_delete(ON)", "temp_store(MEMORY)", "wal_autocheckpoint(8000)", "journal_size_limit(33554432)"))
}

func openSQLite(ctx context.Context, path string) (engine, error) {
	preferFdatasync()
	if err := prepareSQLiteFile(ctx, path); err != nil {
		return nil, err
	}
	pool, err := openSQLitePool(path)
	if err != nil {
		return nil, err
	}
	e := &sqliteEngine{pool: pool, readers: make(chan *sqliteConn, sqliteReaders)}
	for range sqliteReaders {
		e.readers <- &sqliteConn{pool: pool}
	}
	e.writer = &sqliteConn{pool: pool}
	if err := errors.Join(migrate(ctx, pool, sqliteDialect), e.writer.exec("PRAGMA cache_size = -4000")); err != nil {
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

func (e *sqliteEngine) read(ctx context.Context, look func(conn) error) error {
	select {
	case c, open := <-e.readers:
		if !open {
			return errClosed
		}
		defer func() { e.readers <- c }()
		return c.transact("BEGIN", func() error { return look(c) })
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *sqliteEngine) write(change func(conn, bool) error) error {
	e.writing.Lock()
	defer e.writing.Unlock()
	if e.scrubOwed {
		_ = e.emptyLog(0) // if this fails, the next write tries
	}
	return e.writer.transact("BEGIN IMMEDIATE", func() error { return change(e.writer, false) })
}

// lead needs no election: the home folder's lock admits one daemon.
func (e *sqliteEngine) lead(ctx context.Context, duties func(context.Context)) { duties(ctx) }

var errLongRead = errors.New("a backup, an export or another long read is using them; the first write after it finishes the job")

// scrub empties the write-ahead log, which no read may be using. Writes wait while it waits, so it does so in short spells.
func (e *sqliteEngine) scrub(ctx context.Context) (err error) {
	const spell, spells = 100 * time.Millisecond, 10
	for range spells {
		e.writing.Lock()
		err = e.emptyLog(spell)
		e.writing.Unlock()
		if !errors.Is(err, errLongRead) {
			break
		}
		pause(ctx, 2*spell)
	}
	return err
}

func (e *sqliteEngine) emptyLog(patience time.Duration) error {
	wait := func(length time.Duration) error {
		e.writer.fatal = nil
		return e.writer.exec(fmt.Sprint("PRAGMA busy_timeout = ", length.Milliseconds()))
	}
	var busy, logged, moved int
	err := errors.Join(
		wait(patience),
		e.writer.query("PRAGMA wal_checkpoint(TRUNCATE)", nil, func(r row) error { return r.Scan(&busy, &logged, &moved) }),
		wait(busyTimeout),
	)
	if err == nil && busy != 0 {
		err = errLongRead
	}
	e.scrubOwed = err != nil
	return err
}

func (e *sqliteEngine) dialect() dialect { return sqliteDialect }

func (e *sqliteEngine) close() error {
	for range sqliteReaders {
		(<-e.readers).close()
	}
	close(e.readers)
	e.writer.close()
	return e.pool.Close()
}

// sqliteConn is one connection, opened on first use. Transactions are begun by hand, because database/sql's own
// start a goroutine for every query.
type sqliteConn struct {
	pool     *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	// fatal is an error after which SQLite may have ended the transaction. A further statement would commit alone.
	fatal error
}

func (c *sqliteConn) note(err error) error {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff != sqlite3.SQLITE_CONSTRAINT && failure.Code() != sqlite3.SQLITE_ERROR {
		c.fatal = err
	}
	return err
}

func (c *sqliteConn) transact(begin string, body func() error) error {
	c.fatal = nil
	if err := c.exec(begin); err != nil {
		return explainSQLite(err)
	}
	committed := false
	defer func() {
		if !committed {
			c.fatal = nil
			_ = c.exec("ROLLBACK") // fails where SQLite has already rolled back
		}
	}()
	err := body()
	if err == nil {
		err = c.exec("COMMIT")
	}
	committed = err == nil
	return explainSQLite(err)
}

func (c *sqliteConn) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = c.prepared[query]; statement != nil || c.fatal != nil {
		return statement, c.fatal
	}
	if c.conn == nil {
		if c.conn, err = c.pool.Conn(context.Background()); err != nil {
			return nil, err
		}
	}
	if c.prepared == nil || len(c.prepared) >= maxPrepared {
		c.forgetPrepared()
	}
	if statement, err = c.conn.PrepareContext(context.Background(), query); err != nil {
		return nil, fmt.Errorf("preparing %s: %w", query, err)
	}
	c.prepared[query] = statement
	return statement, nil
}

func (c *sqliteConn) forgetPrepared() {
	for _, statement := range c.prepared {
		_ = statement.Close()
	}
	c.prepared = map[string]*sql.Stmt{}
}

func (c *sqliteConn) exec(query string, args ...any) error {
	statement, err := c.prepare(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return c.note(err)
}

func (c *sqliteConn) query(query string, args []any, each func(row) error) error {
	statement, err := c.prepare(query)
	if err != nil {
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

func (c *sqliteConn) close() {
	if c.conn != nil {
		c.forgetPrepared()
		_ = c.conn.Close()
	}
}

func explainSQLite(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	switch failure.Code() & 0xff {
	case sqlite3.SQLITE_FULL:
		return protocol.DiskFull.Errorf("the daemon's disk is full, so nothing was changed; make room and try again")
	case sqlite3.SQLITE_IOERR:
		return protocol.DiskFull.Errorf("the daemon cannot use its disk (%v); make room or repair it, and try again", failure)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return protocol.Internal.Errorf("the database is damaged (%v); stop the daemon and restore a backup", failure)
	}
	return err
}
