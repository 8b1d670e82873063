// Package hook answers the events of an agent harness with what the model should know.
//
// Conversations that share an agent must not share a claim, so each keeps a small file of its own under the home
// folder: its claim, and what it has been told.
package hook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// Patience is how long a hook may take to answer, unless it waits for a person.
const Patience = 1500 * time.Millisecond

// Options describe one run of a hook.
type Options struct {
	Harness Harness
	Scope   Scope
	Home    client.Home
	InRun   bool // the harness was started by deltad run
	// Caller is a function so that its failure, or its panic, is handled like any other.
	Caller func() (Caller, error)
}

// Caller is who the hook calls the daemon as.
type Caller struct {
	Options   client.Options
	Inherited *protocol.Fence // a claim that the harness was started to work on
}

// Run reads one event and writes the reply. It cannot fail: a problem means that nothing is injected, and is left for
// [LastRun].
func Run(ctx context.Context, o Options, input io.Reader, output io.Writer) {
	deadline := time.Now().Add(Patience)
	e, err := before(ctx, deadline, func(context.Context) (event, error) { return readEvent(input) })
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the input did not end within %s", Patience)
	}
	if err != nil || o.leavesToAnother(e) {
		_, _ = output.Write(o.Harness.encode(e.Name, answer{}))
		if err != nil {
			noteRun(o.Home, o.Harness, e.Name, err)
		}
		return
	}
	if o.InRun && e.Name == o.Harness.Permission {
		deadline = time.Now().Add(longPatience)
	}
	noteRun(o.Home, o.Harness, e.Name, o.respond(ctx, deadline, e, output))
}

func (o Options) respond(ctx context.Context, deadline time.Time, e event, output io.Writer) error {
	type outcome struct {
		conversation
		reply  answer
		hangUp func()
	}
	result, err := before(ctx, deadline, func(ctx context.Context) (outcome, error) {
		c, hangUp, err := o.open(e)
		if err != nil {
			return outcome{}, err
		}
		reply, err := c.answer(ctx)
		if err != nil {
			hangUp()
			return outcome{}, err
		}
		return outcome{c, reply, hangUp}, nil
	})
	_, writeErr := output.Write(o.Harness.encode(e.Name, result.reply))
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the daemon did not answer within %s", Patience)
	}
	if err != nil {
		return err
	}
	defer result.hangUp()
	if writeErr != nil {
		return writeErr
	}
	return result.settle(ctx, result.reply)
}

// before returns by the deadline even if work does not, and turns a panic into an error.
func before[T any](ctx context.Context, deadline time.Time, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	var result, none T
	finished := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				finished <- fmt.Errorf("the hook panicked: %v", cause)
			}
		}()
		var err error
		result, err = work(ctx)
		finished <- err
	}()
	select {
	case err := <-finished:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// open returns an event's conversation, and a function that closes its way to the daemon.
func (o Options) open(e event) (conversation, func(), error) {
	caller, err := o.Caller()
	if err != nil {
		return conversation{}, nil, err
	}
	caller.Options.REST = true
	caller.Options.Retry = -1
	daemon := client.New(caller.Options)
	c := conversation{
		daemon: daemon, harness: o.Harness, event: e, inherited: caller.Inherited, inRun: o.InRun,
		state: loadState(o.Home, o.Harness.Name, e.conversation(), caller.Options.Key),
	}
	return c, func() { daemon.Close() }, nil
}

// leavesToAnother reports whether the event is not this hook's to answer.
func (o Options) leavesToAnother(e event) bool {
	h := o.Harness
	// A subagent is held to the same limits, but what people say is for the conversation that started it.
	if e.Subagent != "" && e.Name != h.BeforeTool && e.Name != h.Permission {
		return true
	}
	// Cursor and Copilot CLI run Claude Code's hooks beside their own.
	underCopilot := len(e.Timestamp) > 0 && os.Getenv("COPILOT_CLI") != ""
	if e.CursorVersion != "" && h != Cursor || underCopilot && h == Claude {
		return true
	}
	// Every harness runs the hooks of all its scopes. The runner gives its own to those that it knows by name.
	if o.InRun && h != Cursor && h != Copilot {
		return o.Scope == User || o.Scope == Project
	}
	return o.Scope == User && h.connectedInProject(e.folder())
}

func (h Harness) connectedInProject(folder string) bool {
	connected := func(folder string) bool {
		settings, _ := os.ReadFile(filepath.Join(folder, h.ProjectFile)) // most folders have none
		return bytes.Contains(settings, []byte(h.Invocation(Project)))
	}
	if h == Claude { // in a worktree it also reads the main one's settings
		checkout, found := FindCheckout(folder)
		if found && connected(checkout.Main) {
			return true
		}
	}
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if connected(folder) {
			return true
		}
	}
	return false
}
