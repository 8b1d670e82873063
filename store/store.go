// Package store holds all of Delta's SQL, its migrations and its write path.
//
// Reads run in a snapshot, through a [Reader]. Writes run one after another in a [Tx]; those that wait together share
// one transaction and one flush. Every change appends to a hash-chained log, which the rest of the daemon follows.
// The store holds no rules about who may do what.
package store

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"delta/protocol"
	"delta/store/clock"
	"delta/store/engine"
	"delta/store/sqlite"
)

// Each long read has a connection of its own.
const maxLongReads = 8

// ErrTooManyLongReads is how [DB.ReadLong] refuses to start.
var ErrTooManyLongReads = protocol.Unavailable.Errorf("%d exports or checks of the whole database are running; try again when one has ended", maxLongReads)

// Options say which database to open.
type Options struct {
	// Location is a SQLite file's path, or a postgres:// URL.
	Location string
	Clock    clock.Clock
	// StaleAfter is how long a fact stays fresh.
	StaleAfter time.Duration
	// Zone says when a day begins; by default UTC.
	Zone *time.Location
}

// DB is an open database.
type DB struct {
	Clock clock.Clock
	Zone  *time.Location

	staleAfter time.Duration
	engine     engine.Engine
	file       *sqlite.Engine // the same engine, or nil on PostgreSQL
	dialect    dialect
	longReads  chan struct{} // holds a value for each that is running
	directory  atomic.Pointer[Directory]
	feed       feed
	signals    signals
	writer     writer
	closing    sync.Once
}

// Open opens the database, and creates or migrates it as needed.
func Open(ctx context.Context, options Options) (*DB, error) {
	db := &DB{Clock: options.Clock, Zone: cmp.Or(options.Zone, time.UTC), staleAfter: options.StaleAfter, longReads: make(chan struct{}, maxLongReads)}
	if err := db.openEngine(ctx, options.Location); err != nil {
		return nil, err
	}
	if err := db.Read(ctx, db.start); err != nil {
		_ = db.engine.Close()
		return nil, err
	}
	db.writer.start(db)
	db.engine.Follow()
	return db, nil
}

func (db *DB) start(r *Reader) error {
	head, err := r.head()
	if err != nil {
		return err
	}
	db.feed.start(head.seq)
	directory, err := r.loadDirectory()
	db.directory.Store(directory)
	return err
}

// Close finishes the writes that are waiting, and closes the database.
func (db *DB) Close() (err error) {
	db.closing.Do(func() {
		db.writer.stop()
		err = db.engine.Close()
	})
	return err
}

// Read runs look on one snapshot. It must not write or start another read.
func (db *DB) Read(ctx context.Context, look func(*Reader) error) error {
	return db.engine.Read(ctx, func(c engine.Conn) error { return look(new(db.reader(c))) })
}

// ReadLong is [DB.Read] for one that goes through whole tables, or waits for a client. It keeps no other read waiting.
func (db *DB) ReadLong(ctx context.Context, look func(*Reader) error) error {
	select {
	case db.longReads <- struct{}{}:
		defer func() { <-db.longReads }()
	default:
		return ErrTooManyLongReads
	}
	return db.engine.ReadLong(ctx, func(c engine.Conn) error { return look(new(db.reader(c))) })
}

func (db *DB) reader(c engine.Conn) Reader {
	return Reader{Now: db.Clock.Now(), Directory: db.Directory(), conn: c, dialect: db.dialect, staleAfter: db.staleAfter, zone: db.Zone}
}

// Reading is [DB.Read] with a result.
func Reading[T any](ctx context.Context, db *DB, look func(*Reader) (T, error)) (result T, err error) {
	err = db.Read(ctx, func(r *Reader) error {
		result, err = look(r)
		return err
	})
	return result, err
}

// Writing is [DB.Write] with a result.
func Writing[T any](ctx context.Context, db *DB, change func(*Tx) (T, error)) (result T, err error) {
	err = db.Write(ctx, func(tx *Tx) error {
		result, err = change(tx)
		return err
	})
	return result, err
}

// Lead runs duties for as long as this daemon is the one that should, and returns when ctx ends.
func (db *DB) Lead(ctx context.Context, duties func(context.Context)) { db.engine.Lead(ctx, duties) }
