package connect_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"delta/agent/hook"
	"delta/agent/runner/harness/harnesstest"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestMain(m *testing.M) { harnesstest.Main(m) }

// unattended lets each harness edit files and run a command. Nothing here allows Delta's tools: connect must have.
var unattended = map[string][]string{
	"claude":   {"-p", "go", "--permission-mode", "acceptEdits"},
	"codex":    {"exec", "--dangerously-bypass-hook-trust", "-s", "workspace-write", "go"},
	"gemini":   {"--skip-trust", "--approval-mode", "auto_edit", "-p", "go"},
	"copilot":  {"-p", "go", "--allow-tool", "write"},
	"opencode": {"run", "go"},
}

// desk is a real harness beside a repository, with a task waiting.
type desk struct {
	*Daemon
	harnesstest.Installation
	t     *testing.T
	model *harnesstest.Model
	task  protocol.Task
	repo  string
}

func newDesk(t *testing.T, harness string) *desk {
	model := harnesstest.NewModel(t)
	installed := harnesstest.Install(t, harness, model)
	// opencode would wait for a registry before it loads any plugin.
	installed.Env = append(installed.Env, "npm_config_offline=true", "npm_config_fetch_retries=0")
	d := &desk{Daemon: Start(t), Installation: installed, t: t, model: model, repo: filepath.Join(installed.Home, "shop.v2")}
	d.task = d.Operator.NewTask("Fix the login")
	d.run(installed.Home, "sh", "-c", "git init -q shop.v2 && cd shop.v2 && git commit -q --allow-empty -m Start")
	return d
}

func (d *desk) run(folder string, args ...string) {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), 3*time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env, command.WaitDelay = folder, d.Env, time.Second
	if len(args) > 1 && args[1] == "connect" {
		command.Stdin = strings.NewReader(Passphrase)
	}
	output, err := command.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%v: %v\n%s", args, err, output)
	}
	d.t.Logf("%s", output)
}

func (d *desk) connect(args ...string) {
	d.run(d.repo, append([]string{Binary(d.t, "deltad"), "connect", "--home", string(d.Daemon.Home)}, args...)...)
}

func (d *desk) comment(text string) func() {
	return func() {
		Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: d.task.ID}, Content: text})
	}
}

