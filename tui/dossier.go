package tui

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"delta/protocol"
)

const timelineLength = 50

// dossier is all that is known about the one task that is being previewed.
type dossier struct {
	sh     *shell
	file   query[taskFile]
	output query[protocol.Output]
	diffs  query[[]patch]
}

type taskFile struct {
	protocol.TaskDetail
	facts        []protocol.Fact
	events       []protocol.Event
	links        []protocol.Link
	children     []protocol.Task
	reservations []protocol.Reservation
	workflow     protocol.WorkflowProgress
	origin       protocol.TaskOrigin
	trouble      error // a part could not be read
}

type patch struct {
	of protocol.Evidence
	protocol.Diff
	err error
}

// task returns the file of a task, or nil until it has come.
func (d *dossier) task(id protocol.ID) *taskFile {
	if d.file.loaded && d.file.value.ID == id {
		return &d.file.value
	}
	return nil
}

func (d *dossier) load(id protocol.ID) {
	if id == "" {
		return
	}
	sh := d.sh
	d.file.want(sh, string(id), func(e *protocol.Event) urgency {
		if e.TaskID == id {
			return soon.when(e.Type != protocol.EventType(protocol.OutputShown))
		}
		return soon.when(d.file.value.mentions(e.TaskID))
	}, func(ctx context.Context) (taskFile, error) { return readTaskFile(ctx, sh, id) })

	file := d.task(id)
	if file != nil && file.Status == protocol.Claimed {
		d.output.want(sh, fmt.Sprint(id, file.ClaimGeneration), func(e *protocol.Event) urgency {
			return soon.when(e.TaskID == id && e.Type == protocol.EventType(protocol.OutputShown))
		}, read(sh, protocol.OutputGet, protocol.ByID{ID: id}))
	}
	if file != nil && len(file.Evidence) > 0 {
		evidence := file.Evidence
		d.diffs.want(sh, fmt.Sprint(id, file.CompletedAt, evidence), func(*protocol.Event) urgency { return never },
			func(ctx context.Context) ([]patch, error) { return readPatches(ctx, sh, id, evidence), nil })
	}
}

func (f *taskFile) mentions(id protocol.ID) bool {
	is := func(t protocol.TaskSummary) bool { return t.ID == id }
	return slices.ContainsFunc(f.Requires, is) || slices.ContainsFunc(f.Dependents, is) ||
		slices.ContainsFunc(f.children, func(t protocol.Task) bool { return t.ID == id })
}

// gathering runs reads side by side, so that a preview costs one round trip.
type gathering struct {
	ctx    context.Context
	daemon protocol.Invoker
	reads  sync.WaitGroup
	failed sync.Once
	err    error
}

func gather[In, Out any](g *gathering, into *Out, op protocol.Op[In, Out], in In) {
	g.reads.Go(func() {
		var err error
		if *into, err = op.Call(g.ctx, g.daemon, in); err != nil {
			g.failed.Do(func() { g.err = err })
		}
	})
}

func (g *gathering) wait() error {
	g.reads.Wait()
	return g.err
}

func readTaskFile(ctx context.Context, daemon protocol.Invoker, id protocol.ID) (f taskFile, err error) {
	g, task := &gathering{ctx: ctx, daemon: daemon}, protocol.ByID{ID: id}
	gather(g, &f.facts, protocol.ContextFacts, task)
	gather(g, &f.events, protocol.EventsList, protocol.EventFilter{TaskID: id, Latest: true, Limit: timelineLength})
	gather(g, &f.links, protocol.LinksList, task)
	gather(g, &f.origin, protocol.TasksOrigin, task)
	f.TaskDetail, err = protocol.TasksGet.Call(ctx, daemon, task)
	if f.Status == protocol.Delegated {
		gather(g, &f.children, protocol.TasksChildren, task)
	}
	if f.Status == protocol.Claimed {
		gather(g, &f.reservations, protocol.ReservationsList, protocol.ReservationFilter{TaskID: id})
		gather(g, &f.workflow, protocol.WorkflowsGet, task)
	}
	f.trouble = g.wait()
	return f, err
}

func readPatches(ctx context.Context, daemon protocol.Invoker, id protocol.ID, evidence []protocol.Evidence) (patches []patch) {
	for i, item := range evidence {
		if item.Kind.HasDiff() && item.Check != protocol.Unchecked {
			diff, err := protocol.EvidenceDiff.Call(ctx, daemon, protocol.DiffQuery{ID: id, Index: i})
			if err == nil || item.Check == protocol.Confirmed { // otherwise the check has said why there is none
				patches = append(patches, patch{item, diff, err})
			}
		}
	}
	return patches
}
