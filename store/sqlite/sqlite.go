// Package sqlite runs the store on one SQLite file, with one writer and a pool of readers.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	driver "modernc.org/sqlite"

	"delta/protocol"
	"delta/store/engine"
)

const (
	pooledReaders = 4
	busyTimeout   = 10 * time.Second
)

// Schema is what the engine must know of the store's tables.
type Schema struct {
	// Migrate brings a database up to date.
	Migrate func(context.Context, *sql.DB) error
	// Version reads a database's format, and fails if the file is not one of Delta's.
	Version func(engine.Conn) (int64, error)
	// CheckVersion refuses a format that is too new.
	CheckVersion func(path string, version int64) error
}

// Engine implements [engine.Engine].
type Engine struct {
	pool    *sql.DB
	readers chan *Conn
	damage  atomic.Pointer[error]

	justChecked atomic.Bool // all of the file, as it was opened
	checking    sync.Mutex  // held over each snapshot of a check, for which a scrub must wait

	writing   sync.Mutex
	writer    *Conn
	scrubOwed bool
}

// fdatasync is as durable as fsync, and skips the file's timestamps. Systems without it keep their own flush.
var preferFdatasync = sync.OnceFunc(func() { _, _ = driver.Fdatasync(true) })

func dataSource(path string, mode Mode, pragmas ...string) string {
	pragmas = append(pragmas, fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()))
	query := url.Values{"mode": {string(mode)}, "_pragma": pragmas}
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + query.Encode()
}

// Open opens the file, and creates or migrates it as needed.
func Open(ctx context.Context, path string, schema Schema) (*Engine, error) {
	preferFdatasync()
	checked, err := prepareFile(ctx, path, schema)
	if err != nil {
		return nil, err
	}
	pool, err := sql.Open("sqlite", dataSource(path, ReadWrite,
		"journal_mode(WAL)", "synchronous(FULL)",
		"fullfsync(ON)", // on macOS a plain fsync stops at the drive's cache
		"secure_delete(ON)", "temp_store(MEMORY)", "wal_autocheckpoint(8000)", "journal_size_limit(33554432)"))
	if err != nil {
		return nil, err
	}
	e := &Engine{pool: pool, readers: make(chan *Conn, pooledReaders)}
	for range pooledReaders {
		e.readers <- e.newConn()
	}
	e.writer = e.newConn()
	e.justChecked.Store(checked)
	if err := schema.Migrate(ctx, pool); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	if err := e.writer.Exec("PRAGMA cache_size = -4000"); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) newConn() *Conn { return &Conn{pool: e.pool, onDamage: e.noteDamage} }

// Read implements [engine.Engine].
func (e *Engine) Read(ctx context.Context, look func(engine.Conn) error) error {
	select {
	case c, open := <-e.readers:
		if !open {
			return engine.ErrClosed
		}
		defer func() { e.readers <- c }()
		return c.Snapshot(ctx, func() error { return look(c) })
	case <-ctx.Done():
		return ctx.Err()
	}
}

// ReadLong implements [engine.Engine].
func (e *Engine) ReadLong(ctx context.Context, look func(engine.Conn) error) error {
	c := e.newConn()
	defer c.release()
	return c.Snapshot(ctx, func() error { return look(c) })
}

// Write implements [engine.Engine].
func (e *Engine) Write(change func(engine.Conn, bool) error) error {
	e.writing.Lock()
	defer e.writing.Unlock()
	if e.scrubOwed {
		_ = e.emptyLog(0) // if this fails, the next write tries
	}
	return e.writer.transact("BEGIN IMMEDIATE", func() error { return change(e.writer, false) })
}

// Follow does nothing: a file has one daemon.
func (*Engine) Follow() {}

// Broadcast does nothing: a file has one daemon.
func (*Engine) Broadcast(protocol.Signal) {}

// Lead needs no election: the home folder's lock admits one daemon.
func (*Engine) Lead(ctx context.Context, duties func(context.Context)) { duties(ctx) }

// Incarnation is new each time, because a file can be replaced whenever no daemon has it open.
func (*Engine) Incarnation(engine.Conn) (string, error) { return string(protocol.NewID()), nil }

// Close implements [engine.Engine].
func (e *Engine) Close() error {
	for range pooledReaders {
		reader := <-e.readers
		reader.release()
	}
	close(e.readers)
	e.writer.release()
	return e.pool.Close()
}
