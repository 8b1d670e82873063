// Package runner turns any program into a worker. It claims a task, gives the program a workspace, a sandbox and a
// prompt, keeps the lease while it runs, and hands in what it did.
package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"delta/agent/lease"
	"delta/agent/runner/harness"
	"delta/protocol"
)

// DefaultTimeLimit ends a run that hangs, and is far longer than one that works.
const DefaultTimeLimit = 6 * time.Hour

// ErrNotDone is wrapped by the error of a run whose task failed, was lost or was parked. Its report has said why.
var ErrNotDone = errors.New("the task is not done")

// Options say what to run, and on which tasks.
type Options struct {
	SiteOptions
	Demand  protocol.ClaimNext
	Command []string
	ACP     bool   // the command speaks the Agent Client Protocol
	Deltad  string // the path of the program that serves Delta's tools and hooks inside a run

	Jobs      int           // how many tasks to work on at once
	Loop      bool          // go on until stopped; otherwise each job does one task
	TrustExit bool          // exit 0 completes a task, instead of handing it in for review
	TimeLimit time.Duration // of one run

	Stdout, Stderr io.Writer                   // get the command's output
	OnTerminal     bool                        // they lead to one, so that output must not steer it
	Ready          func(agent, project string) // is called once, before the first claim
	Report         func(Report)                // is called for one task at a time
	Landed         func(protocol.Landing)      // likewise, with news of an accepted change
	Paused         func(paused bool)           // is called when a person pauses or resumes the runner
	Clock          lease.Clock                 // for tests
}

// Started is the outcome of the report that a task has been claimed.
const Started protocol.Outcome = "started"

// Report is news of one task.
type Report struct {
	TaskID     protocol.ID      `json:"task_id"`
	TaskNumber int64            `json:"task_number"`
	Outcome    protocol.Outcome `json:"outcome"`
	Detail     string           `json:"detail,omitzero"`
}

type runner struct {
	Options
	site     *Site
	harness  *harness.Harness
	failures failures
	printing sync.Mutex
	// interrupt stops the runner as Ctrl-C does.
	interrupt context.CancelFunc
}

// Run returns when every job has done its task or, with Loop, when ctx ends. Whatever could fail on every task is
// checked before the first is claimed.
func Run(ctx context.Context, options Options) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	r, err := newRunner(ctx, options)
	if err != nil {
		return err
	}
	defer r.site.Close()
	r.interrupt = interrupt
	leave, err := r.attend(ctx)
	if err != nil {
		return err
	}
	defer leave()
	r.Ready(r.site.agent, r.site.project.Name)

	var background sync.WaitGroup
	background.Go(func() { r.site.sweep(ctx, r.Loop) })
	lander, err := r.site.Lander(r.reportLanding)
	if err != nil && r.site.project.ID != "" {
		r.Log.Warn("this runner's changes will show as not checked", "cause", err)
	}
	if lander != nil && r.Loop {
		background.Go(func() { lander.Serve(ctx) })
	}
	errs := make([]error, r.Jobs)
	var jobs sync.WaitGroup
	for i := range errs {
		jobs.Go(func() { errs[i] = r.serve(ctx) })
	}
	jobs.Wait()
	if r.Loop {
		interrupt()
	} else if lander != nil {
		lander.ForecastOnce(ctx)
	}
	background.Wait()
	return cmp.Or(errs...)
}

func newRunner(ctx context.Context, options Options) (*runner, error) {
	if err := protocol.CheckRange("jobs", options.Jobs, 1, protocol.MaxRunnerJobs); err != nil {
		return nil, err
	}
	if err := options.Demand.Validate(); err != nil {
		return nil, err
	}
	if options.TimeLimit <= 0 {
		return nil, protocol.Invalid.Errorf("the time limit must be more than zero, not %s", options.TimeLimit)
	}
	program, err := harness.New(options.Command, options.ACP)
	if err != nil {
		return nil, err
	}
	site, err := OpenSite(ctx, options.SiteOptions)
	if err != nil {
		return nil, err
	}
	options.Demand.ProjectID = cmp.Or(site.project.ID, options.Project)
	options.Demand.Runner = protocol.NewID()
	options.Demand.Repository = &site.identity
	if site.identity.GitDir == "" && options.Project != "" { // outside git, naming a project is meant
		options.Demand.Repository = nil
	}
	return &runner{Options: options, site: site, harness: program}, nil
}

func (r *runner) serve(ctx context.Context) error {
	if !r.Loop {
		task, err := lease.Next(ctx, r.Daemon, r.Demand)
		if err != nil {
			return err
		}
		return r.work(ctx, task).err()
	}
	work := func(ctx context.Context, task protocol.Task) lease.Sequel {
		ended := r.work(ctx, task)
		return lease.Sequel{Pause: pauseAfter(ended.outcome)}
	}
	return lease.Worker{Daemon: r.site.patient, Log: r.Log, Demand: r.nextDemand, Work: work}.Serve(ctx)
}

func (r *runner) nextDemand() protocol.ClaimNext {
	demand := r.Demand
	demand.Avoid = r.failures.toAvoid()
	return demand
}

func (r *runner) report(task protocol.Task, outcome protocol.Outcome, detail string) {
	r.printing.Lock()
	defer r.printing.Unlock()
	r.Report(Report{TaskID: task.ID, TaskNumber: task.Number, Outcome: outcome, Detail: detail})
}

func (r *runner) reportLanding(landing protocol.Landing) {
	r.printing.Lock()
	defer r.printing.Unlock()
	r.Landed(landing)
}
