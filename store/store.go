// Package store holds all of Delta's SQL, its migrations and its write path.
//
// Reads run in a snapshot, through a [Reader]. Writes run one after another in a [Tx]; those that wait together share
// one transaction and one flush. Every change appends to a hash-chained log, which the rest of the daemon follows.
// The store holds no rules about who may do what.
package store

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"delta/store/clock"
)

// Options say which database to open.
type Options struct {
	// Location is a SQLite file's path, or a postgres:// URL.
	Location string
	Clock    clock.Clock
	// StaleAfter is how long a fact stays fresh.
	StaleAfter time.Duration
}

// DB is an open database.
type DB struct {
	Clock clock.Clock

	staleAfter time.Duration
	engine     engine
	directory  atomic.Pointer[Directory]
	feed       feed
	signals    signals
	writer     writer
	closing    sync.Once
}

// Open opens the database, and creates or migrates it as needed.
func Open(ctx context.Context, options Options) (*DB, error) {
	db := &DB{Clock: options.Clock, staleAfter: options.StaleAfter}
	var err error
	if db.engine, err = openEngine(ctx, db, options.Location); err != nil {
		return nil, err
	}
	if err := db.Read(ctx, db.start); err != nil {
		_ = db.engine.close()
		return nil, err
	}
	db.writer.start(db)
	db.engine.follow()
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
		err = db.engine.close()
	})
	return err
}

// Read runs look on one snapshot. It must not write or start another read.
func (db *DB) Read(ctx context.Context, look func(*Reader) error) error {
	return db.engine.read(ctx, func(c conn) error {
		return look(&Reader{Now: db.Clock.Now(), Directory: db.Directory(), conn: c, dialect: db.engine.dialect(), staleAfter: db.staleAfter})
	})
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
func (db *DB) Lead(ctx context.Context, duties func(context.Context)) { db.engine.lead(ctx, duties) }

// Scrub removes what has been deleted from the database's files too. Call it after a write that erased text.
func (db *DB) Scrub(ctx context.Context) error { return db.engine.scrub(ctx) }
