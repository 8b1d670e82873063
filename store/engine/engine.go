// Package engine is the border between the store and the databases that it runs on. An engine holds connections,
// transactions and locks; the store holds the queries.
package engine

import (
	"context"
	"errors"
	"time"

	"delta/protocol"
)

var (
	// ErrClosed is the answer of an engine that has been closed.
	ErrClosed = protocol.Unavailable.Errorf("the daemon is shutting down; try again in a moment")
	// ErrStatementFailed says that a statement of a write failed, and that it is not known which.
	ErrStatementFailed = errors.New("a statement of the transaction failed")
)

// Engine is an open database.
type Engine interface {
	// Read runs look on a snapshot, with a connection from a small pool. Its statements stop when ctx ends.
	Read(ctx context.Context, look func(Conn) error) error
	// ReadLong is Read on a connection of its own, so that it keeps no other read waiting.
	ReadLong(ctx context.Context, look func(Conn) error) error
	// Write runs change in a transaction that no other write overlaps, and returns once it is on disk. othersWrote says
	// that another daemon may have written since this one last did.
	Write(change func(c Conn, othersWrote bool) error) error
	// Follow starts to learn of what other daemons commit and signal.
	Follow()
	// Broadcast passes a signal to the other daemons.
	Broadcast(protocol.Signal)
	// Lead runs duties for as long as this daemon is the one that should, and returns when ctx ends.
	Lead(ctx context.Context, duties func(context.Context))
	// Scrub removes what has been deleted from the database's files too.
	Scrub(ctx context.Context) error
	// Incarnation returns a text that stays the same only while the data cannot have been replaced by an older copy.
	Incarnation(c Conn) (string, error)
	// Close waits for the pool's reads to end.
	Close() error
}

// Conn runs statements whose parameters are written "?". It prepares each one once.
type Conn interface {
	// Exec may put the statement off, and report its failure from a later call.
	Exec(query string, args ...any) error
	// Query calls each for every row. No other statement may run until it returns.
	Query(query string, args []any, each func(Row) error) error
}

// Row is one row of a result.
type Row interface {
	Scan(dest ...any) error
}

// Column reads a query of one column.
func Column[T any](c Conn, query string, args ...any) ([]T, error) {
	var values []T
	err := c.Query(query, args, func(row Row) error {
		var value T
		if err := row.Scan(&value); err != nil {
			return err
		}
		values = append(values, value)
		return nil
	})
	return values, err
}

// Sleep waits in real time, or until ctx ends.
func Sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
