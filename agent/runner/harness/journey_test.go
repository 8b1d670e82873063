//go:build unix

package harness_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "delta/agent/runner/harness/harnesstest"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// shop is a person's repository and daemon, with a real harness for the real deltad to run.
type shop struct {
	*Daemon
	Installation
	t          *testing.T
	model      *Model
	repository string
	task       protocol.Task
}

func newShop(t *testing.T, name string) *shop {
	t.Parallel()
	s := &shop{t: t, model: NewModel(t)}
	s.Installation = Install(t, name, s.model)
	s.Daemon = Start(t, RealClock)
	s.Env = append(s.Env, "DELTA_HOME="+string(s.Daemon.Home))
	s.repository = filepath.Join(s.Installation.Home, "shop")
	Must(t, os.Mkdir(s.repository, 0o755))
	s.do("git", "init", "--initial-branch=main")
	s.do("git", "commit", "--allow-empty", "-m", "Start")
	return s
}

func (s *shop) command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	if program == "deltad" {
		program = Binary(s.t, "deltad")
	}
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir, command.Env, command.Stdin = s.repository, s.Env, strings.NewReader(Passphrase+"\n")
	return command
}

func (s *shop) do(program string, arguments ...string) string {
	s.t.Helper()
	output, err := s.command(s.t.Context(), program, arguments...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s %v: %v\n%s", program, arguments, err, output)
	}
	return string(output)
}

const description = "It retries forever, and floods the bank."

func (s *shop) initWithTask() {
	s.do("deltad", "init", "--name", "shop")
	s.task = s.Operator.NewTask("Mend the retry", func(f *protocol.TaskFields) { f.ProjectID, f.Description = "shop", description })
}

// startRunner runs `deltad run` until the test ends.
func (s *shop) startRunner(arguments string) {
	runner := s.command(s.t.Context(), "deltad", strings.Fields("run "+arguments)...)
	var output strings.Builder
	runner.Stdout, runner.Stderr = &output, &output
	runner.Cancel = func() error { return runner.Process.Signal(syscall.SIGTERM) }
	runner.WaitDelay = Patience
	Must(s.t, runner.Start())
	s.t.Cleanup(func() {
		_ = runner.Wait() // it was stopped
		if s.t.Failed() {
			s.t.Log("the runner printed:\n" + output.String())
		}
	})
}

// await checks a condition until it holds. The daemon's own waits are shorter than a harness's start may be.
func (s *shop) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(harnessPatience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("waited in vain for " + what)
		}
	}
}

func (s *shop) runEnds(number int, outcome protocol.Outcome) protocol.Run {
	s.t.Helper()
	var runs []protocol.Run
	s.await("the end of a run", func() bool {
		runs = Call(s.Operator, protocol.RunsList, protocol.ByID{ID: s.task.ID})
		return len(runs) >= number && runs[number-1].Outcome != protocol.OutcomeRunning
	})
	Equal(s.t, "the run's outcome", runs[number-1].Outcome, outcome)
	return runs[number-1]
}

// answer waits for a question, answers it, and returns its words.
func (s *shop) answer(text string) string {
	s.t.Helper()
	var pending protocol.Decision
	s.await("a question", func() bool {
		for _, decision := range s.Operator.Get(s.task.ID).Decisions {
			if decision.Status == protocol.Pending {
				pending = decision
			}
		}
		return pending.ID != ""
	})
	Call(s.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: pending.ID, Answer: text})
	return pending.Question
}

func (s *shop) comment(text string) func() {
	return func() {
		_, err := protocol.CommentsCreate.Call(s.t.Context(), s.Operator, protocol.NewComment{Fence: protocol.Fence{ID: s.task.ID}, Content: text})
		if err != nil {
			s.t.Error(err)
		}
	}
}

func (s *shop) workspaceFile(name string) string {
	return filepath.Join(s.repository+".worktrees", fmt.Sprintf("%d-%.8s", s.task.Number, s.task.ID), name)
}

