package daemon

import (
	"context"
	"fmt"
	"os"

	"delta/protocol"
	"delta/store"
)

// Verify checks the chain of events in the database itself. It only reads, so a daemon may be serving meanwhile.
func Verify(ctx context.Context, config Config, anchor string) (protocol.Verification, error) {
	config = config.withDefaults()
	if !store.IsPostgres(config.DB) {
		if _, err := os.Stat(config.DB); err != nil {
			return protocol.Verification{}, fmt.Errorf("there is no history to check: %w", err)
		}
	}
	db, err := store.Open(ctx, store.Options{Location: config.DB, Clock: config.Clock})
	if err != nil {
		return protocol.Verification{}, err
	}
	defer func() { _ = db.Close() }() // nothing was written
	return store.Reading(ctx, db, func(r *store.Reader) (protocol.Verification, error) { return r.Verify(anchor) })
}
