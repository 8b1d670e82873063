// Package sandbox runs a command so that it can change its own folder and nothing else, and so that nothing that it
// starts outlives it. It uses bubblewrap and Landlock on Linux, and sandbox-exec on macOS.
//
// A command's parent is a supervisor: this same program, started again and taken over while this package initialises.
package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// Policy says what a command may reach. Beyond it, the system and the home folder are read-only, credentials are hidden,
// sockets are closed, and /tmp and /run are the command's own.
//
// Of two paths, the deeper decides. For one path, Write wins over Read, and Read over Hidden. A path may name a file,
// and need not exist.
type Policy struct {
	Dir     string   // the working folder, which is writable
	Hidden  []string // adds to the built-in list of credentials
	Read    []string
	Write   []string
	Sockets []string // the outside unix sockets that may be connected to
	Cache   string   // a folder for the caches of compilers and package managers; without one they start empty

	AllowEnv []string // inherited variables that are kept though they look like credentials; * matches any text
	Env      []string // NAME=value, added as they are

	Off bool // no confinement: only DELTA_* and GIT_DIR and its like are dropped, and the command's processes still end with it
}

// Command is a program to run. Its streams are as in [exec.Cmd], but a confined command is never given the
// person's terminal.
type Command struct {
	Args []string // the program is looked up inside, on the command's own PATH
	Dir  string   // by default the policy's
	Env  []string // NAME=value, added after the policy's

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// OwnTerminal says that the streams are a pseudo-terminal that was made for this command alone, and is to control it.
	OwnTerminal bool
}

// Process is a command with every process that it starts.
type Process struct {
	group *group
	wait  func() error
}

// Start returns once the program is running. The error for a missing program wraps [exec.ErrNotFound].
func (p Policy) Start(command Command) (*Process, error) {
	if len(command.Args) == 0 {
		return nil, errors.New("there is no command to run")
	}
	if command.Dir == "" {
		command.Dir = p.Dir
	}
	dir, err := filepath.Abs(command.Dir)
	if err != nil {
		return nil, err
	}
	command.Dir = dir
	command.Env = p.environment(command)

	group, err := p.startGroup(command)
	if err != nil {
		return nil, err
	}
	return &Process{group: group, wait: sync.OnceValue(group.wait)}, nil
}

// Wait returns when the command and all that it started are gone, and its output is written. A failure is an
// [*exec.ExitError], whose code is 128 plus the signal if one ended the command. Wait must be called, and may be again.
func (p *Process) Wait() error { return p.wait() }

// Interrupt sends SIGTERM to the command's process group.
func (p *Process) Interrupt() { p.group.interrupt() }

// Kill ends the command and all that it started. It may be called at any time, and more than once.
func (p *Process) Kill() { p.group.kill() }

// grace is how long an interrupted command has to end by itself.
const grace = 2 * time.Second

// Run starts a command and waits for it. When ctx ends, the command is interrupted and soon killed.
func (p Policy) Run(ctx context.Context, command Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	process, err := p.Start(command)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(ctx, func() {
		process.Interrupt()
		time.AfterFunc(grace, process.Kill)
	})
	defer stop()

	err = process.Wait()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Check reports whether a sandbox can start here. Its error says what to install or change.
func Check(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "delta-sandbox-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return Policy{Dir: dir}.Run(ctx, Command{Args: []string{"/bin/sh", "-c", ":"}})
}

// UnavailableError means that the sandbox itself could not start.
type UnavailableError struct{ Cause, Remedy string }

func (e *UnavailableError) Error() string {
	return "the sandbox cannot start: " + e.Cause + "\n" + e.Remedy +
		"\nWith --no-sandbox, commands run unconfined, and can do all that you can."
}
