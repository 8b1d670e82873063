package runner

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"
	"unicode/utf8"

	"delta/agent/lease"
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
	run, err := j.beginTurn(working)
	if err != nil {
		return fmt.Errorf("%w: %w", harness.ErrNotStarted, err)
	}
	seenBefore := talk.seen
	prompt, err := j.prompt(working, talk, feedback)
	if err != nil {
		return fmt.Errorf("%w: %w", harness.ErrNotStarted, err)
	}
	result, err := j.execute(working, run, prompt, talk.id)
	if err != nil && wireUsage(result.Usage).Tokens() == 0 { // it may have been stopped before the model had the prompt
		talk.seen = seenBefore
	} else {
		talk.owed = protocol.Unheard{}
	}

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

// beginTurn stores what the turns before have used, which may use up a budget, and voids their request for the hand-in.
func (j *job) beginTurn(ctx context.Context) (protocol.Run, error) {
	j.handIn = nil
	progress := j.progress
	progress.Resumed = true
	run, err := protocol.RunsUpdate.Call(ctx, j.site.patient, progress)
	if err == nil && run.Outcome != protocol.OutcomeRunning {
		return run, lease.ErrLost
	}
	return run, err
}

func wireUsage(usage harness.Usage) protocol.RunUsage {
	return protocol.RunUsage{InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CostUSD: usage.CostUSD}
}

func (j *job) execute(ctx context.Context, run protocol.Run, prompt, session string) (harness.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop(nil)
	watchers.Go(func() { j.stopWhenAsked(ctx, stop, run) })
	usages := make(chan harness.Usage, 1)
	before := j.progress
	watchers.Go(func() { j.storeUsage(ctx, before, usages) })
	watchers.Go(func() { j.storeSize(ctx, before.RunRef) })

	stdout, stderr := j.echo(j.Stdout, j.task.Number), j.echo(j.Stderr, j.task.Number)
	defer stdout.flush()
	defer stderr.flush()
	return j.harness.Turn(ctx, harness.Turn{
		Policy: j.place.policy, StateDir: j.place.state, LoginDir: filepath.Join(j.StateDir, "logins"), Deltad: j.Deltad, Checkout: j.site.checkout(),
		Prompt: prompt, Session: session, Log: j.log, Stdout: stdout, Stderr: stderr, Permit: j.permit, DollarsLeft: run.DollarsLeft,
		OnUsage: func(usage harness.Usage) {
			select { // the newest total replaces one that has not been stored yet
			case <-usages:
			default:
			}
			usages <- usage
		},
	})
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
