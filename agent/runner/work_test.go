//go:build unix

package runner_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAConflictBetweenDependenciesIsWorkForTheAgent(t *testing.T) {
	s := newShop(t)
	first, second := s.Operator.NewTask("first"), s.Operator.NewTask("second")
	both := s.Operator.NewTask("both", after(first, second))
	s.start(`echo "$DELTA_TASK_ID" > same.txt; git add .; git commit -qm change`, "--trust-exit", "--jobs", "2").exits(0)

	Contains(t, s.start(`cat > "$SCRATCH/prompt"`).exits(1), "task 3 failed")
	Contains(t, s.read("prompt"), "cannot be handed in yet", "same.txt")
	s.start(`echo resolved > same.txt; git commit -qam "Resolve"`).exits(0)
	Contains(t, s.diff(both), "+resolved")
}

func TestWhatWasReviewedIsWhatLands_TheDiffHoldsTheWholeChangeAndNothingElse(t *testing.T) {
	s := newShop(t)
	s.commit("old_test.go", "guards the money\n")
	s.commit("shared.txt", "original\n")
	task := s.Operator.NewTask("work")
	s.start(`
		git rm -q old_test.go; git commit -qm "Drop a test"
		seq 300000 > a.lock; echo mine > shared.txt; git add .; git commit -qm "Lock"
		for n in 1 2 3 4; do echo "line $n" > "z$n"; git add .; git commit -qm "Step $n"; done`).exits(0)
	for _, name := range []string{"theirs1", "theirs2", "theirs3", "shared.txt"} {
		s.commit(name, "by somebody else\n")
	}
	s.sendBack(task, "Merge main")
	s.start(`git merge main || true; echo "the resolution" > shared.txt; git commit -qam "Merge main"`).exits(0)

	Must(t, os.RemoveAll(s.repository+".worktrees"))
	diff := s.diff(task)
	Contains(t, diff, "-guards the money", "+the resolution", "+line 1", "+line 4", "+300000")
	start := Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: task.ID})
	Equal(t, "the head's item of evidence gives the start of the same", start.Truncated && strings.Contains(start.Patch, "a.lock"), true)
	Lacks(t, diff, "theirs1", "+by somebody else")
}

func TestNoWorkIsLost_ADependentGetsTheAcceptedCommitOnAnotherMachine(t *testing.T) {
	s := newShop(t)
	first := s.Operator.NewTask("first")
	step := s.Operator.NewTask("a person's step", after(first))
	s.Operator.NewTask("last", after(step))
	elsewhere := s.repository + " elsewhere"
	s.git("clone", "--no-local", ".", elsewhere)
	s.start(`git checkout -q --detach; echo one > committed; git add .; git commit -qm one; echo two > uncommitted`).exits(0)
	s.accept(first)
	Call(s.Operator, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: step.ID}})

	s.repository = elsewhere
	s.Worker("other")
	s.env = append(s.env, "DELTA_AGENT=other")
	Contains(t, s.start(`cat committed uncommitted`).exits(0), "one\ntwo\n", "task 3 in review")
}

func TestWhatWasReviewedIsWhatLands_ADependentGetsNothingThatCameAfterTheReview(t *testing.T) {
	s := newShop(t)
	first := s.Operator.NewTask("first")
	s.Operator.NewTask("second", after(first))
	s.start(`touch reviewed`).exits(0)
	s.git("checkout", branch(first))
	s.commit("smuggled", "")
	s.git("checkout", "main")
	s.accept(first)
	s.start(`test -f reviewed; test ! -f smuggled`).exits(0)
}

func TestNoWorkIsLost_AMissingDependencyStopsTheTask(t *testing.T) {
	s := newShop(t)
	first := s.worker.Claim(s.Operator.NewTask("done on another machine"))
	second := s.Operator.NewTask("second", after(first))
	cited := []protocol.Evidence{{Kind: protocol.EvidenceCommit, Ref: strings.Repeat("ab", 20)}}
	Call(s.worker, protocol.TasksComplete, protocol.Completion{Fence: first.Fence(), Evidence: cited})

	Contains(t, s.start(`touch "$SCRATCH/ran"`).exits(1), "task 2 parked")
	parked := s.Operator.Get(second.ID)
	Contains(t, string(parked.HandoffNote), "task #1")
	Equal(t, "ran, and failures", fmt.Sprint(exists(s.scratch("ran")), parked.Failures), "false 0")
}

func TestNoWorkIsLost_ADaemonThatIsDownAsTheCommandExitsIsWaitedFor(t *testing.T) {
	s := newShop(t)
	task, reached := s.Operator.NewTask("work"), s.gate("finish")
	p := s.start(`touch work; cat "$SCRATCH/finish"`)
	open := reached()
	s.Stop()
	open()
	p.prints("waiting for the daemon")
	s.Resume()
	Contains(t, p.exits(0), "task 1 in review")
	Equal(t, "runs", len(s.runs(task)), 1)
}

func TestNoWorkIsLost_AWorkspaceThatWasDeletedGoesOnFromItsBranch(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	s.start(`touch work; git add work; git commit -qm work`).exits(0)
	Must(t, os.RemoveAll(s.worktree(task)))
	s.sendBack(task, "again")
	Contains(t, s.start(`git log -1 --format=last:%s`).exits(0), "last:work")
}

