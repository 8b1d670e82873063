package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"delta/agent/runner/sandbox"
	"delta/protocol"
)

// CommandError says that a project's setup or check failed.
type CommandError struct {
	What    string // "the setup" or "the check"
	Cause   error
	Output  string // its end
	Denials []sandbox.Denial
}

func (e *CommandError) Error() string {
	text := fmt.Sprintf("%s failed (%v): %s", e.What, e.Cause, lastCharacters(strings.TrimSpace(e.Output), 250))
	for _, denial := range e.Denials {
		text += "\n" + denial.String()
	}
	return text
}

// setUp runs a project's setup command, if it has one.
func (s *Site) setUp(ctx context.Context, project protocol.ProjectSettings, policy sandbox.Policy, output io.Writer) error {
	return runShell(ctx, "the setup", project.Setup, policy, output)
}

// runShell runs one of an operator's commands. Its failure is a [*CommandError].
func runShell(ctx context.Context, what, command string, policy sandbox.Policy, output io.Writer) error {
	if command == "" {
		return nil
	}
	fmt.Fprintf(output, "deltad: running %s: %s\n", what, command)
	var end lastOutput
	both := io.MultiWriter(output, &end)
	process, err := policy.Start(sandbox.Command{Args: []string{"sh", "-c", command}, Stdout: both, Stderr: both})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	err = process.Wait()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		text := end.String()
		return &CommandError{What: what, Cause: err, Output: text, Denials: policy.Denials(text)}
	}
	return nil
}

// lastOutput keeps the end of what is written to it.
type lastOutput struct {
	mu   sync.Mutex
	text []byte
}

const lastOutputBytes = 32 << 10

func (l *lastOutput) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.text = append(l.text, p...)
	if len(l.text) > 4*lastOutputBytes {
		l.text = bytes.Clone(l.text[len(l.text)-2*lastOutputBytes:])
	}
	return len(p), nil
}

// String masks more than it returns, so that the cut cannot leave half a credential.
func (l *lastOutput) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return lastBytes(readable(string(l.text)), lastOutputBytes)
}

// Try runs a project's setup and check on a clean checkout of its base, as they will run for tasks.
func (s *Site) Try(ctx context.Context, output io.Writer) error {
	commit, err := s.repository.Start(ctx)
	if err != nil {
		return err
	}
	return s.check(ctx, s.project, commit, landingCache, output)
}

// check runs a project's setup and check on a clean checkout of a commit.
func (s *Site) check(ctx context.Context, project protocol.ProjectSettings, commit string, cache cacheKind, output io.Writer) error {
	policy, err := s.policy(project, landingCache)
	if err != nil {
		return err
	}
	acceptedCache := policy.Cache
	policy.Cache = ""
	port, release, err := reservePort()
	if err != nil {
		return err
	}
	defer release()
	policy.Env = append(policy.Env, fmt.Sprint("PORT=", port))
	checkout, err := s.repository.Checkout(ctx, commit, policy)
	if err != nil {
		return err
	}
	defer func() { _ = checkout.Remove() }() // the next sweep tries again
	releaseCache, err := giveCache(ctx, checkout, cache, acceptedCache)
	defer releaseCache()
	if err != nil {
		return err
	}
	if err := s.setUp(ctx, project, checkout.Policy, output); err != nil {
		return err
	}
	return runShell(ctx, "the check", project.Check, checkout.Policy, output)
}
