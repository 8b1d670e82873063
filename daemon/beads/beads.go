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
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const source = "beads"

// Bind serves the import. A file waits in folder while it is imported.
func Bind(s *api.Server, folder string, stager *work.Stager) {
	s.Mount("POST "+protocol.ImportBeadsPath, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := serve(s, folder, stager, w, r); err != nil {
			s.Refuse(w, err)
		}
	}))
}

var errTooLarge = protocol.TooLarge.Errorf("the file is larger than the limit of %d bytes; split it", int64(protocol.MaxImportBytes))

// serve returns an error only before its answer has begun.
func serve(s *api.Server, folder string, stager *work.Stager, w http.ResponseWriter, r *http.Request) error {
	job, err := newJob(s, r)
	if err != nil {
		return err
	}
	job.stager = stager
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
	stager  *work.Stager
}

func newJob(s *api.Server, r *http.Request) (*job, error) {
	call, err := s.Admit(r, protocol.Admin)
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	j := &job{server: s, call: call, project: protocol.ID(query.Get("project"))}
	j.dryRun, err = strconv.ParseBool(cmp.Or(query.Get("dry_run"), "false"))
	if err != nil {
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
		err = j.stager.Run(ctx, func() error {
			var err error
			done, err = j.run(ctx, func(done, total int64) {
				if len(progress) == 0 {
					progress <- protocol.Progress{Done: done, Total: total}
				}
			})
			return err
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
	db := j.call.DB()
	p, err := store.Reading(ctx, db, func(r *store.Reader) (*plan, error) { return newPlan(r, j.backlog) })
	if err != nil || len(p.order) == 0 {
		return p, err
	}
	if j.dryRun {
		p.arrange(1)
		return p, nil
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
