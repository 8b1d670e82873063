package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"delta/protocol"
	"delta/store/engine"
)

const maxBatch = 256

// writer is the group commit. It takes all the requests that are waiting, runs them in one transaction, flushes once,
// and then answers them. It never waits to fill a batch.
//
// A caller that finds it idle commits on its own goroutine, which spares a lone agent two wake-ups on each write.
type writer struct {
	db       *DB
	backlog  chan []*request // hands a batch, and with it the turn, to the writer's goroutine
	expire   Expirer
	react    func(*Tx, []*Event) error
	cache    writerCache
	stepping sync.Mutex // held while a step of a long job waits or runs
	steps    atomic.Int64

	mu      sync.Mutex
	waiting []*request
	busy    bool // some goroutine has the turn to commit
	closed  bool
	turns   sync.WaitGroup // counts one while busy
}

type request struct {
	ctx     context.Context
	change  func(*Tx) error
	arrived protocol.Time

	err       error
	followUps []followUpKey
	done      chan struct{}
}

// Write runs change, and returns once its effect is on disk and it has been followed up. If change fails, it has no effect.
//
// change may be run twice, so it must touch nothing outside tx but its own results; use [Tx.OnCommit] for the rest.
// Every other write waits while it runs, so its work must be bounded: see [WriteInSteps] and [FollowUp].
func (db *DB) Write(ctx context.Context, change func(*Tx) error) error {
	return db.finish(db.submit(ctx, change))
}

// submit returns once the request has been committed, or has failed.
func (db *DB) submit(ctx context.Context, change func(*Tx) error) *request {
	w := &db.writer
	r := &request{ctx: ctx, change: change, arrived: db.Clock.Now(), done: make(chan struct{})}
	hasTurn, err := w.enqueue(r)
	if err != nil {
		r.err = err
		return r
	}
	if hasTurn {
		w.commitAlone(r)
	}
	<-r.done
	return r
}

func (db *DB) finish(r *request) error {
	if r.err != nil {
		return r.err
	}
	// The change has been made. If it cannot be followed up now, the daemon that leads goes on trying, and logs why.
	_ = db.finishFollowUps(r.ctx, r.followUps)
	return nil
}

// Expirer ends what had run out by a time, and returns the earliest time at which more may.
type Expirer func(tx *Tx, by protocol.Time) (next protocol.Time, err error)

// BeforeWrites sets a function that runs at the start of every transaction, and again before a request that arrived after
// the time that it returned. It is given the request's time of arrival, so waiting for the writer costs nobody a deadline.
// Set it before the first write.
func (db *DB) BeforeWrites(expire Expirer) { db.writer.expire = expire }

// AfterWrites sets a function that is given the events of each request, and runs as the last part of that request, so
// no other write comes between the two. Set it before the first write.
func (db *DB) AfterWrites(react func(*Tx, []*Event) error) { db.writer.react = react }

func (w *writer) start(db *DB) {
	w.db = db
	w.backlog = make(chan []*request, 1)
	go w.run()
}

// enqueue adds a request to those that wait, or gives its caller the turn to commit if nobody has it.
func (w *writer) enqueue(r *request) (hasTurn bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return false, engine.ErrClosed
	}
	if w.busy {
		w.waiting = append(w.waiting, r)
		return false, nil
	}
	w.busy = true
	w.turns.Add(1)
	return true, nil
}

func (w *writer) stop() {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	w.turns.Wait()
	close(w.backlog)
}

func (w *writer) run() {
	for batch := range w.backlog {
		for len(batch) > 0 {
			w.commitAndAnswer(batch)
			batch = w.nextBatch()
		}
	}
}

// commitAlone commits a caller's own request, and leaves those that have come meanwhile to the writer's goroutine.
func (w *writer) commitAlone(r *request) {
	w.commitAndAnswer([]*request{r})
	if batch := w.nextBatch(); len(batch) > 0 {
		w.backlog <- batch
	}
}

// nextBatch gives up the turn if no request is waiting.
func (w *writer) nextBatch() []*request {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.waiting) == 0 {
		w.busy = false
		w.turns.Done()
		return nil
	}
	size := min(len(w.waiting), maxBatch)
	batch := slices.Clone(w.waiting[:size])
	w.waiting = slices.Delete(w.waiting, 0, size)
	return batch
}

func (w *writer) commitAndAnswer(batch []*request) {
	defer crashOnPanic()
	w.commit(batch)
	for _, r := range batch {
		close(r.done)
	}
}

