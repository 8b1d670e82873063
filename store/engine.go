package store

import (
	"context"

	"delta/protocol"
)

// engine is what differs between the databases that Delta runs on.
type engine interface {
	// read runs look on a snapshot.
	read(ctx context.Context, look func(conn) error) error
	// write runs change in a transaction that no other write overlaps, and returns once it is on disk. disturbed says
	// that another daemon has written since this one last did.
	write(change func(c conn, disturbed bool) error) error
	// follow starts to learn of what other daemons commit and signal, and broadcast passes a signal to them.
	follow()
	broadcast(protocol.Signal)
	lead(ctx context.Context, duties func(context.Context))
	scrub(ctx context.Context) error
	dialect() dialect
	close() error
}

// conn runs statements whose parameters are written "?". It prepares each one once.
type conn interface {
	// exec may put the statement off, and report its failure from a later call.
	exec(query string, args ...any) error
	// query calls each for every row. No other statement may run until it returns.
	query(query string, args []any, each func(row) error) error
}

type row interface{ Scan(dest ...any) error }

func openEngine(ctx context.Context, db *DB, location string) (engine, error) {
	if IsPostgres(location) {
		return openPostgres(ctx, db, location)
	}
	if err := checkSQLitePath(location); err != nil {
		return nil, err
	}
	return openSQLite(ctx, location)
}

// A SQLite file has one daemon, so there is nobody to hear from or to tell.
func (*sqliteEngine) follow()                   {}
func (*sqliteEngine) broadcast(protocol.Signal) {}
