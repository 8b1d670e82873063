package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"delta/agent/lease"
	"delta/protocol"
)

// Outcome is what became of a task.
type Outcome string

// The outcomes.
const (
	Started   Outcome = "started" // not an end: the task has been claimed
	Completed Outcome = "completed"
	InReview  Outcome = "in_review"
	Waiting   Outcome = "waiting"  // for the answer to a question
	GivenUp   Outcome = "given_up" // the command released or delegated it
	Failed    Outcome = "failed"
	Parked    Outcome = "parked"
	Lost      Outcome = "lost"
	Stopped   Outcome = "stopped" // the runner was
)

// Report is news of one task.
type Report struct {
	TaskID     protocol.ID `json:"task_id"`
	TaskNumber int64       `json:"task_number"`
	Outcome    Outcome     `json:"outcome"`
	Detail     string      `json:"detail,omitzero"`
}

// job is the work on one claim.
type job struct {
	*runner
	held   *lease.Lease
	output *tail
}

func (r *runner) work(ctx context.Context, task protocol.Task) error {
	j := job{r, lease.Keep(ctx, r.Daemon, task, r.Clock), newTail()}
	j.report(Started, task.Content)
	outcome, err := j.run(ctx)
	j.held.Stop()
	if r.worktrees != nil {
		r.worktrees.sweep(ctx)
	}
	if err != nil {
		j.report(outcome, err.Error())
		return fmt.Errorf("%w: %w", ErrNotDone, err)
	}
	j.report(outcome, "")
	return nil
}

func (j job) report(outcome Outcome, detail string) {
	j.printing.Lock()
	defer j.printing.Unlock()
	j.Report(Report{TaskID: j.held.Task.ID, TaskNumber: j.held.Task.Number, Outcome: outcome, Detail: detail})
}

func (j job) run(ctx context.Context) (Outcome, error) {
	space, err := j.enter(j.held.Context())
	if err != nil {
		return j.settle(ctx, space, err)
	}
	defer space.leave()
	briefing, err := protocol.TasksBriefing.Call(j.held.Context(), j.Daemon, protocol.BriefingRequest{ID: j.held.Task.ID, MaxBytes: briefingBytes})
	if err == nil {
		err = j.execute(ctx, j.held, space, briefing.Text, j.output)
	}
	return j.settle(ctx, space, err)
}

func (j job) enter(ctx context.Context) (workspace, error) {
	if j.worktrees != nil {
		return j.worktrees.enter(ctx, j.held.Task)
	}
	return sharedWorkspace(ctx, checkout(j.Dir), j.held.Task), nil
}

// settle ends the claim, unless it has ended. failure is nil if the command exited 0.
func (j job) settle(ctx context.Context, space workspace, failure error) (Outcome, error) {
	stopped := ctx.Err()
	// The command's last call may have ended the lease, so ask rather than wait to be told.
	ending := j.held.Check()
	if errors.Is(ending, lease.ErrLost) {
		return Lost, ending
	}
	ctx, cancel := j.held.Outlasting()
	defer cancel()
	task, err := protocol.TasksGet.Call(ctx, j.Daemon, protocol.ByID{ID: j.held.Task.ID})
	switch {
	case errors.Is(ending, lease.ErrGivenUp):
		return givenUp(task.Task)
	case stopped != nil:
		return j.release(Stopped, stopped, protocol.Release{Handoff: j.note("The runner was stopped.")})
	case errors.Is(failure, errConflict):
		return j.release(Parked, failure, protocol.Release{Handoff: j.note(failure.Error()), Park: true})
	case task.PendingDecisions > 0:
		return j.release(Waiting, nil, protocol.Release{Handoff: j.note("Stopped to wait for an answer."), State: protocol.WaitingInput})
	case failure == nil && err == nil:
		if task.Task, err = lease.End(j.held, protocol.TasksComplete, j.completion(ctx, space)); err == nil {
			return givenUp(task.Task)
		}
	}
	failure = errors.Join(failure, err)
	return j.release(Failed, failure, protocol.Release{Handoff: j.note("Failed: " + failure.Error()), State: protocol.Errored})
}

// givenUp says how a task stands that its holder has let go of.
func givenUp(task protocol.Task) (Outcome, error) {
	switch {
	case task.Status == protocol.Completed:
		return Completed, nil
	case task.Status == protocol.InReview:
		return InReview, nil
	case task.Status == protocol.Delegated:
		return GivenUp, nil
	case task.PendingDecisions > 0:
		return Waiting, nil
	}
	return GivenUp, errors.New("the command gave the task back")
}

func (j job) completion(ctx context.Context, space workspace) protocol.Completion {
	evidence := space.commits(ctx)
	evidence = evidence[:min(len(evidence), protocol.MaxEvidence-1)]
	if end, unsaved := j.output.end(protocol.MaxNote), space.uncommitted(ctx); end+unsaved != "" {
		evidence = append(evidence, protocol.Evidence{Kind: protocol.EvidenceOutput, Ref: cmp.Or(end, "(no output)"), Summary: protocol.Text(unsaved)})
	}
	return protocol.Completion{Fence: j.held.Fence(), Evidence: evidence, Review: !j.TrustExit}
}

func (j job) release(outcome Outcome, cause error, release protocol.Release) (Outcome, error) {
	release.Fence = j.held.Fence()
	task, err := lease.End(j.held, protocol.TasksRelease, release)
	if task.Parked {
		outcome = Parked
	}
	return outcome, errors.Join(cause, err)
}

// note is a handoff note: what happened, then as much of the end of the output as fits.
func (j job) note(what string) string {
	what = protocol.Shorten(readable(what), protocol.MaxNote)
	if room := protocol.MaxNote - utf8.RuneCountInString(what) - 1; room > 0 && j.output.end(room) != "" {
		return what + "\n" + j.output.end(room)
	}
	return what
}
