package mcp

import (
	"cmp"
	"context"
	"errors"

	"delta/protocol"
)

type asking struct {
	onTask
	Question string   `json:"question,omitzero"`
	Options  []string `json:"options,omitzero" jsonschema:"one line each"`
	Wait     *float64 `json:"wait,omitzero" jsonschema:"seconds; default 25"`
	Withdraw bool     `json:"withdraw,omitzero" jsonschema:"take back the open question instead"`
}

func (s *server) askHuman(ctx context.Context, in asking) (string, error) {
	fence, err := s.claims.fence(in.ref())
	delivery := "the answer reaches whoever holds the task"
	if errors.Is(err, errNoTask) {
		delivery = "only ask_human brings its answer, since you hold no task"
		fence.ID, err = s.conversation(ctx)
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
	switch {
	case err != nil:
	case in.Withdraw:
		decision, err = protocol.DecisionsWithdraw.Call(ctx, s.Daemon, protocol.Withdrawal{ID: decision.ID, Generation: fence.Generation})
	default:
		wait := min(*cmp.Or(in.Wait, new(float64(longestWait))), longestWait)
		decision, err = protocol.DecisionsGet.Call(ctx, s.Daemon, protocol.AwaitDecision{ID: decision.ID, Wait: wait})
	}
	if decision.Status == protocol.Pending {
		return said(err, "%s\nThis is not an answer. Call ask_human again to go on waiting, or do other work: the question stays open, "+
			"and %s.", decisionLine(decision), delivery)
	}
	return said(err, "%s", decisionLine(decision))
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
