// Package runner turns any program into a worker. It claims a task, gives the program the briefing on standard input
// and the claim in its environment, keeps the lease while it runs, and hands in what it did.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"path/filepath"
	"sync"

	"delta/agent/lease"
	"delta/protocol"
)

// MaxJobs bounds [Options.Jobs].
const MaxJobs = 256

// The briefing is the command's whole prompt, so it has room for the longest description.
const briefingBytes = 64 << 10

// ErrNotDone is wrapped by the error of a run whose task failed, was lost or was parked. Its report has said why.
var ErrNotDone = errors.New("the task is not done")

// Options say what to run, and on which tasks.
type Options struct {
	Daemon  protocol.Invoker
	Demand  protocol.ClaimNext
	Command []string
	Dir     string   // by default, the current folder
	Env     []string // added to the runner's own

	Jobs      int  // how many tasks to work on at once
	Loop      bool // go on until stopped; otherwise each job does one task
	TrustExit bool // exit 0 completes a task, instead of handing it in for review
	Worktree  bool
	Base      string // of worktrees; by default, the branch that is checked out

	Stdout, Stderr io.Writer          // get the command's output
	Ready          func(agent string) // is called once, before the first claim
	Report         func(Report)       // is called for one task at a time
	Log            *slog.Logger
	Clock          lease.Clock // for tests
}

type runner struct {
	Options
	program   string
	worktrees *worktrees // nil without Worktree
	printing  sync.Mutex
}

// Run returns when every job has done its task or, with Loop, when ctx ends. Whatever could fail on every task is
// checked before the first is claimed.
func Run(ctx context.Context, options Options) error {
	r := &runner{Options: options}
	if err := r.prepare(ctx); err != nil {
		return err
	}
	failures := make([]error, r.Jobs)
	var jobs sync.WaitGroup
	for i := range failures {
		jobs.Go(func() { failures[i] = r.serve(ctx) })
	}
	jobs.Wait()
	return cmp.Or(failures...)
}

func (r *runner) prepare(ctx context.Context) (err error) {
	if err := cmp.Or(protocol.CheckRange("jobs", r.Jobs, 1, MaxJobs), r.Demand.Validate()); err != nil {
		return err
	}
	if r.program, err = exec.LookPath(r.Command[0]); err == nil {
		r.program, err = filepath.Abs(r.program)
	}
	if err != nil {
		return fmt.Errorf("cannot run the command: %w", err)
	}
	me, err := protocol.AgentsMe.Call(ctx, r.Daemon, protocol.None{})
	if err != nil {
		return err
	}
	if r.Worktree {
		if r.worktrees, err = openWorktrees(ctx, r.Daemon, checkout(r.Dir), r.Base); err != nil {
			return err
		}
		r.worktrees.sweep(ctx)
	}
	r.Ready(me.Agent.Name)
	return nil
}

func (r *runner) serve(ctx context.Context) error {
	if r.Loop {
		return lease.Serve(ctx, r.Daemon, r.Demand, r.Log, r.work)
	}
	task, err := lease.Next(ctx, r.Daemon, r.Demand)
	if err != nil {
		return err
	}
	return r.work(ctx, task)
}
