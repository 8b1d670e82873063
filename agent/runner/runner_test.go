//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestExitZeroHandsInItsOwnCommitsAndOutputForReview(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("Fix $(touch hacked) the `build`")
	printed := s.start(`
		cat > "$SCRATCH/briefing"
		git commit -q --allow-empty -m "Fix the build"
		env -u GIT_REFLOG_ACTION git commit -q --allow-empty -m "Somebody else's"
		printf '10%%\r100%%\n\033[32mclaim %s of %s\033[0m\n' "$DELTA_CLAIM_GENERATION" "$DELTA_TASK_ID"`).exits(0)

	Contains(t, printed, "w is waiting", "task 1 started", "claim 1 of", "task 1 in review")
	briefing, err := os.ReadFile(s.scratch("briefing"))
	Must(t, err)
	Contains(t, string(briefing), task.Content)
	Equal(t, "stray files", s.git("status", "--porcelain"), "")
	var evidence []string
	for _, item := range s.Operator.Get(task.ID).Evidence {
		evidence = append(evidence, fmt.Sprintf("%s %s %s", item.Kind, item.Ref, item.Summary))
	}
	Equal(t, "evidence", evidence, []string{"commit " + s.git("rev-parse", "HEAD^") + " Fix the build", "command_output 100%\nclaim 1 of " + string(task.ID) + " "})
}

func TestTheCommandsOwnCallsActOnTheClaim(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	Contains(t, s.start(`cd /; deltad task comment "on it"; deltad reservation add docs/; deltad task complete; echo tidied up; exit 3`).exits(0), "docs/**", "tidied up", "task 1 completed")
	Equal(t, "comment", s.Operator.Get(task.ID).Comments[0].Content, "on it")
}

func TestSecretsStayOut_OfTheNoteThatAFailureLeaves(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	s.start(`seq 100000; cat "$DELTA_HOME/keys/w.key"; printf 'no \377\000 disk\n'; exit 3`, "--trust-exit").exits(1)
	failed := s.Operator.Get(task.ID)
	Contains(t, string(failed.HandoffNote), "exit status 3", "100000", "disk")
	Lacks(t, string(failed.HandoffNote), s.worker.Key)
	Equal(t, "failures", failed.Failures, 1)
}

func TestMissingEvidenceIsAFailure(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work", func(f *protocol.TaskFields) { f.EvidencePolicy = protocol.EvidenceRequired })
	s.start(`echo done`).exits(1)
	Contains(t, string(s.Operator.Get(task.ID).HandoffNote), "needs evidence")
}

func TestAnOpenQuestionLeavesTheTaskWaitingForItsAnswer(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	p := s.start(`grep -q "Frankfurt" || deltad decision ask "Which region?"`, "--loop", "--trust-exit")
	s.Operator.AwaitEvent(protocol.TaskReleased)
	waiting := s.Operator.Get(task.ID)
	Equal(t, "failures", waiting.Failures, 0)
	Call(s.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: waiting.Decisions[0].ID, Answer: "Frankfurt"})
	s.Operator.AwaitEvent(protocol.TaskCompleted)
	Must(t, p.Process.Signal(syscall.SIGTERM))
	Contains(t, p.exits(0), "task 1 waiting")
}

// The grandchild ignores a polite request.
const stubborn = `(trap '' TERM; exec sleep 600 > "$SCRATCH/alive") & wait`

func TestOneHolder_AForcedReleaseStopsTheWholeProcessGroup(t *testing.T) {
	s := newShop(t)
	task, open := s.Operator.NewTask("work"), s.pipe("alive")
	p := s.start(stubborn)
	alive := open()
	Call(s.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: task.ID}})
	drain(t, alive)
	Contains(t, p.exits(7), "task 1 lost", OperatorName)
}

func TestStoppingTheRunnerGivesTheTaskBack(t *testing.T) {
	s := newShop(t)
	task, open := s.Operator.NewTask("work"), s.pipe("alive")
	p := s.start(stubborn)
	alive := open()
	Must(t, p.Process.Signal(syscall.SIGINT))
	drain(t, alive)
	p.exits(130)
	stopped := s.Operator.Get(task.ID)
	Equal(t, "status and failures", fmt.Sprint(stopped.Status, stopped.Failures), "open0")
}

func TestJobsRunAtOnceAndShowTheirOutputLive(t *testing.T) {
	s := newShop(t)
	s.Operator.NewTask("one")
	s.Operator.NewTask("two")
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var p *process
	shown := map[protocol.ID]bool{}
	_ = s.Operator.Follow(ctx, client.Follower{
		Connected: func(protocol.Subscribed) { p = s.start(`echo compiling; sleep 600`, "--jobs", "2") },
		Signal: func(signal protocol.Signal) {
			Contains(t, string(signal.Data), `["compiling"]`)
			if shown[signal.TaskID] = true; len(shown) == 2 {
				cancel()
			}
		},
	})
	Equal(t, "tasks with output", len(shown), 2)
	Must(t, p.Process.Signal(syscall.SIGTERM))
	Contains(t, p.exits(130), "[1] compiling\n", "[2] compiling\n")
}

func TestTaintSticks_IngressWorkIsTakenOnlyOnRequest(t *testing.T) {
	s := newShop(t)
	source := Call(s.Operator, protocol.SourcesCreate, protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: "ci", Template: protocol.TaskTemplate{Content: "{{title}}", Priority: new(1)},
	}})
	const payload = `{"title": "from outside"}`
	status, _ := s.HTTP(http.MethodPost, source.IngestPath, payload, protocol.IngressSignatureHeader, protocol.SignIngress(source.Secret, s.Now(), []byte(payload)))
	Equal(t, "status", status, http.StatusCreated)
	s.Operator.NewTask("from a person")
	Contains(t, s.start(`cat`).exits(0), "task 2 in review")
	Contains(t, s.start(`cat`, "--untrusted").exits(0), "task 1 in review", protocol.Fenced("from outside"))
}

func TestMistakesAreFoundBeforeATaskIsClaimed(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	for cause, args := range map[string][]string{
		"no-such-program":  {"--", "no-such-program"},
		"COMMAND":          {"--loop"},
		"jobs must be":     {"--jobs", "0", "true"},
		"add --worktree":   {"--base", "main", "true"},
		`"trunk" does not`: {"--worktree", "--base", "trunk", "true"},
		`no project "typo`: {"--loop", "--project", "typo", "true"},
	} {
		command := exec.Command(Binary(t, "deltad"), append([]string{"run", "--home", string(s.Home)}, args...)...)
		command.Dir, command.Env = s.repository, s.env
		out, err := command.CombinedOutput()
		if Contains(t, string(out), cause); err == nil {
			t.Errorf("%v exited 0", args)
		}
	}
	Equal(t, "claims", s.Operator.Get(task.ID).ClaimGeneration, 0)
}
