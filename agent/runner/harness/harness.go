// Package harness drives an agent's program for one turn: it starts it in the sandbox with Delta's tools and hooks,
// gives it a prompt, and turns what it reports into a readable log, a summary and a cost.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"delta/agent/runner/sandbox"
)

var (
	// ErrNotStarted means that the program never got its prompt, which is no fault of the task's.
	ErrNotStarted = errors.New("the command could not start")
	// ErrCannotResume means that the conversation is gone. A new one may still be started.
	ErrCannotResume = errors.New("the conversation cannot be resumed")
	// ErrSpent means that the program ended its turn because it had spent [Turn.DollarsLeft].
	ErrSpent = errors.New("the turn has spent what its budget had left")
)

// Harness is a command, and the way to drive it. Several turns may use it at once.
type Harness struct {
	path      string
	arguments arguments
	program   *program // nil if it is not one that Delta knows
	acp       bool
}

// New finds a command's program. It knows claude, codex and gemini by name. Any other is driven over the Agent Client
// Protocol if acp is set, and is otherwise a plain command, which gets its prompt on standard input.
func New(command []string, acp bool) (*Harness, error) {
	if len(command) == 0 {
		return nil, errors.New("there is no command to run")
	}
	path, err := exec.LookPath(command[0])
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("there is no program %q on your PATH; install it, or give its whole path", command[0])
	}
	if err != nil {
		return nil, err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	h := &Harness{path: path, arguments: command[1:], acp: acp}
	h.program = recognise(command, acp)
	if h.program == &gemini && h.arguments.has(geminiACPFlags...) {
		h.acp = true
	}
	return h, nil
}

// Name is what a run's record calls the harness.
func (h *Harness) Name() string {
	name := programName(h.path)
	if h.program != nil {
		name = h.program.name
	}
	if h.acp {
		return name + " (acp)"
	}
	return name
}

// HasTools reports whether the harness gets Delta's MCP tools, which a plain command does not.
func (h *Harness) HasTools() bool { return h.acp || h.program != nil && h.program.headless != nil }

// Turn is one prompt, and where to work on it.
type Turn struct {
	// Policy must set the variables by which Delta's tools and hooks find the run.
	Policy sandbox.Policy
	// StateDir is the task's own, and keeps its conversations between runs. LoginDir is shared by all tasks.
	// Both are made if need be, and opened to the command.
	StateDir, LoginDir string
	// Checkout is the person's own checkout, if any. Their settings for it apply to the workspace.
	Checkout string
	// Deltad is the path of the program that serves the tools and hooks.
	Deltad string
	Prompt string
	// Session is a conversation to go on in, from an earlier [Result].
	Session string

	// Log gets everything, as readable text. Stdout and Stderr get the same, by stream. Each may be nil.
	Log, Stdout, Stderr io.Writer
	// Permit asks a person whether an ACP agent may do something outside the sandbox. Without it the answer is no.
	Permit func(ctx context.Context, request string) bool
	// DollarsLeft, if set, is the most that the turn should cost. Only Claude Code can be told.
	DollarsLeft *float64
	// OnUsage gets this turn's totals as they grow.
	OnUsage func(Usage)
}

// Result is how a turn went. It holds what is known even if the turn failed or was stopped.
type Result struct {
	// Summary is the harness's last words, or the end of a plain command's output. It is neither masked nor short.
	Summary string
	// Session is empty if there is no conversation to go on in.
	Session string
	Usage   Usage
	// Outage is the limit or login error that ended the turn, if one did.
	Outage string
}

// Turn runs the command until it ends. When ctx ends, the command is stopped, and the error is the context's cause.
func (h *Harness) Turn(ctx context.Context, turn Turn) (Result, error) {
	s, err := h.setUp(turn)
	if err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	defer s.close()

	var result Result
	switch {
	case h.acp:
		result, err = s.runACP(ctx)
	case !h.HasTools():
		result, err = s.runPlain(ctx)
	case h.program == &gemini && geminiNeedsACP(s):
		result, err = s.runACP(ctx)
	default:
		result, err = s.runHeadless(ctx)
	}
	if err != nil && ctx.Err() != nil {
		result.Outage = ""
		return result, context.Cause(ctx)
	}
	if h.program != nil && loginError().MatchString(result.Outage) {
		result.Outage += "\n" + h.program.loginAdvice
	}
	return result, err
}

func programName(word string) string {
	name, _, _ := strings.Cut(filepath.Base(word), "@")
	for _, extension := range []string{".exe", ".cmd"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}
