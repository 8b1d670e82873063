package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"delta/protocol"
	"delta/protocol/client"
)

// The options of a request for approval. Any answer but the first declines.
const (
	Approve = "Approve"
	Decline = "Decline"
)

// declined is a person's refusal to approve an action.
type declined struct {
	action   string
	decision protocol.Decision
}

func (d declined) Error() string {
	return fmt.Sprintf("%s did not approve %s, and answered: %s", d.decision.AnsweredBy, d.action, d.decision.Answer)
}

func (s *session) ask(ctx context.Context, question string, options []string) (protocol.Decision, error) {
	decision, err := protocol.DecisionsAsk.Call(ctx, s.daemon, protocol.Question{Fence: s.Fence(), Question: question, Options: options})
	if err != nil {
		return protocol.Decision{}, err
	}
	for decision.Status == protocol.Pending {
		decision, err = s.awaitDecision(ctx, decision.ID)
		if err != nil {
			return protocol.Decision{}, err
		}
	}
	if decision.Status != protocol.Answered {
		return protocol.Decision{}, errors.New("the question was withdrawn")
	}
	return decision, nil
}

// awaitDecision goes on through an outage. The lease decides how long one may last.
func (s *session) awaitDecision(ctx context.Context, id protocol.ID) (protocol.Decision, error) {
	for {
		decision, err := protocol.DecisionsGet.Call(ctx, s.daemon, protocol.AwaitDecision{ID: id, Wait: protocol.MaxWaitSeconds})
		if !errors.Is(err, client.ErrUnreachable) {
			return decision, err
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return protocol.Decision{}, err
		}
	}
}

// approve returns once a person has approved one run of an action with exactly this input.
func (s *session) approve(action, description, input string) error {
	request := fmt.Sprintf("Run %s? %s\nInput: %s", action, description, input)
	question := request
	if runs := s.approved[request]; runs > 0 {
		// The same words would get the same answer, and so a second run for one yes.
		question = fmt.Sprintf("Again (run %d): %s", runs+1, request)
	}
	if utf8.RuneCountInString(question) > protocol.MaxQuestion {
		return fmt.Errorf("the input of %s is too long to show whole to the person who must approve it", action)
	}
	decision, err := s.ask(s.ctx, question, []string{Approve, Decline})
	if err != nil {
		return err
	}
	if !strings.EqualFold(strings.TrimSpace(string(decision.Answer)), Approve) {
		return declined{action, decision}
	}
	s.approved[request]++
	return nil
}
