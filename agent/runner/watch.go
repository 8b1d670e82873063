package runner

import (
	"context"
	"errors"
	"time"

	"delta/agent/runner/harness"
	"delta/agent/runner/workspace"
	"delta/protocol"
)

// These run beside a turn, until its context ends.

const (
	measureEvery = 5 * time.Second
	// In a large repository, measuring takes at most one part in so many of the time.
	measureShare = 100
)

var errInterrupted = errors.New("a person interrupted the turn")

// stopWhenAsked stops a turn that a person interrupts, or that goes on long after it has asked for the hand-in.
func (j *job) stopWhenAsked(ctx context.Context, stop context.CancelCauseFunc, before protocol.Run) {
	await := protocol.AwaitRun{RunRef: protocol.RunRef{ID: before.TaskID, Run: before.Number}, Wait: protocol.MaxWaitSeconds, Interrupts: before.Interrupts}
	for {
		run, err := protocol.RunsGet.Call(ctx, j.site.patient, await)
		if err != nil || run.Outcome != protocol.OutcomeRunning {
			return
		}
		if run.Interrupts > await.Interrupts {
			stop(errInterrupted)
			return
		}
		if run.HandIn != nil && !await.PastHandIn {
			await.PastHandIn = true
			late := time.AfterFunc(windDown, func() { stop(errors.New("the command went on after it had completed its task")) })
			context.AfterFunc(ctx, func() { late.Stop() })
		}
	}
}

// storeUsage keeps the run's totals current, so that budgets hold, and the totals survive a runner that is killed.
func (j *job) storeUsage(ctx context.Context, before protocol.RunProgress, usages <-chan harness.Usage) {
	for {
		select {
		case usage := <-usages:
			progress := protocol.RunProgress{RunRef: before.RunRef, RunUsage: before.Plus(wireUsage(usage))}
			_, _ = protocol.RunsUpdate.Call(ctx, j.Daemon, progress) // the run's end stores them again
		case <-ctx.Done():
			return
		}
	}
}

// storeSize keeps the size of the run's change current. It is only for show, so errors are passed over.
func (j *job) storeSize(ctx context.Context, run protocol.RunRef) {
	if j.place.measure == nil {
		return
	}
	var stored protocol.ChangeSize
	pause := measureEvery
	for {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		change, err := j.place.measure(ctx)
		pause = max(measureEvery, measureShare*time.Since(began))
		size := sizeOf(change)
		if err != nil || size == stored {
			continue
		}
		if _, err := protocol.RunsUpdate.Call(ctx, j.Daemon, protocol.RunProgress{RunRef: run, Size: &size}); err == nil {
			stored = size
		}
	}
}

func sizeOf(change workspace.Change) protocol.ChangeSize {
	return protocol.ChangeSize{Files: change.Files, Added: change.Added, Removed: change.Removed}
}
