package agent_test

import (
	"context"
	"fmt"
	"testing"

	"delta/agent"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// cycleWatcher records the calls that claim or complete, and tells after of each that has been answered.
type cycleWatcher struct {
	protocol.Invoker
	names []string
	after func(count int)
}

func (w *cycleWatcher) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	err := w.Invoker.Invoke(ctx, op, in, out)
	if op == protocol.TasksClaim.Spec || op == protocol.TasksComplete.Spec || op == protocol.TasksCompleteAndClaim.Spec {
		w.names = append(w.names, op.Name)
		w.after(len(w.names))
	}
	return err
}

func TestRunClaimsAsItCompletes_AndGivesBackWhatItHoldsAtAStop(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		labelled := func(f *protocol.TaskFields) { f.Labels = []string{"mine"} }
		tasks := []protocol.Task{
			d.Operator.NewTask("first", labelled), d.Operator.NewTask("another's"), d.Operator.NewTask("second", labelled), d.Operator.NewTask("third", labelled),
		}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		watcher := &cycleWatcher{Invoker: d.Worker("w"), after: func(count int) {
			if count == 3 {
				stop()
			}
		}}
		Must(t, newEngine(d, watcher, agent.Options{Model: says(finishes), Labels: []string{"mine"}}).Run(ctx))

		Equal(t, "calls", watcher.names, []string{"tasks.claim", "tasks.complete_and_claim", "tasks.complete_and_claim"})
		var states []string
		for _, task := range tasks {
			after := d.Operator.Get(task.ID)
			states = append(states, fmt.Sprintf("%s, %d failures", after.Status, after.Failures))
		}
		Equal(t, "tasks", states, []string{"completed, 0 failures", "open, 0 failures", "completed, 0 failures", "open, 0 failures"})
	})
}

func TestARefusedClaimDoesNotCostTheCompletionBeforeIt(t *testing.T) {
	t.Parallel()
	d := Start(t)
	project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	task := d.Operator.NewTask("work", func(f *protocol.TaskFields) { f.ProjectID = project.ID })
	watcher := &cycleWatcher{Invoker: d.Worker("w"), after: func(count int) {
		if count == 1 {
			Call(d.Operator, protocol.ProjectsUpdate, protocol.ProjectEdit{ID: project.ID, Name: protocol.Set("store")})
		}
	}}
	err := newEngine(d, watcher, agent.Options{Model: says(finishes), Project: "shop"}).Run(t.Context())
	Equal(t, "Run's end", protocol.CodeOf(err), protocol.Invalid)
	Equal(t, "status", d.Operator.Get(task.ID).Status, protocol.Completed)
}

func TestRunOneClaimsNoSecondTask(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("first")
	second := d.Operator.NewTask("second")
	Must(t, newEngine(d, d.Worker("w"), agent.Options{Model: says(finishes)}).RunOne(t.Context()))
	Equal(t, "status", d.Operator.Get(second.ID).Status, protocol.Open)
}
