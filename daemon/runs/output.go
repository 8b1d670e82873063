package runs

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/credential"
	"delta/store"
)

const (
	maxOutputTasks = 4096
	// maxOutputBytes lets a signal, with its quotes escaped, fit a PostgreSQL notification.
	maxOutputBytes = 3000
	// Printing shows that a holder is not silent, but is not worth a write each time.
	touchEvery = time.Minute
)

// LiveOutput holds the last lines that each holder's program has printed. They travel as signals, each with all the
// lines, and every daemon remembers the latest for a console that opens later. They never reach the database.
type LiveOutput struct {
	db *store.DB

	mu     sync.Mutex
	latest map[protocol.ID]screen
}

type screen struct {
	protocol.Output
	erased erasedLines
}

// BindOutput serves live output. What it returns must be run on every daemon.
func BindOutput(s *api.Server) *LiveOutput {
	live := &LiveOutput{db: s.DB, latest: map[protocol.ID]screen{}}
	api.Handle(s, protocol.OutputShow, live.show)
	api.Read(s, protocol.OutputGet, live.get)
	return live
}

// Run takes in what is shown through other daemons.
func (s *LiveOutput) Run(ctx context.Context) {
	signals, stop := s.db.Signals()
	defer stop()
	for {
		select {
		case signal := <-signals:
			var shown protocol.Output
			if signal.Type == protocol.OutputShown && protocol.Unmarshal(signal.Data, &shown) == nil {
				s.keep(signal.TaskID, shown, false)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *LiveOutput) show(ctx context.Context, call *api.Call, in protocol.NewOutput) (protocol.OK, error) {
	t, err := store.Reading(ctx, s.db, func(r *store.Reader) (*store.Task, error) { return work.Held(r, call.By, in.Fence) })
	if err != nil {
		return protocol.OK{}, err
	}
	shown := protocol.Output{Generation: t.Generation, Lines: displayLines(in.Lines), At: s.db.Clock.Now()}
	shown = s.keep(s.db.Directory().TaskID(t.Number), shown, true)
	s.db.Signal(protocol.OutputShown, t.Number, shown)
	if shown.At.Sub(t.ActiveAt) < touchEvery {
		return protocol.Done, nil
	}
	return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (protocol.OK, error) {
		t, err := work.Held(&tx.Reader, by, in.Fence)
		if err != nil {
			return protocol.OK{}, err
		}
		return protocol.Done, work.Touch(tx, by, t)
	})
}

func displayLines(given []string) (lines []string) {
	if len(given) == 0 {
		return nil
	}
	masked, _ := credential.Mask(strings.Join(given, "\n"))
	room := maxOutputBytes
	for _, line := range slices.Backward(strings.Split(protocol.Printable(masked), "\n")) {
		line = strings.Clone(protocol.Shorten(line, protocol.MaxOutputLine)) // or it would keep the whole request alive
		room -= len(line)
		if room < 0 || len(lines) == protocol.MaxOutputLines {
			break
		}
		lines = append(lines, line)
	}
	slices.Reverse(lines)
	return lines
}

// keep returns the output that is then known. It drops a signal that is no newer than that, as it may be the late echo of
// this daemon's own. One of the same moment can only differ by an erasure.
func (s *LiveOutput) keep(task protocol.ID, shown protocol.Output, firstHand bool) protocol.Output {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, ok := s.latest[task]
	if !ok && len(s.latest) == maxOutputTasks {
		s.forgetOldest()
	}
	if firstHand || shown.Generation > known.Generation || shown.At > known.At {
		known.Output = shown
	} else if shown.At == known.At {
		known.erased = known.erased.learn(known.Lines, shown.Lines)
	}
	known.Lines = known.erased.apply(known.Lines)
	s.latest[task] = known
	return known.Output
}

func (s *LiveOutput) forgetOldest() {
	var oldest protocol.ID
	var since protocol.Time
	for task, shown := range s.latest {
		if oldest == "" || shown.At < since {
			oldest, since = task, shown.At
		}
	}
	delete(s.latest, oldest)
}

func (s *LiveOutput) get(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Output, error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return protocol.Output{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if shown := s.latest[r.TaskID(t.Number)]; t.Status == protocol.Claimed && shown.Generation == t.Generation {
		return shown.Output, nil
	}
	return protocol.Output{Generation: t.Generation}, nil
}