func TestEachHarnessGoesFromATaskToReview(t *testing.T) {
	for _, arguments := range []string{"-- claude", "-- codex", "-- gemini", "--acp -- gemini --acp", "--acp -- opencode acp"} {
		t.Run(arguments, func(t *testing.T) {
			_, command, _ := strings.Cut(arguments, "-- ")
			name := strings.Fields(command)[0]
			s := newShop(t, name)
			s.initWithTask()
			s.model.Then(
				Write(s.workspaceFile("retry.txt"), "three times\n"),
				Shell("git add retry.txt && git commit -m 'Limit the retry'").After(s.comment("Mind the timeout too")),
				Delta("remember", `{"text":"The limit lives in retry.txt"}`),
				Delta("ask_human", `{"question":"Which region?","wait":0}`),
				Say("I need the region."),
			)
			s.startRunner("--loop " + arguments)
			first := s.runEnds(1, protocol.OutcomeWaiting)
			requests := s.model.Requests()
			Lacks(t, requests[1].Body, "Mind the timeout too")
			if command == "gemini --acp" { // which calls no hook for a tool
				Contains(t, requests[3].Body, "Mind the timeout too")
			} else {
				Contains(t, requests[2].Body, "Mind the timeout too")
			}
			Contains(t, s.do("deltad", "memory", "list"), "The limit lives in retry.txt")

			s.model.Then(Shell("echo Frankfurt > region.txt"), Say("Limited the retry, in Frankfurt."))
			Equal(t, "the question", s.answer("Use the one on the Main"), "Which region?")
			second := s.runEnds(2, protocol.OutcomeInReview)
			Equal(t, "the requests, of which the wait made none", len(s.model.Requests()), 7)
			Contains(t, s.model.Requests()[5].Body, "I need the region.", "Use the one on the Main")
			Equal(t, "the summary", string(second.Summary), "Limited the retry, in Frankfurt.")
			Contains(t, s.do("deltad", "evidence", "diff", "1"), "+three times", "+Frankfurt")

			s.model.Then(Shell("echo five times > retry.txt && git commit -am Five"), Delta("complete_task", `{}`), Say("Now five."))
			Call(s.Operator, protocol.TasksReview, protocol.Review{ID: s.task.ID, Verdict: protocol.Reject, Note: "Three is too few"})
			third := s.runEnds(3, protocol.OutcomeInReview)
			Contains(t, s.model.Heard(), "Limited the retry, in Frankfurt.")
			for _, once := range []string{description, "Three is too few", "How to work here"} {
				Equal(t, "how often the model was told "+once, strings.Count(s.model.Heard(), once), 1)
			}
			Contains(t, s.do("deltad", "evidence", "diff", "1"), "+five times", "+Frankfurt")
			Contains(t, s.do("deltad", "task", "log", "1", "--run", "1"), "git commit -m", "1 file changed", "I need the region.")

			for i, run := range []protocol.Run{first, second, third} {
				countsReplies(t, name, run.InputTokens, run.OutputTokens, []int64{5, 2, 3}[i])
				Equal(t, "whether a cost is stored", run.CostUSD != nil, name == "claude" || name == "opencode")
			}
		})
	}
}

func TestTheFirstReleasesCommandLineWorksBesideAConnection(t *testing.T) {
	s := newShop(t, "claude")
	s.Worker("api-1")
	s.Env = append(s.Env, "DELTA_AGENT=api-1")
	s.do("deltad", "connect", "claude", "--name", "api-1")
	s.task = s.Operator.NewTask("Mend the retry", func(f *protocol.TaskFields) { f.Description = description })
	s.model.Then(
		Shell("echo three > retry.txt && git add . && git commit -m Limit").After(s.comment("Mind the timeout too")),
		Delta("remember", `{"text":"The limit lives in retry.txt"}`),
		Say("Limited."),
	)
	s.startRunner("--worktree -- claude -p")
	s.runEnds(1, protocol.OutcomeInReview)
	Contains(t, s.model.Heard(), "Remembered.")
	for _, once := range []string{description, "Mind the timeout too"} {
		Equal(t, "how often the model was told "+once, strings.Count(s.model.Heard(), once), 1)
	}
	Contains(t, s.do("git", "log", "--all", "--format=%s"), "Limit")
}

func TestWithNoSandboxAPermissionPromptIsAQuestionInTheInbox(t *testing.T) {
	for _, name := range headless {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, name)
			s.initWithTask()
			allowed, denied := filepath.Join(s.Installation.Home, "allowed"), filepath.Join(s.Installation.Home, "denied")
			s.model.Then(Escalated("touch "+allowed), Escalated("touch "+denied))
			s.startRunner("--no-sandbox -- " + name)
			Contains(t, s.answer("Allow"), "touch "+allowed)
			Contains(t, s.answer("Deny"), "touch "+denied)
			s.runEnds(1, protocol.OutcomeInReview)
			_, err := os.Stat(allowed)
			Must(t, err)
			_, err = os.Stat(denied)
			Equal(t, "whether the denied command ran", err == nil, false)
		})
	}
}

func TestAHarnessesLimitIsNoFailureOfTheTask(t *testing.T) {
	s := newShop(t, "claude")
	s.initWithTask()
	s.model.Then(Refuse(http.StatusTooManyRequests, "Your limit resets at 3am"))
	s.startRunner("-- claude")
	Contains(t, string(s.runEnds(1, protocol.OutcomeOutage).Detail), "Your limit resets at 3am")
}

func TestAWriteToAFileThatAnotherTaskHasReservedIsRefused(t *testing.T) {
	for _, arguments := range []string{"-- claude", "-- codex", "-- gemini", "--acp -- opencode acp"} {
		t.Run(arguments, func(t *testing.T) {
			_, command, _ := strings.Cut(arguments, "-- ")
			s := newShop(t, strings.Fields(command)[0])
			s.initWithTask()
			other := s.Worker("other-agent")
			held := other.Claim(s.Operator.NewTask("Tidy", func(f *protocol.TaskFields) { f.ProjectID = "shop" }))
			Call(other, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: held.Fence(), Patterns: []string{"retry.txt"}})
			s.model.Then(Write(s.workspaceFile("retry.txt"), "mine\n"), Write(s.workspaceFile("free.txt"), "mine\n"))
			s.startRunner(arguments)
			s.runEnds(1, protocol.OutcomeInReview)
			Contains(t, s.model.Requests()[1].Body, "other-agent")
			diff := s.do("deltad", "evidence", "diff", "1")
			Contains(t, diff, "free.txt")
			Lacks(t, diff, "retry.txt")
		})
	}
}
