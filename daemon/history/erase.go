package history

import (
	"context"

	"delta/daemon/api"
	"delta/daemon/duty"
	"delta/daemon/runs"
	"delta/protocol"
	"delta/store"
)

// Other writes go on during an erasure, and may copy the text, as a rule or a webhook does. So the database is searched
// again until nothing is found, or until it is plain that somebody keeps writing the text.
const maxSearches = 6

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

type eraser struct{ output *runs.LiveOutput }

func (e eraser) erase(ctx context.Context, call *api.Call, in protocol.Erasure) (protocol.Erased, error) {
	db := call.DB()
	found, err := db.FindText(ctx, in.Text)
	if err != nil {
		return protocol.Erased{}, err
	}
	if shown := e.output.Holding(in.Text); shown > 0 {
		found.Report.Total += shown
		found.Report.Places = append(found.Report.Places, protocol.ErasedPlace{Place: "live output", Rows: shown})
	}
	if in.DryRun {
		return found.Report, nil
	}

	erasure := store.Erasure{Occurrences: found, By: call.By.Number, Reindex: Reindex}
	if err := db.PrepareErasureStep(ctx); err != nil {
		return protocol.Erased{}, err
	}
	var reached int
	_, err = api.Commit(ctx, call, func(tx *store.Tx, _ *store.Actor) (protocol.Erased, error) {
		var err error
		reached, err = erasure.Step(tx, 0)
		tx.OnCommit(func() { e.output.Erase(in.Text) })
		return found.Report, err
	})
	if err != nil {
		return protocol.Erased{}, err
	}
	// Once it has begun, it goes on even if the caller has gone.
	ctx = context.WithoutCancel(ctx)
	if err := erasure.Finish(ctx, db, reached); err != nil {
		return protocol.Erased{}, err
	}
	if err := eraseCopies(ctx, db, erasure, in.Text); err != nil {
		return protocol.Erased{}, err
	}
	if err := db.ScrubErased(ctx); err != nil {
		return found.Report, protocol.Conflict.Errorf("the text is erased, but may linger in the database's files (%v); erase it once more", err)
	}
	return found.Report, nil
}

func eraseCopies(ctx context.Context, db *store.DB, erasure store.Erasure, text string) error {
	for range maxSearches - 1 {
		copies, err := db.FindText(ctx, text)
		if err != nil || copies.Len() == 0 {
			return err
		}
		erasure.Occurrences = copies
		if err := erasure.Finish(ctx, db, 0); err != nil {
			return err
		}
	}
	return protocol.Conflict.Errorf("the text was erased, but something keeps writing it; stop that, and erase it once more")
}
