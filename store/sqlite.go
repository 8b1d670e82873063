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
)

const (
	sqliteReaders = 4
	busyTimeout   = 10 * time.Second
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

func openSQLite(ctx context.Context, path string) (engine, error) {
	preferFdatasync()
	if err := prepareSQLiteFile(ctx, path); err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", sqliteDSN(path, "rw",
		"journal_mode(WAL)", "synchronous(FULL)",
		"fullfsync(ON)", // on macOS a plain fsync stops at the drive's cache
		"secure_delete(ON)", "temp_store(MEMORY)", "wal_autocheckpoint(8000)", "journal_size_limit(33554432)"))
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
