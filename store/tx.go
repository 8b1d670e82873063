package store

import (
	"cmp"
	"strings"

	"delta/protocol"
)

// Tx is a write in progress. Rows that only accumulate, such as events, reach the database when the batch ends.
type Tx struct {
	Reader
	// Cause is put on each event that the request emits from now on.
	Cause *protocol.Cause

	db      *DB
	memo    *memo
	careful bool // each request has its own savepoint
	wrote   bool // the current request has changed something
	loaded  map[int64]loadedTask

	baseDirectory *Directory
	ownsDirectory bool

	events        []*Event
	flushedEvents int
	spilled       bool // some events are only in the table
	replies       []keptReply
	tallyChanges  counts
	onCommit      []func()
}

// memo is what the writer remembers between transactions, to spare reading it again. It is dropped whenever a
// transaction fails or another daemon has written, so no rule rests on it.
type memo struct {
	head            remembered[link]
	lastTask        remembered[int64]
	lastTallyChange remembered[int]
	paused          remembered[bool]
	taintedHolders  remembered[map[ActorNumber]protocol.ID]
	ready           readyCache
	tasks           taskCache
}

type remembered[T any] struct {
	value T
	known bool
}

func (m *remembered[T]) get(load func() (T, error)) (value T, err error) {
	if !m.known {
		m.value, err = load()
		m.known = err == nil
	}
	return m.value, err
}

func (m *remembered[T]) set(value T) { m.value, m.known = value, true }

// OnCommit runs then once the change is on disk, before the caller is answered. It must be quick.
func (tx *Tx) OnCommit(then func()) { tx.onCommit = append(tx.onCommit, then) }

// exec runs a statement that changes rows. Tasks change through [Tx.SaveTask]; see [Tx.forgetTasks] for any other way.
func (tx *Tx) exec(query string, args ...any) error {
	tx.wrote = true
	return tx.conn.exec(query, args...)
}

// forgetTasks must follow any statement that changes tasks behind the back of [Tx.SaveTask].
func (tx *Tx) forgetTasks() {
	*tx.memo = memo{head: tx.memo.head}
	clear(tx.loaded)
}

func (tx *Tx) flush() error {
	return cmp.Or(tx.flushEvents(), tx.flushReplies(), tx.flushTallies())
}

// Spiller is for a write too large to hold in memory. The function that it returns sends what the request has done so
// far to the database, and forgets its events and the tasks that it has read.
func (tx *Tx) Spiller() func() error {
	earlier := len(tx.events)
	return func() error {
		err := tx.flush()
		tx.events, tx.flushedEvents, tx.spilled = tx.events[:earlier], earlier, true
		tx.forgetTasks()
		return err
	}
}

// lastRunOfEvents returns the events since the last gap that a spill left.
func (tx *Tx) lastRunOfEvents() []*Event {
	for i := len(tx.events) - 1; tx.spilled && i > 0; i-- {
		if tx.events[i-1].Seq != tx.events[i].Seq-1 {
			return tx.events[i:]
		}
	}
	return tx.events
}

// insertRows runs "insert VALUES rows tail" for args, which hold width values a row. Rows go in groups of a few fixed
// sizes, so that few statements are prepared.
func (tx *Tx) insertRows(insert, tail string, width int, args []any) error {
	for size := 16; len(args) > 0; size /= 2 {
		if len(args) < size*width {
			continue
		}
		row := "(" + marks(width) + ")"
		query := insert + " VALUES " + strings.Repeat(row+",", size-1) + row + tail
		for ; len(args) >= size*width; args = args[size*width:] {
			if err := tx.exec(query, args[:size*width]...); err != nil {
				return err
			}
		}
	}
	return nil
}
