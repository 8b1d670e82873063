package harness_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"delta/agent/runner/harness"
	. "delta/agent/runner/harness/harnesstest"
	"delta/agent/runner/sandbox"
	. "delta/daemon/daemontest"
)

func TestMain(m *testing.M) { Main(m) }

// A harness takes seconds to start, and far longer on a busy machine.
const harnessPatience = 3 * time.Minute

var (
	headless = []string{"claude", "codex", "gemini"}
	overACP  = []string{"gemini --acp", "opencode acp"}
	everyWay = append(headless[:3:3], overACP...)
)

// bench is a real harness in a scratch home, with a repository to work in and a daemon behind its tools.
type bench struct {
	Installation
	t       *testing.T
	model   *Model
	harness *harness.Harness
	turn    harness.Turn
	log     strings.Builder
}

func newBench(t *testing.T, commandLine string) *bench {
	command := strings.Fields(commandLine)
	b := &bench{t: t, model: NewModel(t)}
	b.Installation = Install(t, command[0], b.model)
	deltad, d := Binary(t, "deltad"), Start(t)
	worker := d.Worker("worker")
	b.Enter(t)
	workspace := filepath.Join(b.Home, "workspace")
	Must(t, exec.Command("git", "init", "-q", workspace).Run())

	var err error
	b.harness, err = harness.New(command, strings.HasSuffix(commandLine, "acp"))
	Must(t, err)
	b.turn = harness.Turn{
		Policy:   sandbox.Policy{Dir: workspace, Env: []string{"DELTA_URL=" + d.URL, "DELTA_KEY=" + worker.Key, "DELTA_HOME=" + workspace + "/.git/delta"}},
		StateDir: filepath.Join(b.Home, "state"), LoginDir: filepath.Join(b.Home, "logins"),
		Deltad: deltad, Prompt: "Mend the retry.", Log: &b.log,
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the log:\n" + b.log.String())
		}
	})
	return b
}

func eachHarness(t *testing.T, commandLines []string, test func(*testing.T, *bench)) {
	for _, commandLine := range commandLines {
		t.Run(commandLine, func(t *testing.T) { test(t, newBench(t, commandLine)) })
	}
}

func (b *bench) try(steps ...Step) (harness.Result, error) {
	b.model.Then(steps...)
	ctx, cancel := context.WithTimeout(b.t.Context(), harnessPatience)
	defer cancel()
	return b.harness.Turn(ctx, b.turn)
}

func (b *bench) run(steps ...Step) harness.Result {
	b.t.Helper()
	result, err := b.try(steps...)
	Must(b.t, err)
	return result
}

func (b *bench) path(name string) string { return filepath.Join(b.turn.Policy.Dir, name) }

func (b *bench) read(name string) string {
	b.t.Helper()
	content, err := os.ReadFile(filepath.Join(b.Home, name))
	Must(b.t, err)
	return string(content)
}

// countsReplies checks that some tokens are those of so many replies. Gemini CLI makes one more call, to choose a model.
func countsReplies(t *testing.T, name string, input, output *int64, replies int64) {
	t.Helper()
	if input == nil || output == nil {
		t.Fatal("there are no tokens")
	}
	if strings.HasPrefix(name, "gemini") && *input > replies*InputTokens {
		replies++
	}
	Equal(t, "the tokens in and out", [2]int64{*input, *output}, [2]int64{replies * InputTokens, replies * OutputTokens})
}

func (b *bench) countsReplies(usage harness.Usage, replies int64) {
	b.t.Helper()
	countsReplies(b.t, b.harness.Name(), usage.InputTokens, usage.OutputTokens, replies)
}

