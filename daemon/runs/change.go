package runs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/credential"
	"delta/store"
)

func viewChange(r *store.Reader, t *store.Task, c *store.Change) protocol.Change {
	return protocol.Change{
		TaskID: r.TaskID(c.Task), TaskNumber: c.Task, Run: c.Run, ChangeFields: c.ChangeFields, HandedIn: c.HandedInFor(t),
		DiffDigest: c.DiffDigest, Credentials: c.Credentials, CreatedAt: c.CreatedAt,
	}
}

func uploadPiece(ctx context.Context, call *api.Call, in protocol.NewChangePiece) (protocol.OK, error) {
	data := in.Data
	if len(data) == 0 {
		return protocol.OK{}, protocol.Invalid.Errorf("data is required")
	}
	if in.Part == protocol.DiffPart { // a bundle is compressed already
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

func readPiece(r *store.Reader, run *store.Run, part protocol.ChangePart, piece int) ([]byte, error) {
	data, err := r.ChangePiece(run, part, piece)
	switch {
	case err != nil:
		return nil, err
	case data == nil:
		return nil, protocol.NotFound.Errorf("piece %d of the %s of run %d of task %d is not stored", piece, part, run.Number, run.Task)
	case part == protocol.DiffPart:
		return store.Decompress(data)
	}
	return data, nil
}

// saveChange reads the diff before it writes. The digest is the daemon's own, so it is that of what a reviewer sees.
func saveChange(ctx context.Context, call *api.Call, in protocol.NewChange) (protocol.Change, error) {
	change := &store.Change{Run: in.Run, ChangeFields: in.ChangeFields}
	uploads, err := store.Reading(ctx, call.DB(), func(r *store.Reader) (int, error) {
		_, run, err := ownUnfinished(r, call.By, in.RunRef)
		if err != nil {
			return 0, err
		}
		return run.Uploads, examineDiff(r, run, change)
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
		for _, part := range []protocol.ChangePart{protocol.DiffPart, protocol.BundlePart} {
			if err := tx.TrimChangePieces(run, part, change.Pieces(part)); err != nil {
				return protocol.Change{}, err
			}
		}
		change.Task, change.CreatedAt = t.Number, tx.Now
		return viewChange(&tx.Reader, t, change), tx.SaveChange(change)
	})
}

func examineDiff(r *store.Reader, run *store.Run, change *store.Change) error {
	if change.DiffPieces == 0 {
		return nil
	}
	digest := sha256.New()
	for piece := 1; piece <= change.DiffPieces; piece++ {
		data, err := readPiece(r, run, protocol.DiffPart, piece)
		if err != nil {
			return err
		}
		digest.Write(data)
		for _, found := range credential.Find(string(data)) {
			if kind := string(found.Kind); !slices.Contains(change.Credentials, kind) {
				change.Credentials = append(change.Credentials, kind)
			}
		}
	}
	change.DiffDigest = hex.EncodeToString(digest.Sum(nil))
	return nil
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
	return viewChange(r, t, change), nil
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
	data, err := readPiece(r, run, in.Part, in.Piece)
	return protocol.ChangePiece{Data: data}, err
}

func readableChangeTask(r *store.Reader, by *store.Actor, in protocol.ChangePieceQuery) (*store.Task, error) {
	if in.For == "" {
		return inspectable(r, by, in.ID)
	}
	required, err := requiredWork(r, by, protocol.Fence{ID: in.For})
	if err != nil {
		return nil, err
	}
	number := r.TaskNumber(in.ID)
	for _, found := range required {
		if found.TaskNumber == number && found.Change != nil && found.Change.Run == in.Run {
			return work.Lookup(r, in.ID)
		}
	}
	return nil, protocol.NotFound.Errorf("task %.40q does not build on that change", in.For)
}
