package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"delta/protocol"
	"delta/store/engine"
)

const maxBatch = 256

// writer is the group commit. It takes all the requests that are waiting, runs them in one transaction, flushes once,
// and then answers them. It never waits to fill a batch.
type writer struct {
	db       *DB
	requests chan *request
	stopped  chan struct{}
	prelude  func(*Tx) error
	sequel   func(*Tx, []*Event) error
	memo     memo

	mu     sync.RWMutex
	closed bool
}

type request struct {
	ctx    context.Context
	change func(*Tx) error
	err    error
	done   chan struct{}
}

// Write runs change, and returns once its effect is on disk. If change fails, it has no effect.
//
// change may be run twice, so it must touch nothing outside tx but its own results; use [Tx.OnCommit] for the rest.
// Every other write waits while it runs.
func (db *DB) Write(ctx context.Context, change func(*Tx) error) error {
	r := &request{ctx: ctx, change: change, done: make(chan struct{})}
	if !db.writer.submit(r) {
		return engine.ErrClosed
	}
	<-r.done
	return r.err
}

// BeforeWrites sets a function that runs at the start of every transaction. Set it before the first write.
func (db *DB) BeforeWrites(prelude func(*Tx) error) { db.writer.prelude = prelude }

// AfterWrites sets a function that is given the events of each request, and runs as the last part of that request, so
// no other write comes between the two. Set it before the first write.
func (db *DB) AfterWrites(sequel func(*Tx, []*Event) error) { db.writer.sequel = sequel }

func (w *writer) start(db *DB) {
	w.db, w.requests, w.stopped = db, make(chan *request, maxBatch), make(chan struct{})
	go w.run()
}

func (w *writer) submit(r *request) bool {
	w.mu.RLock()
	defer w.mu.RUnlock()
	if !w.closed {
		w.requests <- r
	}
	return !w.closed
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	close(w.requests)
	w.mu.Unlock()
	<-w.stopped
}

func (w *writer) run() {
	defer close(w.stopped)
	batch := make([]*request, 0, maxBatch)
	for r := range w.requests {
		batch = append(batch, r)
		for len(batch) < maxBatch && len(w.requests) > 0 {
			batch = append(batch, <-w.requests)
		}
		w.commit(batch)
		for _, r := range batch {
			close(r.done)
		}
		clear(batch)
		batch = batch[:0]
	}
}

// commit first runs the batch with no savepoints, which are costly and seldom needed: nearly every refusal comes
// before its request has written anything. When one does not, the batch runs again with a savepoint around each.
func (w *writer) commit(batch []*request) {
	tx, err := w.attempt(batch, false)
	if errors.Is(err, errNeedsCare) || errors.Is(err, engine.ErrStatementFailed) {
		tx, err = w.attempt(batch, true)
	}
	if err != nil {
		for _, r := range batch {
			r.err = err
		}
		return
	}
	if !tx.spilled || w.db.Read(context.Background(), w.db.catchUp) != nil {
		w.db.publish(tx.lastRunOfEvents(), tx.changedDirectory())
	}
	for _, then := range tx.onCommit {
		then()
	}
}

var errNeedsCare = errors.New("the batch must run again with savepoints")

func (w *writer) attempt(batch []*request, careful bool) (tx *Tx, err error) {
	err = w.db.engine.Write(func(c engine.Conn, disturbed bool) (err error) {
		if tx, err = w.begin(c, disturbed, careful); err != nil {
			return err
		}
		if careful {
			return tx.runApart(batch)
		}
		return tx.runTogether(batch)
	})
	if err != nil {
		w.memo = memo{}
	}
	return tx, err
}

func (w *writer) begin(c engine.Conn, disturbed, careful bool) (*Tx, error) {
	tx := &Tx{db: w.db, memo: &w.memo, careful: careful}
	tx.Reader = w.db.reader(c)
	tx.tx = tx
	if disturbed {
		w.memo = memo{}
		if err := w.db.catchUp(&tx.Reader); err != nil {
			return nil, err
		}
		tx.Directory = w.db.Directory()
	}
	tx.baseDirectory = tx.Directory
	if w.prelude == nil {
		return tx, nil
	}
	return tx, tx.run(w.prelude)
}

func (tx *Tx) runTogether(batch []*request) error {
	for _, r := range batch {
		if r.err = r.ctx.Err(); r.err != nil {
			continue
		}
		if r.err = tx.run(r.change); r.err != nil && (tx.wrote || protocol.CodeOf(r.err) == "") {
			return errNeedsCare
		}
	}
	if tx.flush() != nil {
		return errNeedsCare
	}
	return nil
}

func (tx *Tx) runApart(batch []*request) error {
	if err := tx.flush(); err != nil {
		return err
	}
	for _, r := range batch {
		if r.err = r.ctx.Err(); r.err != nil {
			continue
		}
		if err := tx.conn.exec("SAVEPOINT request"); err != nil {
			return err
		}
		before := *tx
		tx.ownsDirectory = false
		if r.err = tx.run(r.change); r.err == nil {
			r.err = tx.flush()
		}
		if r.err == nil {
			r.err = tx.conn.exec("RELEASE request")
		}
		if r.err == nil {
			continue
		}
		*tx, *tx.memo = before, memo{}
		// This fails when the request's error, such as a full disk, has ended the whole transaction.
		if errors.Join(tx.conn.exec("ROLLBACK TO request"), tx.conn.exec("RELEASE request")) != nil {
			return r.err
		}
	}
	return nil
}

func (tx *Tx) run(change func(*Tx) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write: %v\n%s", cause, debug.Stack())
		}
	}()
	tx.wrote, tx.Cause = false, nil
	clear(tx.loaded)
	emitted, sequel := len(tx.events), tx.db.writer.sequel
	if err := change(tx); err != nil || sequel == nil || len(tx.events) == emitted {
		return err
	}
	return sequel(tx, tx.events[emitted:])
}
