package runs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const (
	pageBytes  = 500 << 10 // two full pieces
	pagePieces = 64
	// A runner goes on storing its log for a moment after its lease has ended. One that is silent for this long is gone.
	lastWordsWithin = time.Minute
)

// appendLog compresses before it writes, so that other writes do not wait for that.
func appendLog(ctx context.Context, call *api.Call, in protocol.LogPiece) (protocol.OK, error) {
	compressed := store.Compress([]byte(in.Text))
	step := lastStep(in.Text)
	return api.CommitRepeatable(ctx, call, func(tx *store.Tx, by *store.Actor) error {
		t, run, err := ownUnfinished(&tx.Reader, by, in.RunRef)
		switch {
		case err != nil:
			return err
		case in.Piece <= run.LogPieces:
			return nil
		case in.Piece > run.LogPieces+1:
			return protocol.Conflict.Errorf("the log has %d pieces, so the next is not %d", run.LogPieces, in.Piece)
		}
		if step != "" {
			run.Doing, run.DoingSince = step, tx.Now
		}
		tx.Signal(protocol.RunUpdated, t.Number, protocol.RunChange{Run: run.Number})
		return tx.AppendLog(run, compressed, len(in.Text))
	})
}

// lastStep returns the last line that is not indented, as the output of a harness's tools is.
func lastStep(log string) string {
	var step string
	for line := range strings.Lines(log) {
		if !strings.ContainsAny(line[:1], " \t\r\n") {
			step = line
		}
	}
	return protocol.Shorten(strings.TrimSpace(step), protocol.MaxOutputLine)
}

func readLog(ctx context.Context, call *api.Call, in protocol.LogQuery) (protocol.RunLog, error) {
	grown, stop := watchLog(call.DB(), in.ID)
	defer stop()
	return api.Await(ctx, call, in.Wait, grown, func(r *store.Reader) (protocol.RunLog, bool, error) {
		page, err := logPage(r, call.By, in)
		return page, page.Text != "" || page.Ended, err
	})
}

// watchLog follows signals as well as events, since a piece of a log is not worth an event.
func watchLog(db *store.DB, task protocol.ID) (grown <-chan struct{}, stop func()) {
	number := db.Directory().TaskNumber(task)
	id := db.Directory().TaskID(number)
	events, stopEvents := db.WatchTask(number)
	signals, stopSignals := db.Signals()
	merged, stopped := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer stopEvents()
		defer stopSignals()
		for {
			select {
			case <-stopped:
				return
			case <-events:
			case signal := <-signals:
				if signal.Type != protocol.RunUpdated || signal.TaskID != id {
					continue
				}
			}
			select {
			case merged <- struct{}{}:
			default:
			}
		}
	}()
	return merged, func() { close(stopped) }
}

func logPage(r *store.Reader, by *store.Actor, in protocol.LogQuery) (protocol.RunLog, error) {
	t, run, err := find(r, by, in.RunRef)
	if err != nil {
		return protocol.RunLog{}, err
	}
	// A log shows what its agent recalled, and memory is private.
	if run.Agent != by.Number && !by.Role.AtLeast(protocol.Coordinator) {
		return protocol.RunLog{}, protocol.Forbidden.Errorf("run %d of task %d is another agent's, so its log is not yours to read", run.Number, t.Number)
	}
	pieces, err := r.LogPieces(run, in.After, pagePieces, pageBytes)
	if err != nil {
		return protocol.RunLog{}, err
	}
	page := protocol.RunLog{Run: run.Number, Next: in.After}
	var text strings.Builder
	for _, piece := range pieces {
		data, err := store.Decompress(piece.Data)
		if err != nil {
			return protocol.RunLog{}, err
		}
		if piece.Piece > page.Next+1 {
			text.WriteString(gapNote(run, piece))
		}
		text.Write(data)
		page.Next = piece.Piece
	}
	if len(pieces) == 0 && in.After < run.LogPieces {
		text.WriteString(prunedNote)
		page.Next = run.LogPieces
	}
	page.Text = text.String()
	page.More = page.Next < run.LogPieces
	page.Ended = hasEnded(r, t, run)
	return page, nil
}

const prunedNote = "[This part of the log was old, and has been pruned.]\n"

func gapNote(run *store.Run, next store.LogPiece) string {
	if run.LogBytes <= protocol.MaxLogBytes || next.Start <= protocol.LogHeadBytes {
		return prunedNote
	}
	return fmt.Sprintf("\n[The log has %s. About %s of its middle are left out here.]\n",
		humanize.IBytes(uint64(run.LogBytes)), humanize.IBytes(uint64(next.Start-protocol.LogHeadBytes)))
}

func hasEnded(r *store.Reader, t *store.Task, run *store.Run) bool {
	if run.Outcome != protocol.OutcomeRunning {
		return true
	}
	return !isLive(t, run) && (t.Abandoned || t.Generation != run.Generation || r.Now.Sub(t.UpdatedAt) > lastWordsWithin)
}
