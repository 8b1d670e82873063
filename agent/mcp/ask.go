package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"delta/protocol"
)

const (
	// Under deltad run a longer wait is the runner's, and costs nothing.
	longestWaitInRun = 20 * time.Second
	// timeoutMargin is left of a client's timeout, for the result to reach it.
	timeoutMargin = 10 * time.Second
)

type question struct {
	onTask
	Question string   `json:"question,omitzero" jsonschema:"omit to go on waiting"`
	Options  []string `json:"options,omitzero" jsonschema:"one line each"`
	Wait     *float64 `json:"wait,omitzero" jsonschema:"seconds; 0 to work on meanwhile"`
	Withdraw bool     `json:"withdraw,omitzero" jsonschema:"take back the open question instead"`
}

func (s *server) askHuman(ctx context.Context, in question) (string, error) {
	var lead string
	fence, err := s.claims.fence(in.ref())
	if errors.Is(err, errNoTask) {
		fence.ID, err = s.conversation(ctx)
		lead = fmt.Sprintf(asking, fence.ID)
	}
	if err != nil {
		return "", err
	}
	var decision protocol.Decision
	if in.Question == "" || in.Withdraw {
		decision, err = s.latestDecision(ctx, fence.ID, in.Question)
	} else {
		decision, err = protocol.DecisionsAsk.Call(ctx, s.Daemon, protocol.Question{Fence: fence, Question: in.Question, Options: in.Options})
	}
	if err != nil {
		return "", err
	}
	if in.Withdraw {
		decision, err = protocol.DecisionsWithdraw.Call(ctx, s.Daemon, protocol.Withdrawal{ID: decision.ID, Generation: fence.Generation})
		return said(err, "%s", decisionLine(decision))
	}
	if lead != "" {
		s.hearing.listenTo(fence)
	}
	decision, err = s.awaitAnswer(ctx, fence, decision, s.patience(ctx, in.Wait))
	if err != nil {
		return "", err
	}
	return joined("\n", lead, decisionLine(decision), when(decision.Status == protocol.Pending, s.whilePending())), nil
}

func (s *server) whilePending() string {
	if s.InRun {
		return "This is not an answer. Do what does not depend on it, commit, and end your turn without calling complete_task. " +
			"Do not ask again: you will be started with the answer when it comes."
	}
	return "This is not an answer. Call ask_human again to go on waiting, or do other work: the question stays open, and its answer will be brought to you."
}

// patience is as long as the client allows, since each return to the model costs a request.
func (s *server) patience(ctx context.Context, asked *float64) time.Duration {
	timeout := cmp.Or(s.CallTimeout, clientIn(ctx).callTimeout)
	longest := max(timeout-timeoutMargin, timeout/2)
	if s.InRun {
		longest = longestWaitInRun
	}
	if asked != nil && *asked < longest.Seconds() {
		return time.Duration(max(*asked, 0) * float64(time.Second))
	}
	return longest
}

// awaitAnswer also returns when a person says anything else on the task, which may make the question needless.
func (s *server) awaitAnswer(ctx context.Context, fence protocol.Fence, decision protocol.Decision, patience time.Duration) (protocol.Decision, error) {
	for left := patience.Seconds(); left > 0 && decision.Status == protocol.Pending; left -= protocol.MaxWaitSeconds {
		await := protocol.AwaitDecision{ID: decision.ID}
		wait := min(left, protocol.MaxWaitSeconds)
		unheard, err := protocol.WordsUnheard.Call(ctx, s.Daemon, protocol.AwaitWords{Fence: fence, Wait: wait})
		if protocol.CodeOf(err) != "" { // only a holder may listen, but the asker may still wait
			await.Wait = wait
		} else if err != nil {
			return decision, err
		}
		decision, err = protocol.DecisionsGet.Call(ctx, s.Daemon, await)
		if err != nil || len(unheard.Words) > 0 {
			return decision, err
		}
	}
	return decision, nil
}

// latestDecision returns the newest of a task's questions that has the given words, if any are given.
func (s *server) latestDecision(ctx context.Context, task protocol.ID, question string) (protocol.Decision, error) {
	decisions, err := protocol.DecisionsList.Call(ctx, s.Daemon, protocol.DecisionFilter{TaskID: task})
	for _, decision := range decisions {
		if question == "" || question == decision.Question {
			return decision, nil
		}
	}
	return protocol.Decision{}, cmp.Or(err, error(protocol.NotFound.Errorf("no such question has been asked on this task; give question to ask one")))
}
