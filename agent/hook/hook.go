// Package hook answers the events of an agent harness with what the model should know.
//
// Conversations that share an agent must not share a claim, so each keeps a small file of its own under the home
// folder: its claim, and what it has been told.
package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"delta/protocol"
	"delta/protocol/client"
)

// Patience is how long a hook may take in all.
const Patience = 1500 * time.Millisecond

// Options describe one run of a hook.
type Options struct {
	Harness Harness
	Scope   Scope
	Home    client.Home
	// Caller is a function so that its failure, or its panic, is handled like any other.
	Caller func() (Caller, error)
}

// Caller is who the hook calls the daemon as.
type Caller struct {
	Options   client.Options
	Inherited *protocol.Fence // a claim that the harness was started to work on
}

// Run reads one event and writes the reply. It cannot fail, and returns within [Patience]: a problem means that nothing
// is injected, and is left for [LastRun].
func Run(ctx context.Context, o Options, input io.Reader, output io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var received atomic.Pointer[event]
	finished := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				finished <- outcome{err: fmt.Errorf("the hook panicked: %v", cause)}
			}
		}()
		e, err := readEvent(input)
		received.Store(&e)
		if err != nil {
			finished <- outcome{err: err}
			return
		}
		finished <- o.handle(ctx, e)
	}()
	var result outcome
	select {
	case result = <-finished:
	case <-ctx.Done():
		result.err = ctx.Err()
	}
	e := received.Load()
	if e == nil {
		e, result.err = &event{}, fmt.Errorf("the input did not end within %s", Patience)
	} else if errors.Is(result.err, context.DeadlineExceeded) {
		result.err = fmt.Errorf("the daemon did not answer within %s", Patience)
	}
	_, err := output.Write(o.Harness.reply(e.Name, result.text))
	// What was told is noted only once it has been, so that a failure repeats something instead of losing it.
	if err == nil && result.state != nil {
		err = result.state.save()
	}
	if err = cmp.Or(result.err, err); err != nil || result.state != nil {
		noteRun(o.Home, o.Harness, e.Name, err)
	}
}

type outcome struct {
	text  string
	state *state // nil if there is nothing to save
	err   error
}

func (o Options) handle(ctx context.Context, e event) outcome {
	if o.leavesToAnother(e) {
		return outcome{}
	}
	caller, err := o.Caller()
	if err != nil {
		return outcome{err: err}
	}
	caller.Options.REST, caller.Options.Retry = true, -1
	daemon := client.New(caller.Options)
	defer daemon.Close()
	c := conversation{
		daemon: daemon, harness: o.Harness, event: e, inherited: caller.Inherited,
		state: loadState(o.Home, o.Harness.Name, e.conversation(), caller.Options.Key),
	}
	text, err := c.answer(ctx)
	switch {
	case errors.Is(err, errNotOurs):
		return outcome{}
	case err != nil:
		return outcome{err: err}
	}
	return outcome{text: text, state: c.state}
}

// leavesToAnother reports whether the event is a subagent's, or one that another of Delta's hooks answers: Cursor runs
// Claude Code's hooks beside its own, and every harness runs the user's beside the project's.
func (o Options) leavesToAnother(e event) bool {
	if e.Subagent != "" || e.CursorVersion != "" && o.Harness != Cursor {
		return true
	}
	for folder := e.folder(); o.Scope == User && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		settings, _ := os.ReadFile(filepath.Join(folder, o.Harness.ProjectFile)) // most folders have none
		if bytes.Contains(settings, []byte(o.Harness.Invocation(Project))) {
			return true
		}
	}
	return false
}
