package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"delta/agent/runner/harness"
	"delta/protocol"
)

// A command that has completed or released its task may still have something to say or tidy.
const windDown = time.Minute

// outageError is a limit or login error that the harness reported.
type outageError string

func (e outageError) Error() string { return string(e) }

// turn runs the command once, and returns its failure. feedback is what the runner has to say of the turn before.
func (j *job) turn(working context.Context, talk *conversation, feedback string) error {
	err := j.prompted(working, talk, feedback)
	if errors.Is(err, harness.ErrCannotResume) {
		j.log.note("the earlier conversation is gone, so a new one starts")
		talk.restart()
		err = j.prompted(working, talk, feedback)
	}
	return err
}

func (j *job) prompted(working context.Context, talk *conversation, feedback string) error {
	if working.Err() != nil {
		return context.Cause(working)
	}
	prompt, err := j.prompt(working, talk, feedback)
	if err != nil {
		return fmt.Errorf("%w: %w", harness.ErrNotStarted, err)
	}
	if j.handIn != nil {
		j.handIn = nil
		resumed := j.progress
		resumed.Resumed = true
		if _, err := protocol.RunsUpdate.Call(working, j.site.patient, resumed); err != nil {
			return fmt.Errorf("%w: %w", harness.ErrNotStarted, err)
		}
	}
	result, err := j.execute(working, prompt, talk.id)

	j.progress.RunUsage = j.progress.Plus(wireUsage(result.Usage))
	if result.Summary != "" {
		j.progress.Summary = j.lastWords(readable(result.Summary), protocol.MaxSummary)
	}
	talk.keep(line(result.Session, protocol.MaxIdempotencyKey))
	j.progress.Conversation = talk.id
	if result.Outage != "" {
		return outageError(result.Outage)
	}
	return err
}

func wireUsage(usage harness.Usage) protocol.RunUsage {
	return protocol.RunUsage{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CostUSD: usage.CostUSD}
}

func (j *job) execute(ctx context.Context, prompt, session string) (harness.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop(nil)
	watchers.Go(func() { j.stopAfterHandInRequest(ctx, stop) })
	usages := make(chan harness.Usage, 1)
	before := j.progress
	watchers.Go(func() { j.storeUsage(ctx, before, usages) })

	stdout, stderr := j.echo(j.Stdout, j.task.Number), j.echo(j.Stderr, j.task.Number)
	defer stdout.flush()
	defer stderr.flush()
	return j.harness.Turn(ctx, harness.Turn{
		Policy: j.place.policy, StateDir: j.place.state, LoginDir: filepath.Join(j.StateDir, "logins"), Deltad: j.Deltad, Checkout: j.site.checkout(),
		Prompt: prompt, Session: session, Log: j.log, Stdout: stdout, Stderr: stderr, Permit: j.permit,
		OnUsage: func(usage harness.Usage) {
			select { // the newest total replaces one that has not been stored yet
			case <-usages:
			default:
			}
			usages <- usage
		},
	})
}

// storeUsage keeps the run's totals current, so that they survive a runner that is killed.
func (j *job) storeUsage(ctx context.Context, before protocol.RunProgress, usages <-chan harness.Usage) {
	for {
		select {
		case usage := <-usages:
			progress := before
			progress.RunUsage = before.Plus(wireUsage(usage))
			_, _ = protocol.RunsUpdate.Call(ctx, j.Daemon, progress) // the run's end stores them again
		case <-ctx.Done():
			return
		}
	}
}

func (j *job) stopAfterHandInRequest(ctx context.Context, stop context.CancelCauseFunc) {
	for {
		run, err := protocol.RunsGet.Call(ctx, j.site.patient, protocol.AwaitRun{RunRef: j.progress.RunRef, Wait: protocol.MaxWaitSeconds})
		if err != nil || run.Outcome != protocol.OutcomeRunning {
			return
		}
		if run.HandIn != nil {
			break
		}
	}
	select {
	case <-time.After(windDown):
		stop(errors.New("the command went on after it had completed its task"))
	case <-ctx.Done():
	}
}

// permit asks a person for what a harness may not do unasked.
func (j *job) permit(ctx context.Context, request string) bool {
	const allow, deny = "Allow", "Deny"
	question := protocol.Question{Fence: j.held.Fence(), Question: protocol.Storable("The agent asks for permission:\n" + request), Options: []string{allow, deny}}
	if utf8.RuneCountInString(question.Question) > protocol.MaxQuestion {
		j.log.note("a request for permission was denied, since it is too long to be shown whole")
		return false
	}
	decision, err := protocol.DecisionsAsk.Call(ctx, j.site.patient, question)
	for err == nil && decision.Status == protocol.Pending {
		decision, err = protocol.DecisionsGet.Call(ctx, j.site.patient, protocol.AwaitDecision{ID: decision.ID, Wait: protocol.MaxWaitSeconds})
	}
	if err != nil {
		return false
	}
	if decision.Answer == allow || decision.Answer == deny { // any other words have yet to reach the model
		_, _ = protocol.WordsHeard.Call(ctx, j.site.patient, protocol.HeardWords{Fence: j.held.Fence(), IDs: []protocol.ID{decision.ID}})
	}
	return decision.Answer == allow
}
