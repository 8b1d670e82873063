package runs

import (
	"context"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// ViewChange returns the wire form.
func ViewChange(r *store.Reader, t *store.Task, c *store.Change) (*protocol.Change, error) {
	if c == nil {
		return nil, nil
	}
	wire := &protocol.Change{
		TaskID: r.TaskID(c.Task), TaskNumber: c.Task, Run: c.Run, ChangeFields: c.ChangeFields, HandedIn: c.HandedInFor(t),
		DiffDigest: c.DiffDigest, Credentials: c.Credentials, TouchesChecks: c.TouchesChecks, Check: c.Check, Forecast: c.Forecast,
		CreatedAt: c.CreatedAt,
	}
	landing, err := r.Landing(c.Task, c.Run)
	if err != nil || landing == nil {
		return wire, err
	}
	shown, err := r.WireLanding(landing)
	wire.Landing = &shown
	return wire, err
}

func changeReply(r *store.Reader, t *store.Task, c *store.Change) (protocol.Change, error) {
	wire, err := ViewChange(r, t, c)
	if err != nil {
		return protocol.Change{}, err
	}
	return *wire, nil
}

func uploadPiece(ctx context.Context, call *api.Call, in protocol.NewChangePiece) (protocol.OK, error) {
	data := in.Data
	if len(data) == 0 {
		return protocol.OK{}, protocol.Invalid.Errorf("data is required")
	}
	if in.Part != protocol.BundlePart { // a bundle is compressed already
		data = store.Compress(data)
	}
	return api.CommitRepeatable(ctx, call, func(tx *store.Tx, by *store.Actor) error {
		_, run, err := ownUnfinished(&tx.Reader, by, in.RunRef)
		if err != nil {
			return err
		}
		// The run's earlier change described the pieces that are being replaced.
		if err := tx.DeleteChange(run); err != nil {
			return err
		}
		if err := tx.SaveChangePiece(run, in.Part, in.Piece, data); err != nil {
			return err
		}
		run.Uploads++
		return tx.SaveRun(run)
	})
}

// ReadPiece returns a piece of a change as git wrote it.
func ReadPiece(r *store.Reader, run *store.Run, part protocol.ChangePart, piece int) ([]byte, error) {
	data, err := r.ChangePiece(run, part, piece)
	switch {
	case err != nil:
		return nil, err
	case data == nil:
		return nil, protocol.NotFound.Errorf("piece %d of the %s of run %d of task %d is not stored", piece, part, run.Number, run.Task)
	case part != protocol.BundlePart:
		return store.Decompress(data)
	}
	return data, nil
}

// saveChange reads the diff before it writes. The digest is the daemon's own, so it is that of what a reviewer sees.
func saveChange(ctx context.Context, call *api.Call, in protocol.NewChange) (protocol.Change, error) {
	change := &store.Change{Run: in.Run, ChangeFields: in.ChangeFields}
	uploads, err := store.Reading(ctx, call.DB(), func(r *store.Reader) (int, error) {
		t, run, err := ownUnfinished(r, call.By, in.RunRef)
		if err != nil {
			return 0, err
		}
		return run.Uploads, examineDiff(r, t, run, change)
	})
	if err != nil {
		return protocol.Change{}, err
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.Change, error) {
		t, run, err := ownUnfinished(&tx.Reader, by, in.RunRef)
		if err != nil {
			return protocol.Change{}, err
		}
		if run.Uploads != uploads {
			return protocol.Change{}, protocol.Conflict.Errorf("a piece was uploaded while the change was being saved; save it again")
		}
		for _, part := range protocol.ChangeParts {
			if err := tx.TrimChangePieces(run, part, change.Pieces(part)); err != nil {
				return protocol.Change{}, err
			}
		}
		change.Task, change.CreatedAt = t.Number, tx.Now
		if err := tx.SaveChange(change); err != nil {
			return protocol.Change{}, err
		}
		return changeReply(&tx.Reader, t, change)
	})
}

func getChange(r *store.Reader, by *store.Actor, in protocol.ChangeQuery) (protocol.Change, error) {
	t, err := inspectable(r, by, in.ID)
	if err != nil {
		return protocol.Change{}, err
	}
	change, err := r.Change(t.Number, in.Run)
	if err != nil {
		return protocol.Change{}, err
	}
	if change == nil {
		return protocol.Change{}, protocol.NotFound.Errorf("no run has stored such a change for task %d", t.Number)
	}
	return changeReply(r, t, change)
}

func downloadPiece(r *store.Reader, by *store.Actor, in protocol.ChangePieceQuery) (protocol.ChangePiece, error) {
	t, err := readableChangeTask(r, by, in)
	if err != nil {
		return protocol.ChangePiece{}, err
	}
	run, err := runOf(r, t, in.Run)
	if err != nil {
		return protocol.ChangePiece{}, err
	}
	data, err := ReadPiece(r, run, in.Part, in.Piece)
	return protocol.ChangePiece{Data: data}, err
}

// readableChangeTask also lets a project's runner read what it is to land, and a holder what it builds on.
func readableChangeTask(r *store.Reader, by *store.Actor, in protocol.ChangePieceQuery) (*store.Task, error) {
	t, err := work.Lookup(r, in.ID)
	if err != nil {
		return nil, err
	}
	if RequireRunner(r, by, t.Project) == nil {
		return t, nil
	}
	if in.For == "" {
		return inspectable(r, by, in.ID)
	}
	held, err := work.Held(r, by, protocol.Fence{ID: in.For})
	if err != nil {
		return nil, err
	}
	required, err := requiredWork(r, held)
	if err != nil {
		return nil, err
	}
	for _, found := range required {
		if found.TaskNumber == t.Number && found.Change != nil && found.Change.Run == in.Run {
			return t, nil
		}
	}
	return nil, protocol.NotFound.Errorf("task %d does not build on that change", held.Number)
}
