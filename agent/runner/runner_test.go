//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func TestExitZeroHandsInTheChangeAndKeepsTheWholeLog(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("Fix $(touch hacked) the `build`")
	printed := s.start(`
		cat > "$SCRATCH/prompt"
		echo fixed > build; git add build; git commit -qm "Fix the build"
		echo first words; seq 200000
		printf '10%%\r100%%\n\033[32mclaim %s of %s on port %s\033[0m\n' "$DELTA_CLAIM_GENERATION" "$DELTA_TASK_ID" "${PORT:+set}"`).exits(0)

	Contains(t, printed, "w is waiting", "task 1 started", "claim 1 of", "task 1 in review")
	Contains(t, s.read("prompt"), task.Content, branch(task), "Commit your work", "deltad decision ask")
	Equal(t, "stray files", s.git("status", "--porcelain"), "")
	evidence := s.Operator.Get(task.ID).Evidence
	Equal(t, "the head", evidence[0].Ref, s.git("rev-parse", branch(task)))
	lastWords := "100%\nclaim 1 of " + string(task.ID) + " on port set"
	Contains(t, evidence[1].Ref, lastWords)
	Contains(t, s.diff(task), "1 file, +1 -0, in 1 commit", "Fix the build", "+fixed")
	Contains(t, s.person("task", "log", "1").exits(0), "first words\n1\n2\n", "\n123456\n", lastWords)

	_, reply := s.HTTP(http.MethodGet, "/v1/tasks/1/runs", "", protocol.KeyHeader, s.Operator.Key)
	Contains(t, reply, `"number":1`, `"agent":"w"`, `"outcome":"in_review"`, `"input_tokens":null`, `"output_tokens":null`, `"cost_usd":null`)
}

func TestARunThatChangedNothingSaysSo(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	s.start(`true`).exits(0)
	Contains(t, string(s.Operator.Get(task.ID).Evidence[0].Summary), "changed nothing")
	Contains(t, s.diff(task), "nothing changed")
}

func TestWorkingInPlaceHandsInOnlyTheCommandsOwnCommits(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	s.start(`
		git commit -q --allow-empty -m "Fix the build"
		env -u GIT_REFLOG_ACTION git commit -q --allow-empty -m "Somebody else's"
		git commit -q --allow-empty -m "Tidy up"`, "--no-sandbox").exits(0)
	evidence := s.Operator.Get(task.ID).Evidence
	Equal(t, "commits", []string{evidence[0].Ref, evidence[1].Ref}, []string{s.git("rev-parse", "HEAD"), s.git("rev-parse", "HEAD~2")})
	Equal(t, "items", len(evidence), 3)
}

func TestOutsideGitTheCurrentFolderIsWritable(t *testing.T) {
	s := newShop(t)
	Must(t, os.RemoveAll(filepath.Join(s.repository, ".git")))
	s.Operator.NewTask("work")
	Contains(t, s.start(`echo made > result`).exits(0), "task 1 in review")
	Equal(t, "the result", exists(filepath.Join(s.repository, "result")), true)
}

func TestTheHomeFolderIsRefusedBeforeATaskIsClaimed(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	s.repository = filepath.Join(filepath.Dir(s.repository), "home")
	Contains(t, s.start(`true`).exits(1), "a folder of its own")
	Equal(t, "claims", s.Operator.Get(task.ID).ClaimGeneration, 0)
}

func TestCompletingUnderTheRunnerGoesThroughItsHandIn(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	printed := s.start(`
		(cd /; deltad task comment "on it"; deltad reservation add docs/; deltad task complete --pr 12)
		echo late > after-completing; exit 3`).exits(0)
	Contains(t, printed, "docs/**", "will be handed in", "task 1 in review")
	handedIn := s.Operator.Get(task.ID)
	Equal(t, "comment", handedIn.Comments[0].Content, "on it")
	Equal(t, "the cited pull request", handedIn.Evidence[1].Ref, "12")
	Contains(t, s.diff(task), "+late")
}

func TestARunThatHangsEndsAtItsTimeLimit(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	Contains(t, s.start(`sleep 600`, "--time-limit", "3s").exits(1), "time limit of 3s")
	Equal(t, "status", s.Operator.Get(task.ID).Status, protocol.Open)
}

func TestSecretsStayOut_OfTheNoteThatAFailureLeaves(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	Must(t, os.WriteFile(s.scratch("found"), []byte(s.worker.Key+"\n"), 0o600))
	s.start(`seq 100000; cat "$SCRATCH/found"; printf 'no \377\000 disk\n'; exit 3`, "--trust-exit").exits(1)
	failed := s.Operator.Get(task.ID)
	Contains(t, string(failed.HandoffNote), "exit status 3", "100000", "disk")
	Lacks(t, string(failed.HandoffNote), s.worker.Key)
	Lacks(t, s.person("task", "log", "1").exits(0), s.worker.Key)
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

func TestNoWorkIsLost_StoppingTheRunnerSavesTheWorkAndGivesTheTaskBack(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newShop(t)
			task, open := s.Operator.NewTask("work"), s.pipe("alive")
			p := s.start(`echo half > half-done; ` + stubborn)
			alive := open()
			Must(t, p.Process.Signal(signal))
			drain(t, alive)
			p.exits(130)
			stopped := s.Operator.Get(task.ID)
			Equal(t, "status and failures", fmt.Sprint(stopped.Status, stopped.Failures), "open0")
			Equal(t, "the work", s.git("show", branch(task)+":half-done"), "half")
		})
	}
}

func TestAStoppedLoopClaimsNothingMore(t *testing.T) {
	s := newShop(t)
	const jobs = 6
	var tasks []protocol.Task
	for range jobs {
		tasks = append(tasks, s.Operator.NewTask("work"))
	}
	p := s.start(`echo working; sleep 600`, "--loop", "--jobs", fmt.Sprint(jobs))
	for _, task := range tasks {
		p.prints(fmt.Sprintf("[%d] working", task.Number))
	}
	p.stop()
	for _, task := range tasks {
		stopped := s.Operator.Get(task.ID)
		Equal(t, "status and claims", fmt.Sprint(stopped.Status, stopped.ClaimGeneration), "open1")
	}
}

func TestAClosedPipeGivesTheTaskBack(t *testing.T) {
	s := newShop(t)
	task := s.Operator.NewTask("work")
	command := exec.CommandContext(t.Context(), "sh", "-c", `deltad run -- sh -c 'while echo working; do sleep 0.1; done' | head -n 1`)
	command.Dir, command.Env = s.repository, s.env
	Must(t, command.Run())
	Equal(t, "outcome", s.runs(task)[0].Outcome, protocol.OutcomeStopped)
	Equal(t, "failures", s.Operator.Get(task.ID).Failures, 0)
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
			if signal.Type != protocol.OutputShown {
				return
			}
			Contains(t, string(signal.Data), `["compiling"]`)
			shown[signal.TaskID] = true
			if len(shown) == 2 {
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
		"add --worktree":   {"--no-sandbox", "--base", "main", "true"},
		`"trunk" does not`: {"--worktree", "--base", "trunk", "true"},
		`no project "typo`: {"--loop", "--project", "typo", "true"},
	} {
		command := exec.Command(Binary(t, "deltad"), append([]string{"run", "--home", string(s.Home)}, args...)...)
		command.Dir, command.Env = s.repository, s.env
		out, err := command.CombinedOutput()
		Contains(t, string(out), cause)
		if err == nil {
			t.Errorf("%v exited 0", args)
		}
	}
	Equal(t, "claims", s.Operator.Get(task.ID).ClaimGeneration, 0)
}
