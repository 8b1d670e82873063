package store

import (
	"strings"

	"delta/protocol"
)

// Tx is a write in progress. Rows that only accumulate, such as events, reach the database when the batch ends.
type Tx struct {
	Reader
	// Cause is put on each event that the request emits from now on.
	Cause *protocol.Cause

	db         *DB
	cache      *writerCache
	savepoints bool // each request has its own savepoint
	wrote      bool // the current request has changed something
	loaded     map[int64]loadedTask

	baseDirectory *Directory
	ownsDirectory bool

	events        []*Event
	flushedEvents int
	reactedTo     int // events that rules have seen
	replies       []keptReply
	tallyChanges  counts
	onCommit      []func()
	followUps     []followUpKey // that the current request has stored
	nextExpiry    protocol.Time
}

// writerCache is what the writer remembers between transactions, to spare reading it again. It is dropped whenever a
// transaction fails or another daemon has written, so no rule rests on it.
type writerCache struct {
	head            cached[link]
	lastTask        cached[int64]
	lastTallyChange cached[int]
	doneWaiting     cached[int] // at least the rows of done_owners_waiting
	budgetReached   cached[bool]
	paused          cached[bool]
	staged          cached[stagedRange]
	taintedHolders  cached[map[ActorNumber]protocol.ID]
	ready           readyCache
	tasks           taskCache
}

type cached[T any] struct {
	value T
	known bool
}

func (m *cached[T]) get(load func() (T, error)) (T, error) {
	if m.known {
		return m.value, nil
	}
	value, err := load()
	if err != nil {
		return value, err
	}
	m.set(value)
	return value, nil
}

func (m *cached[T]) set(value T) {
	m.value = value
	m.known = true
}

// OnCommit runs then once the change is on disk, before the caller is answered. It must be quick.
func (tx *Tx) OnCommit(then func()) { tx.onCommit = append(tx.onCommit, then) }

// exec runs a statement that changes rows. Tasks change through [Tx.SaveTask]; see [Tx.forgetTasks] for any other way.
func (tx *Tx) exec(query string, args ...any) error {
	tx.wrote = true
	return tx.conn.Exec(query, args...)
}

// forgetTasks must follow any statement that changes tasks behind the back of [Tx.SaveTask].
func (tx *Tx) forgetTasks() {
	*tx.cache = writerCache{head: tx.cache.head}
	clear(tx.loaded)
}

func (tx *Tx) flush() error {
	if err := tx.flushEvents(); err != nil {
		return err
	}
	if err := tx.flushReplies(); err != nil {
		return err
	}
	return tx.flushTallies()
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
