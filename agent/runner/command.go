package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"delta/agent/lease"
	"delta/protocol/client"
)

const (
	// A command that has completed or released its task itself may still have something to say or tidy.
	windDown = time.Minute
	// stopPatience is the time between asking a command to stop and killing it.
	stopPatience = 3 * time.Second
	// pipePatience bounds the wait for output from processes that the command left behind.
	pipePatience = 250 * time.Millisecond
)

// execute runs the command until it exits or has to stop, and leaves none of its processes behind.
func (r *runner) execute(ctx context.Context, held *lease.Lease, space workspace, briefing string, output *tail) error {
	command := exec.Command(r.program, r.Command[1:]...)
	command.Dir, command.Stdin, command.WaitDelay = string(space.checkout), strings.NewReader(briefing), pipePatience
	command.Env = slices.Concat(command.Environ(), r.Env, space.env(), []string{
		fmt.Sprint(client.EnvTaskID, "=", held.Task.ID), fmt.Sprint(client.EnvGeneration, "=", held.Task.ClaimGeneration),
	})
	stdout, stderr := r.echo(r.Stdout, held.Task.Number), r.echo(r.Stderr, held.Task.Number)
	defer stdout.flush()
	defer stderr.flush()
	command.Stdout, command.Stderr = io.MultiWriter(output, stdout), io.MultiWriter(output, stderr)
	processes, err := startGroup(command)
	if err != nil {
		return err
	}

	running, exited := context.WithCancel(context.Background())
	var helpers sync.WaitGroup
	helpers.Go(func() { output.show(running, r.Daemon, held.Fence()) })
	helpers.Go(func() {
		awaitStop(ctx, held, running.Done())
		processes.interrupt()
		select {
		case <-running.Done():
		case <-time.After(stopPatience):
		}
		processes.kill()
	})
	err = command.Wait()
	exited()
	helpers.Wait()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// awaitStop returns when the command has exited or must be stopped.
func awaitStop(ctx context.Context, held *lease.Lease, exited <-chan struct{}) {
	select {
	case <-exited:
	case <-held.Context().Done():
	}
	if errors.Is(held.Err(), lease.ErrGivenUp) {
		select {
		case <-exited:
		case <-ctx.Done():
		case <-time.After(windDown):
		}
	}
}

func (r *runner) echo(to io.Writer, task int64) *echo {
	e := &echo{to: to, mu: &r.printing}
	if r.Jobs > 1 {
		e.prefix = fmt.Sprintf("[%d] ", task)
	}
	return e
}