func TestATurnIsLoggedAndCountedAndGoesOn(t *testing.T) {
	eachHarness(t, everyWay, func(t *testing.T, b *bench) {
		first := b.run(Shell("echo sum $((40+2))"), Write(b.path("a.txt"), "one\n"), Delta("remember", `{"text":"It is in backoff.go"}`), Say("Mended."))
		Equal(t, "the summary", first.Summary, "Mended.")
		Equal(t, "the file", b.read("workspace/a.txt"), "one\n")
		Contains(t, b.log.String(), "echo sum $((40+2))", "  sum 42\n", "a.txt", "remember", "Remembered.", "Mended.\n")
		Lacks(t, b.log.String(), `"type":`)
		b.countsReplies(first.Usage, 4)

		b.log.Reset()
		b.turn.Session, b.turn.Prompt = first.Session, "Add a test too."
		second := b.run(Say("Tested."))
		Contains(t, b.model.Heard(), "Mend the retry.", "Mended.", "Add a test too.")
		Equal(t, "the summary", second.Summary, "Tested.")
		Lacks(t, b.log.String(), "Mended.", "sum 42")
		b.countsReplies(second.Usage, 1)
		reportsCost := b.harness.Name() == "claude" || b.harness.Name() == "opencode (acp)"
		Equal(t, "whether there is a cost", second.Usage.CostUSD != nil, reportsCost)
		if reportsCost {
			Equal(t, "the first turn's cost, in second turns", int(*first.Usage.CostUSD / *second.Usage.CostUSD + 0.5), 4)
		}

		b.turn.Session = "11111111-1111-4111-8111-111111111111"
		_, err := b.try()
		if !errors.Is(err, harness.ErrCannotResume) {
			t.Errorf("going on in an unknown conversation gave %v", err)
		}
	})
}

func TestAStoppedTurnKeepsItsUsageAndConversation(t *testing.T) {
	eachHarness(t, everyWay, func(t *testing.T, b *bench) {
		ctx, stop := context.WithCancelCause(t.Context())
		held, ended := errors.New("held"), make(chan struct{})
		b.model.Then(Shell("echo one"), Shell("echo two"), Say("Never heard.").After(func() {
			stop(held)
			<-ended
		}))
		result, err := b.harness.Turn(ctx, b.turn)
		close(ended)
		Equal(t, "whether the error is the cause", errors.Is(err, held), true)
		b.countsReplies(result.Usage, 2)
		if b.harness.Name() == "claude" {
			Equal(t, "whether there is a cost", result.Usage.CostUSD != nil, true)
		}

		b.turn.Session, b.turn.Prompt = result.Session, "Go on."
		b.run()
		Contains(t, b.model.Heard(), "Mend the retry.", "echo one", "Go on.")
	})
}

func TestALoginErrorIsAnOutageAndNamesTheFix(t *testing.T) {
	eachHarness(t, everyWay, func(t *testing.T, b *bench) {
		t.Setenv("CLAUDE_CODE_MAX_RETRIES", "0")
		result, err := b.try(Refuse(http.StatusUnauthorized, "Invalid API key"))
		Equal(t, "whether it failed", err != nil, true)
		Contains(t, result.Outage, "Sign in")
	})
}

func TestALimitIsAnOutageAndABadRequestIsNot(t *testing.T) {
	for status, isOutage := range map[int]bool{http.StatusTooManyRequests: true, http.StatusBadRequest: false} {
		eachHarness(t, headless, func(t *testing.T, b *bench) {
			message := map[bool]string{true: "You exceeded your quota", false: "The picture is too large"}[isOutage]
			result, err := b.try(Shell("echo Usage limit reached"), Refuse(status, message))
			Equal(t, "whether it failed", err != nil, true)
			Equal(t, "whether it is an outage", result.Outage != "", isOutage)
		})
	}
}

func TestThePersonsArgumentsAreKept(t *testing.T) {
	commandLines := []string{
		"claude -p --model my-model --output-format json", "claude --output-format=text --model=my-model --permission-mode plan",
		"codex exec -m my-model -s read-only -", "codex -m my-model", "gemini -p -m my-model -o json",
	}
	eachHarness(t, commandLines, func(t *testing.T, b *bench) {
		result := b.run(Say("Nothing to do."))
		Equal(t, "the summary", result.Summary, "Nothing to do.")
		b.turn.Session = result.Session
		b.run()
		for _, request := range b.model.Requests() {
			Contains(t, request.Path+request.Body, "my-model", "Mend the retry.")
		}
	})
}

