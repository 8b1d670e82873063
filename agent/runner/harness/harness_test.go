//go:build unix

package harness_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"delta/agent/runner/harness"
	"delta/agent/runner/sandbox"
	. "delta/daemon/daemontest"
)

// standIn returns a shell script under a program's name, and a turn for it.
func standIn(t *testing.T, name, script string, acp bool) (*harness.Harness, harness.Turn) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, variable := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(variable, "")
	}
	program := filepath.Join(home, name)
	Must(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o700))
	h, err := harness.New([]string{program}, acp)
	Must(t, err)
	return h, harness.Turn{
		Policy:   sandbox.Policy{Dir: t.TempDir(), Off: true},
		StateDir: filepath.Join(home, "state"), LoginDir: filepath.Join(home, "logins"), Deltad: "/bin/true", Prompt: "The task\n",
	}
}

func TestAPlainCommandGetsItsPromptAndKeepsItsStreams(t *testing.T) {
	h, turn := standIn(t, "agent", `cat; echo '{"type":"result"}'; echo trouble >&2; exit 3`, false)
	var log, stdout, stderr strings.Builder
	turn.Log, turn.Stdout, turn.Stderr = &log, &stdout, &stderr
	result, err := h.Turn(t.Context(), turn)
	exit, _ := errors.AsType[*exec.ExitError](err)
	Equal(t, "the exit code", exit.ExitCode(), 3)
	Equal(t, "the streams", []string{stdout.String(), stderr.String()}, []string{"The task\n{\"type\":\"result\"}\n", "trouble\n"})
	Equal(t, "the result", result, harness.Result{Summary: strings.TrimSpace(log.String())})
}

func TestOnlyAnAccountsTroubleIsAnOutage(t *testing.T) {
	for output, isOutage := range map[string]bool{
		"Usage limit reached; it resets at 3am":                               true,
		"working\n\x1b[31mError: You've hit your weekly limit\x1b[0m\r\nBye.": true,
		"Invalid API key · Please run /login":                                 true,
		"Credit balance is too low":                                           true,
		`API Error: 429 {"type":"rate_limit_error"}`:                          true,
		"Your login has expired":                                              true,
		"Usage limit reached\n--- FAIL: TestUsage (0.00s)\nFAIL":              false,
		"limits_test.go:12: want \"usage limit reached\"":                     false,
		"AssertionError: expected 429 rate limit exceeded":                    false,
		"write: disk quota exceeded":                                          false,
		"Usage limit reached\nretried\nbuilt\nthe build is broken":            false,
	} {
		h, turn := standIn(t, "agent", "cat; exit 1", false)
		turn.Prompt = output
		result, _ := h.Turn(t.Context(), turn)
		Equal(t, "whether this is an outage: "+output, result.Outage != "", isOutage)
	}
	h, turn := standIn(t, "agent", "echo Usage limit reached", false)
	result, err := h.Turn(t.Context(), turn)
	Must(t, err)
	Equal(t, "the outage of a command that succeeds", result.Outage, "")
}

func TestAReportedErrorIsAFailureAndUnknownLinesAreKept(t *testing.T) {
	h, turn := standIn(t, "claude", `echo 'not JSON'; echo '{"type":"novelty"}'
		printf '{"type":"result","is_error":true,"subtype":"error_max_turns","total_cost_usd":0.5}'`, false)
	var log strings.Builder
	turn.Log = &log
	result, err := h.Turn(t.Context(), turn)
	Equal(t, "whether it failed", err != nil, true)
	Equal(t, "the log", log.String(), "not JSON\n{\"type\":\"novelty\"}\n! error_max_turns\n")
	Equal(t, "the result", result, harness.Result{Summary: "error_max_turns", Usage: harness.Usage{CostUSD: new(0.5)}})
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestAStoppedCommandHasNotSucceeded(t *testing.T) {
	for _, trap := range []string{"exit 0", ""} {
		h, turn := standIn(t, "agent", "trap '"+trap+"' TERM; echo ready; while :; do sleep 0.05; done", false)
		ctx, stop := context.WithCancel(t.Context())
		turn.Log = writerFunc(stop)
		_, err := h.Turn(ctx, turn)
		Equal(t, "whether it was cancelled", errors.Is(err, context.Canceled), true)
	}
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	notStarted := func(h *harness.Harness, turn harness.Turn, cause string) {
		t.Helper()
		_, err := h.Turn(t.Context(), turn)
		if !errors.Is(err, harness.ErrNotStarted) {
			t.Fatalf("the error is %v", err)
		}
		Contains(t, err.Error(), cause)
	}
	h, turn := standIn(t, "agent", "echo Usage: agent", true)
	notStarted(h, turn, "Agent Client Protocol")

	h, turn = standIn(t, "gemini", "", false)
	settings := filepath.Join(os.Getenv("HOME"), ".gemini", "settings.json")
	Must(t, os.Mkdir(filepath.Dir(settings), 0o700))
	Must(t, os.WriteFile(settings, []byte("{"), 0o600))
	notStarted(h, turn, settings)
}

func TestLinksAndPipesLeftInTheStateReachNothing(t *testing.T) {
	h, turn := standIn(t, "claude", `cd "$CLAUDE_CONFIG_DIR" && test -f settings.json && mkdir -p projects || exit 1
		case $(cat) in
		file) ln -sf "$HOME/mine/settings.json" settings.json; mkfifo projects/a.jsonl; rm .claude.json; mkdir .claude.json ;;
		folder) cd ..; rm -r claude; ln -s "$HOME/mine" claude ;;
		esac`, false)
	mine := filepath.Join(os.Getenv("HOME"), "mine")
	Must(t, os.Mkdir(mine, 0o700))
	for _, turn.Prompt = range []string{"file", "folder", "nothing"} {
		_, err := h.Turn(t.Context(), turn)
		Must(t, err)
	}
	written, err := os.ReadDir(mine)
	Must(t, err)
	Equal(t, "the files written outside", len(written), 0)
}
