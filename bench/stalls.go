package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/daemon/work"
	"delta/protocol"
	"delta/protocol/client"
	"delta/store"
)

func init() { suites = append(suites, suite{"stalls", measureStalls}) }

// No call may hold up another agent's write for longer.
const longestWait = 100 * time.Millisecond

func measureStalls(r *run) {
	for _, measure := range []func(*run){behindReservations, behindIngress, behindDependents, behindCycleCheck, behindProjectDeletion, behindImportAndErase, newWorkersEvents} {
		measure(r)
	}
}

// reportWait runs a heavy call, while a bystander sends one heartbeat after another, and reports the slowest of those.
func (d *deltad) reportWait(behind string, heavy func()) {
	r, bystander := d.r, d.worker("bystander")
	beat := protocol.Heartbeat{StateReport: protocol.StateReport{Fence: d.hold(bystander, "bystander")}}
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	var waits []time.Duration
	var beating errgroup.Group
	beating.Go(func() error {
		for len(waits) == 0 || ctx.Err() == nil {
			began := time.Now()
			if _, err := protocol.TasksHeartbeat.Call(r.ctx, bystander, beat); err != nil {
				return err
			}
			waits = append(waits, time.Since(began))
			time.Sleep(2 * time.Millisecond)
		}
		return nil
	})
	took := timed(heavy)
	stop()
	check(beating.Wait())
	detail := fmt.Sprintf("median %.1f ms; the call took %.2f s", ms(median(waits)), took.Seconds())
	r.atMost("a heartbeat's worst wait behind "+behind, ms(slices.Max(waits)), ms(longestWait), " ms", detail)
}

// hold gives an agent a task of its own, under a lease.
func (d *deltad) hold(agent *client.Client, name protocol.ID) protocol.Fence {
	in := newTask()
	in.AssignedTo = name
	created := must(protocol.TasksCreate.Call(d.r.ctx, agent, in))
	return must(protocol.TasksClaimByID.Call(d.r.ctx, agent, protocol.ClaimByID{ID: created.ID})).Task.Fence()
}

// serveSeeded starts a daemon with the project "old" and with tasks, numbered from 1, that the operator made.
func (r *run) serveSeeded(count int, fields func(number int64) protocol.TaskFields) *deltad {
	home := r.newHome()
	d := r.serve(home)
	must(protocol.ProjectsCreate.Call(r.ctx, d.operator, protocol.NewProject{Name: "old"}))
	d.stop()
	r.seed(home, count, func(tx *store.Tx, i int) error {
		_, err := work.Create(tx, tx.FindActor(operatorName), fields(int64(i+1)), work.Origin{})
		return err
	})
	return r.serve(home)
}

func waitingFor(number int64) protocol.TaskFields {
	fields := newTask().TaskFields
	if number > 0 {
		fields.DependsOn = []protocol.ID{protocol.TaskNumber(number)}
	}
	return fields
}

func behindReservations(r *run) {
	d := r.serve(r.newHome())
	reserve := func(name, format string) func() {
		agent := d.worker(name)
		in := protocol.ReservedPaths{Fence: d.hold(agent, protocol.ID(name))}
		for i := range protocol.MaxReservations {
			in.Patterns = append(in.Patterns, fmt.Sprintf(format, i))
		}
		return func() { must(protocol.ReservationsAdd.Call(r.ctx, agent, in)) }
	}
	reserve("deep-1", strings.Repeat("a/", 95)+"x%d")()
	reserve("deep-2", strings.Repeat("a/", 95)+"y%d")()
	d.reportWait("50 wild reservations, against 100 deep paths", reserve("wild", "**/"+strings.Repeat("?/", 45)+"q%d/**"))
}

