package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"delta/agent/lease"
	"delta/agent/runner/workspace"
	"delta/protocol"
)

const (
	// A run that has ended goes on saving its work for this long while the daemon is away, unless it is in a hurry.
	longestSaving = protocol.MaxLeaseSeconds * time.Second
	// It is in a hurry once the runner has been stopped or the lease is lost.
	hurriedSaving = 20 * time.Second
)

// job is the work on one claim.
type job struct {
	*runner
	held *lease.Lease
	task protocol.Task
	log  *runLog

	project protocol.ProjectSettings
	place   *place
	ground  protocol.Groundwork

	// What the run has left so far: in git, in the daemon, and what the check made of it. The last two may be nil.
	saved   workspace.Change
	stored  *protocol.Change
	checked *protocol.NewCheckResult

	progress  protocol.RunProgress
	handIn    *protocol.HandInRequest
	toldNotes bool
}

// ending is how a run ends. cause is nil only where all went well.
type ending struct {
	outcome protocol.Outcome
	cause   error
}

func (e ending) err() error {
	if e.cause == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNotDone, e.cause)
}

func (e ending) detail() string {
	if e.cause == nil {
		return ""
	}
	return line(e.cause.Error(), protocol.MaxNote)
}

func (r *runner) work(ctx context.Context, task protocol.Task) ending {
	// The lease outlasts an interrupt, since the work has yet to be saved.
	held := lease.Keep(context.WithoutCancel(ctx), r.Daemon, task, r.Clock)
	defer held.Stop()
	r.report(task, Started, task.Content)
	j := &job{runner: r, held: held, task: task}
	ended := j.record(ctx)
	r.report(task, ended.outcome, ended.detail())
	return ended
}

// record runs the job between the start and the end of its run's record.
func (j *job) record(ctx context.Context) ending {
	saving, hurry, stopSaving := j.savingContext()
	defer stopSaving()
	defer context.AfterFunc(ctx, hurry)()

	run, err := protocol.RunsStart.Call(saving, j.site.patient, protocol.NewRun{Fence: j.held.Fence(), Harness: j.harness.Name(), Runner: j.Demand.Runner})
	if err != nil {
		_, _ = lease.End(j.held, protocol.TasksRelease, protocol.Release{Fence: j.held.Fence()}) // or else it expires
		return ending{protocol.OutcomeLost, fmt.Errorf("%w: %w", lease.ErrLost, err)}
	}
	j.progress.RunRef = protocol.RunRef{ID: j.task.ID, Run: run.Number}
	j.log = newRunLog(j.site, j.progress.RunRef, j.held.Fence())
	var following sync.WaitGroup
	finished := make(chan struct{})
	following.Go(func() { j.log.follow(saving, finished) })
	defer following.Wait()
	defer stopSaving()
	defer close(finished)

	working, stopWorking := j.workingContext(ctx)
	defer stopWorking()
	j.place, err = j.enter(working)
	if err != nil {
		return j.finish(saving, j.weigh(saving, j.explain(saving, j.interrupted(working, err))))
	}
	defer j.place.leave()
	ended := j.attempt(working, saving)
	if ended.cause == nil && isHandIn(ended.outcome) {
		return ended
	}
	ended = j.explain(saving, ended)
	if ended.outcome == protocol.OutcomeLost {
		hurry()
	}
	if err := j.save(saving); err != nil {
		ended.cause = errors.Join(ended.cause, fmt.Errorf("the work stays in %s, and could not be saved: %w", j.place.policy.Dir, err))
	}
	return j.finish(saving, j.weigh(saving, ended))
}

// explain asks whether a lease that seems lost was ended by a person or a budget. It does not wait for a daemon that is
// away, which may be the cause.
func (j *job) explain(ctx context.Context, ended ending) ending {
	if ended.outcome != protocol.OutcomeLost && !errors.Is(j.held.Err(), lease.ErrLost) {
		return ended
	}
	ctx, cancel := context.WithTimeout(ctx, 2*firstPause)
	defer cancel()
	run, err := protocol.RunsUpdate.Call(ctx, j.Daemon, j.progress)
	if err != nil || !run.Outcome.Steered() {
		return ended
	}
	return ending{run.Outcome, steeredError(run.Detail)}
}

// steeredError says who or what has ended a lease.
type steeredError string

func (e steeredError) Error() string { return string(e) }

func (steeredError) Unwrap() error { return lease.ErrLost }

// savingContext is for the calls that must not be given up lightly.
func (j *job) savingContext() (saving context.Context, hurry, stop func()) {
	saving, cancel := context.WithCancel(context.Background())
	hurry = func() { time.AfterFunc(hurriedSaving, cancel) }
	forget := context.AfterFunc(j.held.Context(), func() { time.AfterFunc(longestSaving, cancel) })
	return saving, hurry, func() {
		forget()
		cancel()
	}
}

var errTimeLimit = errors.New("the run reached its time limit")

// workingContext ends, with the reason as its cause, when the command has to stop.
func (j *job) workingContext(ctx context.Context) (context.Context, func()) {
	working, cancel := context.WithCancelCause(ctx)
	limit := time.AfterFunc(j.TimeLimit, func() { cancel(fmt.Errorf("%w of %s", errTimeLimit, j.TimeLimit)) })
	forget := context.AfterFunc(j.held.Context(), func() {
		if errors.Is(j.held.Err(), lease.ErrGivenUp) {
			select {
			case <-time.After(windDown):
			case <-working.Done():
			}
		}
		cancel(j.held.Err())
	})
	return working, func() {
		limit.Stop()
		forget()
		cancel(nil)
	}
}

// interrupted judges what went wrong while the command was not running, which is seldom the task's failure.
func (j *job) interrupted(working context.Context, err error) ending {
	switch cause := context.Cause(working); {
	case errors.Is(cause, lease.ErrLost):
		return ending{protocol.OutcomeLost, cause}
	case errors.Is(cause, context.Canceled):
		return ending{protocol.OutcomeStopped, cause}
	case errors.Is(cause, errTimeLimit) && j.stored != nil: // its own code has hung the check
		return ending{protocol.OutcomeFailed, cause}
	case errors.Is(err, workspace.ErrMissingWork):
		return ending{protocol.OutcomeParked, err}
	}
	return ending{protocol.OutcomeOutage, err}
}

// weigh tells the runner's record of failures about a run, and turns its failure into an outage if that shows one.
func (j *job) weigh(ctx context.Context, ended ending) ending {
	switch {
	case ended.outcome == protocol.OutcomeOutage:
		j.failures.tryOthers(j.task.ID)
	case ended.outcome == protocol.OutcomeWaiting, ended.outcome == protocol.OutcomeGivenUp, j.changedSomething():
		j.failures.progressed(j.task.ID)
	case ended.outcome == protocol.OutcomeFailed:
		j.failures.tryOthers(j.task.ID)
		outage, earlier := j.failures.fruitless(j.progress.RunRef)
		for _, run := range earlier {
			if _, err := protocol.RunsExcuse.Call(ctx, j.site.patient, run); err != nil {
				j.Log.Warn("a failure could not be taken back", "error", err)
			}
		}
		if outage {
			cause := fmt.Errorf("%d tasks in a row have failed with nothing changed: %w: %s", tasksInAnOutage, ended.cause, j.log.end(300))
			return ending{protocol.OutcomeOutage, cause}
		}
	}
	return ended
}

func (j *job) changedSomething() bool {
	earlier := j.ground.Earlier
	return j.stored != nil && !j.stored.Empty() && (earlier == nil || earlier.DiffDigest != j.stored.DiffDigest)
}