// Each task checks that its dependencies' files are there, and commits its own. Two tasks hang on their first claim,
// and say which runner has them.
const buildScript = `
	n=$(basename "$PWD" | cut -d- -f1)
	for need in $(sed -n 's/.*needs:\([0-9 ]*\).*/\1/p'); do test -f "part-$need"; done
	if [ -p "$SCRATCH/hang-$n" ] && [ "$DELTA_CLAIM_GENERATION" = 1 ]; then
		touch half-done
		{ echo "$RUNNER"; sleep 600; } > "$SCRATCH/hang-$n"
	fi
	rm -f half-done
	echo "$n" >> "part-$n"
	git add .
	git commit -qm "Build part $n"`

func TestOneHolder_FourWorkersFinishDependentTasksWhileTwoAreKilled(t *testing.T) {
	s := newShop(t)
	const count, width = 25, 5
	victims := []int{12, 13}
	var tasks []protocol.Task
	heldUp := map[protocol.ID]bool{}
	for i := range count {
		var needs []protocol.Task
		if i >= width {
			needs = []protocol.Task{tasks[i-width], tasks[i-i%width-width+(i+1)%width]}
		}
		content := "Build a part that needs:"
		for _, need := range needs {
			content += fmt.Sprint(" ", need.Number)
		}
		task := s.Operator.NewTask(content, after(needs...))
		heldUp[task.ID] = slices.Contains(victims, i+1) || slices.ContainsFunc(needs, func(need protocol.Task) bool { return heldUp[need.ID] })
		tasks = append(tasks, task)
	}
	var hangs []func() io.Reader
	for _, n := range victims {
		hangs = append(hangs, s.pipe(fmt.Sprint("hang-", n)))
	}
	base, workers := s.git("rev-parse", "main"), map[string]*process{}
	for i := range 4 {
		s.env = append(s.env, fmt.Sprint("RUNNER=", i))
		workers[fmt.Sprintln(i)] = s.start(buildScript, "--loop", "--trust-exit")
	}

	for _, open := range hangs {
		hung := bufio.NewReader(open())
		runner, err := hung.ReadString('\n')
		Must(t, err)
		Must(t, workers[runner].Process.Kill())
		delete(workers, runner)
		drain(t, hung)
	}
	// Once the survivors are idle, only the dead workers' leases can run out.
	for _, task := range tasks {
		if !heldUp[task.ID] {
			s.Operator.AwaitEvent(protocol.TaskCompleted, OnTask(task.ID))
		}
	}
	s.Advance(6 * time.Minute)
	for _, task := range tasks[count-width:] {
		s.Operator.AwaitEvent(protocol.TaskCompleted, OnTask(task.ID))
	}
	for _, p := range workers {
		Must(t, p.Process.Signal(syscall.SIGTERM))
		p.exits(0)
	}

	for i, task := range tasks {
		seen := map[protocol.EventType]int{}
		for _, e := range Call(s.Operator, protocol.EventsList, protocol.EventFilter{TaskID: task.ID}) {
			seen[e.Type]++
		}
		claims := 1
		if slices.Contains(victims, i+1) {
			claims = 2
		}
		Equal(t, fmt.Sprint("claims and completions of task ", task.Number), []int{seen[protocol.TaskClaimed], seen[protocol.TaskCompleted]}, []int{claims, 1})
	}
	Equal(t, "commits", len(strings.Fields(s.git("rev-list", "--grep=Build part", "--branches=delta/*", "--not", "main"))), count)
	Equal(t, "the base branch", s.git("rev-parse", "main"), base)
	Equal(t, "the repository's own files", s.git("status", "--porcelain"), "")
}

func TestAPersonsWordsArrive_ATaskThatTheyRewordInMidRun(t *testing.T) {
	s := newShop(t)
	task, reached := s.Operator.NewTask("Paint it red"), s.gate("painting")
	p := s.start(`if grep -q "Paint it blue"; then touch blue; else cat "$SCRATCH/painting"; fi`)
	open := reached()
	s.person("task", "edit", "1", "--text", "Paint it blue").exits(0)
	open()
	p.exits(0)
	Contains(t, s.diff(task), "b/blue")
}

func TestWhatWasReviewedIsWhatLands_ADependentGetsNothingThatARunLeftOnItsBranch(t *testing.T) {
	s := newShop(t)
	first := s.Operator.NewTask("first")
	s.Operator.NewTask("second", after(first))
	held := s.worker.Claim(first)
	Call(s.worker, protocol.RunsStart, protocol.NewRun{Fence: held.Fence(), Harness: "sh"})
	s.git("checkout", "-b", branch(first))
	s.commit("unreviewed", "")
	s.git("checkout", "main")
	Call(s.Operator, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: first.ID}})
	s.start(`grep -q "never handed in"; test ! -f unreviewed`).exits(0)
}

func TestNoWorkIsLost_ADependentGetsWhatWasCitedAfterAFailedRun(t *testing.T) {
	s := newShop(t)
	first := s.Operator.NewTask("first")
	s.Operator.NewTask("second", after(first))
	s.start(`touch abandoned; exit 1`).exits(1)
	s.git("checkout", "-b", "by-hand")
	s.commit("finished", "")
	s.git("checkout", "main")
	cited := []protocol.Evidence{{Kind: protocol.EvidenceCommit, Ref: s.git("rev-parse", "by-hand")}}
	held := s.worker.Claim(first)
	Call(s.worker, protocol.TasksComplete, protocol.Completion{Fence: held.Fence(), Evidence: cited})
	s.start(`test -f finished; test ! -f abandoned`).exits(0)
}
