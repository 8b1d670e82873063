// Package history checks the chain of events, and erases texts that should never have been stored.
package history

import (
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/duty"
	"delta/daemon/facts"
	"delta/daemon/memory"
	"delta/protocol"
	"delta/store"
)

// Bind serves verifying and erasing.
func Bind(s *api.Server) {
	api.Read(s, protocol.HistoryVerify, func(r *store.Reader, _ *store.Actor, in protocol.VerifyHistory) (protocol.Verification, error) {
		return r.Verify(in.Anchor)
	})
	api.Handle(s, protocol.HistoryErase, erase)
}

// Forgetting must run on every daemon. It drops a text from memory when another daemon has erased it.
func Forgetting(db *store.DB) duty.Loop {
	return duty.Loop{
		Name:    "forgetting erased text",
		WakesOn: func(e *store.Event) bool { return e.Type == protocol.TextErased },
		Step: func(context.Context) (protocol.Time, error) {
			db.ForgetErased()
			return 0, nil
		},
	}
}

func erase(ctx context.Context, call *api.Call, in protocol.Erasure) (protocol.Erased, error) {
	if in.DryRun {
		found, err := store.Reading(ctx, call.DB(), func(r *store.Reader) ([]store.Occurrence, error) { return r.Occurrences(in.Text) })
		return count(found), err
	}
	erased, err := api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Erased, error) {
		found, err := tx.Erase(by.Number, in.Text)
		for _, o := range found {
			if err == nil {
				err = Reindex(tx, o.Table, o.Number())
			}
		}
		tx.Emit(by.Number, protocol.TextErased, 0, count(found))
		return count(found), err
	})
	if err != nil {
		return erased, err
	}
	if err := call.DB().Scrub(context.WithoutCancel(ctx)); err != nil {
		return erased, protocol.Conflict.Errorf("the text is erased, but may linger in the database's files (%v); erase it once more", err)
	}
	return erased, nil
}

// Reindex brings the text index of a row up to date, if its table has one. A row is known by its first column.
func Reindex(tx *store.Tx, table string, number int64) error {
	switch table {
	case "facts":
		return facts.Reindex(tx, number)
	case "commits":
		return memory.ReindexCommit(tx, number)
	}
	return nil
}

func count(found []store.Occurrence) protocol.Erased {
	erased := protocol.Erased{Total: len(found)}
	for _, o := range found {
		place := o.Table + "." + o.Column
		i := slices.IndexFunc(erased.Places, func(p protocol.ErasedPlace) bool { return p.Place == place })
		if i < 0 {
			i, erased.Places = len(erased.Places), append(erased.Places, protocol.ErasedPlace{Place: place})
		}
		erased.Places[i].Rows++
	}
	return erased
}