// crashOnPanic keeps a caller from recovering from a panic in the middle of a commit. Nobody could then say what had been
// stored, and the turn would never be given up.
func crashOnPanic() {
	if cause := recover(); cause != nil {
		failure := fmt.Sprintf("panic in the writer: %v\n%s", cause, debug.Stack())
		go panic(failure)
		select {}
	}
}

// commit first runs the batch with no savepoints, which are costly and seldom needed: nearly every refusal comes
// before its request has written anything. When one does not, the batch runs again with a savepoint around each.
func (w *writer) commit(batch []*request) {
	tx, err := w.attempt(batch, false)
	if errors.Is(err, errNeedsSavepoints) || errors.Is(err, engine.ErrStatementFailed) {
		tx, err = w.attempt(batch, true)
	}
	if err != nil {
		for _, r := range batch {
			r.err = err
		}
		return
	}
	w.db.publish(tx.events, tx.changedDirectory())
	for _, then := range tx.onCommit {
		then()
	}
}

var errNeedsSavepoints = errors.New("the batch must run again with savepoints")

func (w *writer) attempt(batch []*request, savepoints bool) (*Tx, error) {
	var tx *Tx
	err := w.db.engine.Write(func(c engine.Conn, othersWrote bool) error {
		var err error
		tx, err = w.begin(c, othersWrote, savepoints)
		if err != nil {
			return err
		}
		if savepoints {
			return tx.runWithSavepoints(batch)
		}
		return tx.runWithoutSavepoints(batch)
	})
	if err != nil {
		w.cache = writerCache{}
	}
	return tx, err
}

func (w *writer) begin(c engine.Conn, othersWrote, savepoints bool) (*Tx, error) {
	tx := &Tx{db: w.db, cache: &w.cache, savepoints: savepoints}
	tx.Reader = w.db.reader(c)
	tx.tx = tx
	if othersWrote {
		w.cache = writerCache{}
		if err := w.db.catchUp(&tx.Reader); err != nil {
			return nil, err
		}
		tx.Directory = w.db.Directory()
	}
	tx.baseDirectory = tx.Directory
	return tx, nil
}

// expireBefore ends what had run out when a request arrived.
func (tx *Tx) expireBefore(r *request) error {
	expire := tx.db.writer.expire
	arrived := min(r.arrived, tx.Now) // the clock may have been set back
	if expire == nil || arrived < tx.nextExpiry {
		return nil
	}
	return tx.run(func(tx *Tx) (err error) {
		tx.nextExpiry, err = expire(tx, arrived)
		return err
	})
}

// runRequest leaves the outcome in r.
func (tx *Tx) runRequest(r *request) {
	r.err = tx.run(r.change)
	r.followUps = tx.followUps
}

func (tx *Tx) runWithoutSavepoints(batch []*request) error {
	for _, r := range batch {
		if err := tx.expireBefore(r); err != nil {
			return err
		}
		r.err = r.ctx.Err()
		if r.err != nil {
			continue
		}
		tx.runRequest(r)
		if r.err != nil && (tx.wrote || protocol.CodeOf(r.err) == "") {
			return errNeedsSavepoints
		}
	}
	if err := tx.flush(); err != nil {
		return errNeedsSavepoints
	}
	return nil
}

func (tx *Tx) runWithSavepoints(batch []*request) error {
	for _, r := range batch {
		if err := tx.expireBefore(r); err != nil {
			return err
		}
		if err := tx.flush(); err != nil {
			return err
		}
		r.err = r.ctx.Err()
		if r.err != nil {
			continue
		}
		if err := tx.conn.Exec("SAVEPOINT request"); err != nil {
			return err
		}
		before := *tx
		tx.ownsDirectory = false
		tx.runRequest(r)
		if r.err == nil {
			r.err = tx.flush()
		}
		if r.err == nil {
			r.err = tx.conn.Exec("RELEASE request")
		}
		if r.err == nil {
			continue
		}
		*tx = before
		*tx.cache = writerCache{}
		// This fails when the request's error, such as a full disk, has ended the whole transaction.
		if err := tx.conn.Exec("ROLLBACK TO request"); err != nil {
			return r.err
		}
		if err := tx.conn.Exec("RELEASE request"); err != nil {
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
	tx.wrote = false
	tx.Cause = nil
	tx.followUps = nil
	tx.reactedTo = len(tx.events)
	return tx.runUnit(change)
}

// react hands the request's new events to the function that [DB.AfterWrites] set.
func (tx *Tx) react() error {
	react := tx.db.writer.react
	if react == nil || len(tx.events) <= tx.reactedTo {
		return nil
	}
	err := react(tx, tx.events[tx.reactedTo:])
	tx.reactedTo = len(tx.events)
	return err
}
