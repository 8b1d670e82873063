//go:build unix

package runner_test

import (
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAPersonsWordsArrive_AnAnswerThatComesTooSoonRunsTheCommandAgain(t *testing.T) {
	s := newShop(t)
	task, reached := s.Operator.NewTask("work"), s.gate("tidying")
	p := s.start(`
		echo turn >> "$SCRATCH/turns"
		if grep -q Frankfurt; then touch frankfurt; exit; fi
		deltad decision ask "Which region?"
		cat "$SCRATCH/tidying"`)
	open := reached()
	Call(s.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: s.Operator.Get(task.ID).Decisions[0].ID, Answer: "Frankfurt"})
	open()
	p.exits(0)
	Equal(t, "turns", s.read("turns"), "turn\nturn\n")
	Contains(t, s.diff(task), "frankfurt")
}

func TestAPersonsWordsArrive_ACommentHoldsBackACompletion(t *testing.T) {
	s := newShop(t)
	task, reached := s.Operator.NewTask("work"), s.gate("finishing")
	p := s.start(`
		cat > "$SCRATCH/prompt"
		grep -q "Mind the gap" "$SCRATCH/prompt" || cat "$SCRATCH/finishing"
		deltad task complete`, "--trust-exit")
	open := reached()
	s.comment(task, "Mind the gap")
	open()
	Contains(t, p.exits(0), "task 1 completed")
	Equal(t, "times in the prompt", strings.Count(s.read("prompt"), protocol.ByPerson(OperatorName, "Mind the gap")), 1)
}

func TestACommandThatHasReadItsAnswerIsNotRunAgain(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	p := s.start(`echo turn >> "$SCRATCH/turns"; deltad decision ask "Which region?" --wait 5m`)
	s.Operator.AwaitEvent(protocol.DecisionAsked)
	Call(s.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: s.Operator.Get(task.ID).Decisions[0].ID, Answer: "Frankfurt"})
	Contains(t, p.exits(0), "Frankfurt", "task 1 in review")
	Equal(t, "turns", s.read("turns"), "turn\n")
}
