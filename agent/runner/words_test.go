//go:build unix

package runner_test

import (
	"fmt"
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

// longComments are more than a briefing has room for. It returns how each begins.
func (s *shop) longComments(task protocol.Task) []string {
	var starts []string
	for i := range 40 {
		starts = append(starts, fmt.Sprintf("Point %d:", i))
		s.comment(task, starts[i]+strings.Repeat(" and so on", 490))
	}
	return starts
}

func TestAPersonsWordsArrive_AllOfThemThoughTheFirstRunMetAnOutage(t *testing.T) {
	s := newShop(t)
	starts := s.longComments(s.Operator.NewTask("work"))
	Contains(t, s.start(`echo "Usage limit reached"; exit 1`).exits(1), "outage")
	s.start(`cat > "$SCRATCH/prompt"`).exits(0)
	Contains(t, s.read("prompt"), starts...)
}

func TestAPersonsWordsArrive_AllOfThemThoughTheFirstTurnWasInterrupted(t *testing.T) {
	s := newShop(t)
	task, reached := s.Operator.NewTask("work"), s.gate("starting")
	starts := s.longComments(task)
	p := s.start(`if mkdir "$SCRATCH/once"; then cat "$SCRATCH/starting"; fi; cat > "$SCRATCH/prompt"`)
	open := reached()
	defer open()
	s.person("task", "interrupt", "1", "Read them all").exits(0)
	p.exits(0)
	Contains(t, s.read("prompt"), append(starts, "Read them all")...)
}