// answer answers the task's question as soon as there is one.
func (d *desk) answer(text string) {
	for d.t.Context().Err() == nil {
		open, _ := protocol.DecisionsList.Call(d.t.Context(), d.Operator, protocol.DecisionFilter{Status: protocol.Pending})
		if len(open) > 0 {
			_, _ = protocol.DecisionsAnswer.Call(d.t.Context(), d.Operator, protocol.Answer{ID: open[0].ID, Answer: text})
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// firstHeard is the number of the first request that holds a text, from 0.
func (d *desk) firstHeard(text string) int {
	for i, request := range d.model.Requests() {
		if strings.Contains(request.Body, text) {
			return i
		}
	}
	return -1
}

func TestAPersonsWordsArrive_InEachRealHarness(t *testing.T) {
	for harness, args := range unattended {
		t.Run(harness, func(t *testing.T) {
			d := newDesk(t, harness)
			other := d.Worker("web-1")
			migration := other.Claim(d.Operator.NewTask("Migrate"))
			Call(other, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: migration.Fence(), Patterns: []string{"*.sql"}})
			d.connect(harness)
			d.model.Then(
				harnesstest.Delta("claim_task", `{}`),
				harnesstest.Write(filepath.Join(d.repo, "login.go"), "package login\n").After(d.comment("Use pelicans")),
				harnesstest.Write(filepath.Join(d.repo, "schema.sql"), "DROP\n"),
				harnesstest.Delta("ask_human", `{"question":"Which port?"}`).After(func() { go d.answer("Port heron") }),
				harnesstest.Delta("complete_task", `{}`).After(d.comment("Add a stork")),
				harnesstest.Delta("complete_task", `{}`),
			)
			d.run(d.repo, append([]string{d.Program}, args...)...)

			for text, want := range map[string]int{
				"Current time": 0, "Use pelicans": 2, "reserved by web-1": 3, "Port heron": 4, "Add a stork": 5, "was not handed in": 5, "Task 1 is completed": 6,
			} {
				Equal(t, fmt.Sprintf("the first request with %q", text), d.firstHeard(text), want)
			}
			d.run(d.repo, "sh", "-c", "test -e login.go && ! test -e schema.sql")
			if harness == "gemini" {
				_, unwrapped, _ := strings.Cut(d.model.Requests()[4].Body, "Port heron")
				Contains(t, unwrapped, "hook_context", "Port heron")
			}
		})
	}
}

func TestAPersonsWordsArrive_AsARealHarnessStops(t *testing.T) {
	for _, harness := range []string{"claude", "codex", "gemini", "copilot"} {
		t.Run(harness, func(t *testing.T) {
			d := newDesk(t, harness)
			d.connect(harness)
			d.model.Then(harnesstest.Delta("claim_task", `{}`), harnesstest.Say("That is all.").After(d.comment("Use pelicans")))
			d.run(d.repo, append([]string{d.Program}, unattended[harness]...)...)
			Equal(t, "the first request with the comment", d.firstHeard("Use pelicans"), 2)
			Equal(t, "requests", len(d.model.Requests()), 3)
		})
	}
}

func TestAProjectsConnectionHoldsInAWorktree(t *testing.T) {
	for _, harness := range []string{"claude", "gemini", "opencode"} {
		t.Run(harness, func(t *testing.T) {
			d := newDesk(t, harness)
			d.Env = append(d.Env, "GEMINI_CLI_TRUST_WORKSPACE=true")
			d.connect(harness, "--project")
			d.run(d.repo, "git", "worktree", "add", "-q", "../side")
			if harness != "claude" {
				d.connect(harness, "--project")
			}
			d.model.Then(harnesstest.Delta("claim_task", `{}`))
			d.run(filepath.Join(d.repo, "../side"), append([]string{d.Program}, unattended[harness]...)...)
			Equal(t, "the first request with a briefing", d.firstHeard("Current time"), 0)
			Equal(t, "the first request with the claim", d.firstHeard("You hold task 1"), 1)
		})
	}
}

func TestAPersonsWordsArrive_InAnIdleClaudeCode(t *testing.T) {
	d := newDesk(t, "claude")
	d.WriteFile(t, ".claude.json", fmt.Sprintf(
		`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":["dummy"]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`, d.repo))
	d.connect("claude")
	woken := make(chan struct{})
	d.model.Then(
		harnesstest.Delta("ask_human", `{"question":"Which port?","wait":0}`),
		harnesstest.Say("I will wait."),
		harnesstest.Say("Thanks.").After(func() { close(woken) }),
	)
	claude := d.Command(t, "--permission-mode", "manual", "go")
	claude.Dir = d.repo
	terminal, err := pty.Start(claude)
	Must(t, err)
	defer func() {
		_ = claude.Process.Kill()
		_ = claude.Wait()
		_ = terminal.Close()
		// A background hook gives up once the next turn has begun, which this stands for.
		_ = os.RemoveAll(d.Daemon.Home.Path("hooks"))
	}()
	go io.Copy(io.Discard, terminal) //nolint:errcheck // it ends with the terminal
	d.awaitIdle()
	d.answer("Port heron")
	select {
	case <-woken:
		Equal(t, "the first request with the answer", d.firstHeard("Port heron"), 2)
	case <-time.After(time.Minute):
		t.Error("it did not wake")
	}
}

// awaitIdle returns once a turn has ended, and its ordinary hook can have nothing more to say.
func (d *desk) awaitIdle() {
	for range 600 {
		marks, _ := filepath.Glob(d.Daemon.Home.Path("hooks", "*.idle"))
		if len(marks) > 0 {
			time.Sleep(hook.Patience)
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	d.t.Fatal("no hook waits in the background")
}
