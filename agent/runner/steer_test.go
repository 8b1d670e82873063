//go:build unix

package runner_test

import (
	"fmt"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func (s *shop) outcomes(task protocol.Task) (outcomes []protocol.Outcome) {
	for _, run := range s.runs(task) {
		Equal(s.T, "whether its runner has ended the run", run.EndedAt != 0, true)
		outcomes = append(outcomes, run.Outcome)
	}
	return outcomes
}

// hangsOnce leaves a file and hangs the first time. After that it shows what it finds, and what it was told.
const hangsOnce = `
cat > "$SCRATCH/prompt"
if mkdir "$SCRATCH/began"; then echo half > half.txt; echo "is hanging"; sleep 600; fi
ls > "$SCRATCH/found"; echo whole >> whole.txt`

func TestNoWorkIsLost_ToAHold(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	runner := s.start(hangsOnce, "--loop")
	runner.prints("is hanging")
	Contains(t, s.person("runner", "list").exits(0), "sh", "working")

	s.person("task", "hold", "1", "wait for the schema").exits(0)
	runner.prints("task 1 held: " + OperatorName + " put the task on hold")
	Equal(t, "the branch", s.git("show", branch(task)+":half.txt"), "half")
	held := s.Operator.Get(task.ID)
	Equal(t, "task", fmt.Sprint(held.Stage, " ", held.Failures, " ", held.HandoffNote), "parked 0 wait for the schema")

	Call(s.Operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID})
	runner.prints("task 1 in review")
	Contains(t, s.read("prompt"), protocol.ByPerson(OperatorName, "wait for the schema"))
	Equal(t, "outcomes", s.outcomes(task), []protocol.Outcome{protocol.OutcomeHeld, protocol.OutcomeInReview})
	runner.stop()
	Equal(t, "runners", len(Call(s.Operator, protocol.RunnersList, protocol.None{})), 0)
}

func TestAPersonsWordsArrive_ByAnInterruptionOfTheSameRun(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	runner := s.start(hangsOnce)
	runner.prints("is hanging")
	s.person("task", "interrupt", "1", "use the old table").exits(0)
	runner.exits(0)
	Contains(t, s.read("prompt"), protocol.ByPerson(OperatorName, "use the old table"), "How to work here")
	Contains(t, s.read("found"), "half.txt")
	Equal(t, "outcomes", s.outcomes(task), []protocol.Outcome{protocol.OutcomeInReview})
	Contains(t, s.person("task", "show", "1").exits(0), "the model has had it")
}

func TestNoWorkIsLost_ToARestartWhichHappensOnce(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	runner := s.start(hangsOnce, "--loop")
	runner.prints("is hanging")
	s.person("task", "restart", "1", "try it the other way").exits(0)
	runner.prints("task 1 in review")
	runner.stop()
	Lacks(t, s.read("found")+s.diff(task), "half.txt")
	Contains(t, s.read("prompt"), "try it the other way", "the work from before the task was started again")
	Contains(t, s.git("log", "--all", "--name-only"), "half.txt")

	s.sendBack(task, "more")
	s.start(hangsOnce).exits(0)
	Equal(t, "what the third run found", s.read("found"), "whole.txt\n")
	Equal(t, "outcomes", s.outcomes(task), []protocol.Outcome{protocol.OutcomeRestarted, protocol.OutcomeInReview, protocol.OutcomeInReview})
}

func TestTheSizeOfAChangeShowsWhileTheCommandRuns(t *testing.T) {
	s := newShop(t)
	s.commit("old.txt", "one\ntwo\n")
	s.Operator.NewTask("work")
	signals := make(chan struct{}, 1)
	follower := client.Follower{Signal: func(protocol.Signal) {
		select {
		case signals <- struct{}{}:
		default:
		}
	}}
	go func() { _ = s.Operator.Follow(t.Context(), follower) }()
	runner := s.start(`echo one > old.txt; git commit -qam shorter; printf 'a\nb\nc\n' > new.txt; echo "is hanging"; sleep 600`, "--loop")
	runner.prints("is hanging")
	want := protocol.ChangeSize{Files: 2, Added: 3, Removed: 1}
	for {
		run := Call(s.Operator, protocol.RunsLive, protocol.None{})[0]
		if run.Size != nil && *run.Size == want && run.Doing == "is hanging" {
			break
		}
		within(t, "news of the run", func() (struct{}, error) { return <-signals, nil })
	}
	runner.stop()
}
