package store

import "context"

// engine is what differs between the databases that Delta runs on.
type engine interface {
	// read runs look on a snapshot.
	read(ctx context.Context, look func(conn) error) error
	// write runs change in a transaction that no other write overlaps, and returns once it is on disk. disturbed says
	// that another daemon has written since this one last did.
	write(change func(c conn, disturbed bool) error) error
	lead(ctx context.Context, duties func(context.Context))
	scrub(ctx context.Context) error
	dialect() dialect
	close() error
}

// conn runs statements whose parameters are written "?". It prepares each one once.
type conn interface {
	exec(query string, args ...any) error
	// query calls each for every row. No other statement may run until it returns.
	query(query string, args []any, each func(row) error) error
}

type row interface{ Scan(dest ...any) error }

func openEngine(ctx context.Context, _ *DB, location string) (engine, error) {
	return openSQLite(ctx, location)
}