func behindIngress(r *run) {
	d := r.serve(r.newHome())
	source := must(protocol.SourcesCreate.Call(r.ctx, d.operator, protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: "alerts", Template: protocol.TaskTemplate{Each: "items", Content: "{{title}}"},
	}}))
	for i := range 100 {
		addRule(d, protocol.TaskCreated, fmt.Sprint("add_label team-", i), "source eq ingress")
	}
	const item = `{"title":"The disk is full"}`
	payload := `{"items":[` + strings.Repeat(item+",", r.large(protocol.MaxPayloadItems)-1) + item + "]}"
	request := must(http.NewRequestWithContext(r.ctx, http.MethodPost, source.IngestURL, strings.NewReader(payload)))
	request.Header.Set(protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, protocol.At(time.Now()), []byte(payload)))
	d.reportWait("1,000 ingress items with 100 matching rules", func() {
		response, err := http.DefaultClient.Do(request)
		check(err)
		check(response.Body.Close())
		if response.StatusCode != http.StatusCreated {
			check(fmt.Errorf("the delivery was answered with %s", response.Status))
		}
	})
}

func behindDependents(r *run) {
	d := r.serveSeeded(1+r.large(15_000), func(number int64) protocol.TaskFields { return waitingFor(min(number-1, 1)) })
	d.reportWait("completing a task with 15,000 dependents", func() {
		must(protocol.TasksComplete.Call(r.ctx, d.operator, protocol.Completion{Fence: protocol.Fence{ID: "1"}}))
	})
}

func behindCycleCheck(r *run) {
	length := 1 + r.large(15_000)
	d := r.serveSeeded(length, func(number int64) protocol.TaskFields { return waitingFor(number - 1) })
	edit := protocol.TaskEdit{Fence: protocol.Fence{ID: "1"}, DependsOn: protocol.Set(waitingFor(int64(length)).DependsOn)}
	d.reportWait("a cycle check along 15,000 tasks", func() {
		_, err := protocol.TasksUpdate.Call(r.ctx, d.operator, edit)
		if protocol.CodeOf(err) != protocol.Cycle {
			check(errors.Join(errors.New("the cycle was not found"), err))
		}
	})
}

func behindProjectDeletion(r *run) {
	d := r.serveSeeded(r.large(60_000), func(int64) protocol.TaskFields {
		fields := newTask().TaskFields
		fields.ProjectID = "old"
		return fields
	})
	d.reportWait("deleting a project of 60,000 tasks", func() { must(protocol.ProjectsDelete.Call(r.ctx, d.operator, protocol.ByID{ID: "old"})) })
}

func behindImportAndErase(r *run) {
	count, path := r.large(100_000), filepath.Join(r.folder, "backlog.jsonl")
	writeBacklog(path, count)
	d := r.serve(r.newHome())
	d.reportWait("importing 100,000 beads issues", func() { d.importBacklog(path, count) })

	const leaked = "a text that leaked"
	must(protocol.TasksCreate.Call(r.ctx, d.operator, protocol.NewTask{TaskFields: protocol.TaskFields{Content: leaked}}))
	size := must(os.Stat(filepath.Join(string(d.home), "delta.db"))).Size()
	d.reportWait(fmt.Sprintf("an erasure in %d MiB", size>>20), func() { must(protocol.HistoryErase.Call(r.ctx, d.operator, protocol.Erasure{Text: leaked})) })
}

// newWorkersEvents is a read, so it holds up only its own caller. The worker may see none of the history.
func newWorkersEvents(r *run) {
	home := r.newHome()
	r.serve(home).stop()
	r.seed(home, r.large(360_000), func(tx *store.Tx, _ int) error {
		by := tx.FindActor(operatorName)
		t, err := work.Create(tx, by, newTask().TaskFields, work.Origin{})
		if err != nil {
			return err
		}
		return work.Complete(tx, by, t, protocol.Completion{})
	})
	worker := r.serve(home).worker("new")
	took := medianTimes(r.rounds, func() { must(protocol.EventsList.Call(r.ctx, worker, protocol.EventFilter{Latest: true, Limit: 20})) })
	r.atMost("a new worker's last 20 events, after 360,000 tasks", ms(took[0]), 50, " ms", "")
}