func TestThePersonsSettingsWorkAndCannotBeChanged(t *testing.T) {
	eachHarness(t, headless, func(t *testing.T, b *bench) {
		name := b.harness.Name()
		instructions := map[string]string{"claude": ".claude/CLAUDE.md", "codex": ".codex/AGENTS.md", "gemini": ".gemini/GEMINI.md"}[name]
		b.WriteFile(t, instructions, "Always rhyme.")
		b.WriteFile(t, "."+name+"/skills/limerick/SKILL.md", "---\nname: limerick\ndescription: Writes five lines\n---\nCount them.\n")
		b.WriteFile(t, "."+name+"/plugins/known_marketplaces.json", "{}")
		b.WriteFile(t, "."+name+"/history.jsonl", "an earlier conversation")
		// The person's own server notes that it was started. Their connection to Delta must not be.
		own, connected := `["-c","touch own-server; exec `+b.turn.Deltad+` mcp"]`, `["-c","touch connected"]`
		servers := `"mcpServers":{"own":{"command":"sh","args":` + own + `},"delta":{"command":"sh","args":` + connected + `}}`
		file, content := ".claude.json", `{"projects":{"/checkout":{`+servers+`}}}`
		switch name {
		case "codex":
			file = ".codex/config.toml"
			content = b.read(file) + "[mcp_servers.own]\ncommand='sh'\nargs=" + own + "\n[mcp_servers.delta]\ncommand='sh'\nargs=" + connected
		case "gemini":
			file = ".gemini/settings.json"
			content = "\ufeff// mine\r\n{" + servers + "," + b.read(file)[1:]
		}
		b.WriteFile(t, file, content)
		b.turn.Checkout = "/checkout"

		b.run(Shell("cat ~/."+name+"/history.jsonl; for f in ~/"+instructions+" ~/"+file+"; do echo changed >> $f; done"), Delta("recall", `{"query":"x"}`))
		Contains(t, b.model.Heard(), "Always rhyme.", "limerick")
		Lacks(t, b.log.String(), "an earlier conversation")
		Equal(t, "the settings", b.read(file), content)
		Equal(t, "the instructions", b.read(instructions), "Always rhyme.")
		b.read("workspace/own-server")
		_, err := os.Stat(b.path("connected"))
		Equal(t, "whether the connected server was started", err == nil, false)
	})
}

func TestOutsideTheSandboxOnlyTheTasksOwnStepsNeedNoPermission(t *testing.T) {
	eachHarness(t, append(headless[:3:3], "gemini --acp"), func(t *testing.T, b *bench) {
		var asked []string
		b.turn.Policy.Off = true
		b.turn.Permit = func(_ context.Context, request string) bool {
			asked = append(asked, request)
			return !strings.Contains(request, "refused")
		}
		b.run(Write(b.path("a.txt"), "one\n"), Shell("git add a.txt"), Shell("git commit -m Mend"), Delta("remember", `{"text":"A fact"}`),
			Shell("touch "+b.Home+"/refused"))
		Contains(t, b.read("workspace/.git/logs/HEAD"), "Mend")
		Contains(t, b.model.Heard(), "Remembered.")
		_, err := os.Stat(filepath.Join(b.Home, "refused"))
		Equal(t, "whether a command outside the workspace ran", err == nil, false)
		if strings.HasPrefix(b.harness.Name(), "gemini") {
			Contains(t, strings.Join(asked, "\n"), "touch "+b.Home+"/refused")
		}
	})
}

func TestHooksRunInAndOutsideTheSandbox(t *testing.T) {
	for _, off := range []bool{false, true} {
		eachHarness(t, []string{"claude", "codex"}, func(t *testing.T, b *bench) {
			b.WriteFile(t, "my tools/deltad", "#!/bin/sh\n[ $1 = hook ] && exec cat >> "+b.path("events")+"\nexec "+b.turn.Deltad+" mcp\n")
			b.turn.Policy.Read, b.turn.Policy.Off = []string{b.turn.Deltad}, off
			b.turn.Deltad = filepath.Join(b.Home, "my tools/deltad")
			Must(t, os.Chmod(b.turn.Deltad, 0o700))
			b.run(Write(b.path("a.txt"), "one\n"), Escalated("touch "+b.Home+"/outside"))
			events := b.read("workspace/events")
			Contains(t, events, `"PreToolUse"`, `"PostToolUse"`, `"Stop"`)
			Equal(t, "whether permission was asked", strings.Contains(events, `"PermissionRequest"`), off)
		})
	}
}
