// Package history checks the chain of events and the running counts, and erases texts that should never have been stored.
package history

import (
	"context"

	"delta/daemon/api"
	"delta/daemon/facts"
	"delta/daemon/memory"
	"delta/daemon/runs"
	"delta/protocol"
	"delta/store"
)

// Bind serves verifying, repairing and erasing.
func Bind(s *api.Server, output *runs.LiveOutput) {
	api.Handle(s, protocol.HistoryVerify, func(ctx context.Context, _ *api.Call, in protocol.VerifyHistory) (protocol.Verification, error) {
		return Verify(ctx, s.DB, in.Anchor)
	})
	api.Handle(s, protocol.HistoryRecount, repair)
	api.Handle(s, protocol.HistoryErase, eraser{output}.erase)
}

// Verify checks the chain of events and the running counts, at one moment.
func Verify(ctx context.Context, db *store.DB, anchor string) (protocol.Verification, error) {
	var result protocol.Verification
	err := db.ReadLong(ctx, func(r *store.Reader) error {
		var err error
		result, err = r.Verify(anchor)
		if err != nil {
			return err
		}
		found, err := r.Recount()
		if err != nil {
			return err
		}
		result.WrongCounts = found.Wrong()
		return nil
	})
	return result, err
}

func recount(ctx context.Context, db *store.DB) (*store.Recount, error) {
	var found *store.Recount
	err := db.ReadLong(ctx, func(r *store.Reader) error {
		var err error
		found, err = r.Recount()
		return err
	})
	return found, err
}

func repair(ctx context.Context, call *api.Call, _ protocol.None) (protocol.Recounted, error) {
	found, err := recount(ctx, call.DB())
	if err != nil {
		return protocol.Recounted{}, err
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Recounted, error) {
		return tx.RepairTallies(by.Number, found)
	})
}

// RepairOffline corrects the running counts of a database that no daemon serves.
func RepairOffline(ctx context.Context, db *store.DB) (protocol.Recounted, error) {
	found, err := recount(ctx, db)
	if err != nil {
		return protocol.Recounted{}, err
	}
	return store.Writing(ctx, db, func(tx *store.Tx) (protocol.Recounted, error) { return tx.RepairTallies(store.Daemon, found) })
}

// Reindex is the [store.Reindexer]. A row is known by its first column.
func Reindex(tx *store.Tx, table string, number int64) error {
	switch table {
	case "facts":
		return facts.Reindex(tx, number)
	case "commits":
		return memory.ReindexCommit(tx, number)
	}
	return nil
}
