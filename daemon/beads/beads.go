// Package beads imports a backlog from the issue tracker beads: all of it, or nothing.
//
// The file is read twice. The first reading checks each line and keeps the graph; the second makes the tasks, in short
// steps and out of sight, and one small write then shows them all.
package beads

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"

	"delta/daemon/api"
	"delta/daemon/data"
	"delta/daemon/duty"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const source = "beads"

// Bind serves the import. A file waits in folder while it is imported. The loop that it returns removes what an import
// left behind in a crash; run it on the daemon that leads.
func Bind(s *api.Server, folder string) duty.Loop {
	turn := make(turn, 1)
	s.Mount("POST "+protocol.ImportBeadsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(s, folder, turn, w, r); err != nil {
			s.Refuse(w, err)
		}
	}))
	return duty.Loop{Name: "unfinished imports", Step: func(ctx context.Context) (protocol.Time, error) {
		if err := turn.take(ctx); err != nil {
			return 0, err
		}
		defer turn.end()
		return discardAbandoned(ctx, s.DB)
	}}
}

// turn lets a daemon run one import at a time.
type turn chan struct{}

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) end() { <-t }

// discardAbandoned removes the hidden tasks of an import that has died. If another daemon's may still be alive, it returns
// when to look again. The caller has the turn.
func discardAbandoned(ctx context.Context, db *store.DB) (protocol.Time, error) {
	until, err := store.Reading(ctx, db, (*store.Reader).StagedUntil)
	if err != nil || until == 0 {
		return 0, err
	}
	return store.Writing(ctx, db, func(tx *store.Tx) (protocol.Time, error) {
		until, err := tx.StagedUntil()
		if err != nil || until == 0 || until > tx.Now {
			return until, err
		}
		return 0, tx.DiscardStaged()
	})
}

var errTooLarge = protocol.TooLarge.Errorf("the file is larger than the limit of %d bytes; split it", int64(protocol.MaxImportBytes))

// serve returns an error only before its answer has begun.
func serve(s *api.Server, folder string, turn turn, w http.ResponseWriter, r *http.Request) error {
	job, err := newJob(s, r)
	if err != nil {
		return err
	}
	job.turn = turn
	spool, err := os.CreateTemp(folder, "import-*")
	if err != nil {
		return err
	}
	// Where an open file can lose its name, not even a crash leaves it behind.
	if os.Remove(spool.Name()) != nil {
		defer func() { _ = os.Remove(spool.Name()) }()
	}
	defer func() { _ = spool.Close() }()
	transfer := data.NewTransfer(w, http.MaxBytesReader(w, r.Body, protocol.MaxImportBytes))
	job.backlog, err = readBacklog(transfer, spool, s.DB.Clock.Now())
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return errTooLarge
	} else if err != nil {
		_, _ = io.Copy(io.Discard, transfer) // a client that is still sending would not get the answer
		return err
	}
	job.report(r.Context(), s, bufio.NewWriter(transfer))
	return nil
}

type job struct {
	server  *api.Server
	call    *api.Call
	dryRun  bool
	project protocol.ID
	backlog *backlog
	turn    turn
}

func newJob(s *api.Server, r *http.Request) (*job, error) {
	call, err := s.Admit(r, protocol.Admin)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	j := &job{server: s, call: call, project: protocol.ID(query.Get("project"))}
	if j.dryRun, err = strconv.ParseBool(cmp.Or(query.Get("dry_run"), "false")); err != nil {
		return nil, protocol.Invalid.Errorf("dry_run must be true or false")
	}
	if r.ContentLength > protocol.MaxImportBytes {
		return nil, errTooLarge
	}
	_, err = work.ProjectID(s.DB.Directory(), j.project)
	return j, err
}

// report runs the job and tells of it. The write never waits for the client.
func (j *job) report(ctx context.Context, s *api.Server, out *bufio.Writer) {
	send := func(news protocol.ImportNews) {
		line, _ := protocol.Marshal(news)    // these types always encode
		_, _ = out.Write(append(line, '\n')) // a client that has left cancels ctx
	}
	defer func() { _ = out.Flush() }()
	var done *plan
	var err error
	progress := make(chan protocol.Progress, 1)
	go func() {
		defer close(progress)
		done, err = j.run(ctx, func(done, total int64) {
			if len(progress) == 0 {
				progress <- protocol.Progress{Done: done, Total: total}
			}
		})
	}()
	for p := range progress {
		send(protocol.ImportNews{Progress: &p})
		_ = out.Flush()
	}
	if err != nil {
		send(protocol.ImportNews{Error: s.Explain("an import", err)})
		return
	}
	slices.SortStableFunc(done.skipped, func(a, b protocol.Skipped) int { return a.Line - b.Line })
	for i := range done.skipped {
		send(protocol.ImportNews{Skipped: &done.skipped[i]})
	}
	done.totals.DryRun = j.dryRun
	send(protocol.ImportNews{Totals: &done.totals})
}

func (j *job) run(ctx context.Context, progress store.Progress) (*plan, error) {
	if err := j.turn.take(ctx); err != nil {
		return nil, err
	}
	defer j.turn.end()
	db := j.call.DB()
	p, err := store.Reading(ctx, db, func(r *store.Reader) (*plan, error) { return newPlan(r, j.backlog) })
	if err != nil || len(p.order) == 0 {
		return p, err
	}
	if j.dryRun {
		p.arrange(1)
		return p, nil
	}
	if _, err := discardAbandoned(ctx, db); err != nil {
		return nil, err
	}
	w := writer{plan: p, job: j, db: db}
	return p, w.apply(ctx, progress)
}

// importer checks the caller again, as an import takes long.
func (j *job) importer(tx *store.Tx) (*store.Actor, error) {
	by, err := j.call.Current()
	if err != nil {
		return nil, err
	}
	return by, resource.RequireClean(tx, by, "import trusted work")
}
