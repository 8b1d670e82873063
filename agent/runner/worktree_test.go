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

func TestAConflictBetweenDependenciesParksTheTask(t *testing.T) {
	s := newShop(t)
	first, second := s.Operator.NewTask("first"), s.Operator.NewTask("second")
	both := s.Operator.NewTask("both", after(first, second))
	const script = `echo "$DELTA_TASK_ID" > same.txt; git add .; git commit -qm change`
	s.start(script, "--worktree", "--trust-exit", "--jobs", "2").exits(0)
	Contains(t, s.start(script, "--worktree").exits(1), "task 3 parked")
	parked := s.Operator.Get(both.ID)
	Contains(t, string(parked.HandoffNote), "conflict", branch(second), "same.txt")
	Equal(t, "changes left in the worktree", s.git("-C", s.worktree(both), "status", "--porcelain"), "")

	s.git("-C", s.worktree(both), "merge", "--strategy=ours", branch(second))
	Call(s.Operator, protocol.TasksUnpark, protocol.ByID{ID: both.ID})
	s.start(script, "--worktree").exits(0)
	evidence := s.Operator.Get(both.ID).Evidence
	Equal(t, "evidence, without the dependencies' commits", fmt.Sprint(len(evidence), " ", evidence[0].Ref), "1 "+s.git("rev-parse", branch(both)))
}

func TestAWorktreeIsRemovedOnlyWhenCleanAndDone(t *testing.T) {
	s := newShop(t)
	reviewed := s.Operator.NewTask("in review")
	s.start(`git commit -q --allow-empty -m work`, "--worktree").exits(0)
	dirty := s.Operator.NewTask("dirty")
	s.start(`touch unsaved`, "--worktree", "--trust-exit").exits(0)
	Equal(t, "kept", []bool{exists(s.worktree(reviewed)), exists(s.worktree(dirty))}, []bool{true, true})
	Contains(t, string(s.Operator.Get(dirty.ID).Evidence[0].Summary), "uncommitted")

	// Sent back after someone deleted its folder, it goes on from its branch.
	Must(t, os.RemoveAll(s.worktree(reviewed)))
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: reviewed.ID, Verdict: protocol.Reject, Note: "again"})
	Contains(t, s.start(`git log -1 --format=last:%s`, "--worktree", "--trust-exit").exits(0), "last:work")
	Equal(t, "kept", []bool{exists(s.worktree(reviewed)), exists(s.worktree(dirty))}, []bool{false, true})
}

// Each task checks that its dependencies' files are there, and commits its own. Two tasks hang on their first claim,
// and say which runner has them.
const buildScript = `
	n=$(basename "$PWD" | cut -d- -f1)
	for need in $(sed -n 's/.*needs:\([0-9 ]*\).*/\1/p'); do test -f "part-$need"; done
	if [ -p "$SCRATCH/hang-$n" ] && [ "$DELTA_CLAIM_GENERATION" = 1 ]; then
		touch half-done
		{ echo "$PPID"; sleep 600; } > "$SCRATCH/hang-$n"
	fi
	rm -f half-done
	echo "$n" >> "part-$n"
	git add .
	git commit -qm "Build part $n"`

func TestOneHolder_FourWorkersFinishFiftyDependentTasksWhileTwoAreKilled(t *testing.T) {
	s := newShop(t)
	const count, width = 50, 5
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
	for range 4 {
		p := s.start(buildScript, "--loop", "--worktree", "--trust-exit")
		workers[fmt.Sprintln(p.Process.Pid)] = p
	}

	for _, open := range hangs {
		hung := bufio.NewReader(open())
		pid, err := hung.ReadString('\n')
		Must(t, err)
		Must(t, workers[pid].Process.Kill())
		delete(workers, pid)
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
	Equal(t, "commits", len(strings.Fields(s.git("rev-list", "--no-merges", "--branches=delta/*", "--not", "main"))), count)
	Equal(t, "the base branch", s.git("rev-parse", "main"), base)
	Equal(t, "the repository's own files", s.git("status", "--porcelain"), "")
}
