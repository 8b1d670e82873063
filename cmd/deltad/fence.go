package main

import (
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

// taskRef is the task that was named, or else the one in DELTA_TASK_ID.
func taskRef(named string) (protocol.ID, error) {
	if named == "" {
		named = os.Getenv(client.EnvTaskID)
	}
	if named == "" {
		return "", usageError("name a task by its number or id, or set %s", client.EnvTaskID)
	}
	return protocol.ID(named), nil
}

// splitTask takes the optional first argument of "[TASK] A B", where rest is how many always follow.
func splitTask(args []string, rest int) (task string, others []string) {
	if len(args) > rest {
		return args[0], args[1:]
	}
	return "", args
}

// inheritedClaim is the claim in the environment, or nil.
func inheritedClaim() (*protocol.Fence, error) {
	task := os.Getenv(client.EnvTaskID)
	text := os.Getenv(client.EnvGeneration)
	if text == "" {
		return nil, nil
	}
	generation, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return nil, usageError("%s must be a whole number, not %.40q", client.EnvGeneration, text)
	case task == "":
		return nil, usageError("%s is set but %s is not; a generation belongs to one task, so set both", client.EnvGeneration, client.EnvTaskID)
	}
	return &protocol.Fence{ID: protocol.ID(task), Generation: &generation}, nil
}

// fencedCommand makes a command that writes to a task; use is such as "comment [TASK] TEXT", and run gets the arguments
// after the task.
func (a *app) fencedCommand(use, short string, rest int, run func(context.Context, protocol.Fence, []string) error) *cobra.Command {
	var generation func() *int64
	cmd := command(use, short, func(ctx context.Context, args []string) error {
		task, args := splitTask(args, rest)
		fence, err := a.fence(ctx, task, generation())
		if err != nil {
			return err
		}
		err = run(ctx, fence, args)
		if protocol.CodeOf(err) == protocol.LeaseLost && *fence.Generation == protocol.NoClaim {
			return fmt.Errorf("%w\nThis command named no claim. If you claimed the task, give the --generation that \"task claim\" printed to you; "+
				"any other claim is another process's", err)
		}
		return err
	})
	generation = generationFlag(cmd)
	return cmd
}

func generationFlag(cmd *cobra.Command) func() *int64 {
	generation := cmd.Flags().Int64P("generation", "g", 0, "the `number` of your claim, which \"task claim\" printed (default: "+client.EnvGeneration+")")
	return func() *int64 { return given(cmd, "generation", *generation) }
}

func noClaim(task protocol.ID) protocol.Fence {
	return protocol.Fence{ID: task, Generation: new(protocol.NoClaim)}
}

// fence always names a generation, and never takes one from the daemon: the live claim may be another process's, made
// with the same key. With no claim it says so, which the daemon refuses on a task that the key holds.
func (a *app) fence(ctx context.Context, named string, generation *int64) (protocol.Fence, error) {
	task, err := taskRef(named)
	if err != nil || generation != nil {
		return protocol.Fence{ID: task, Generation: generation}, err
	}
	inherited, err := inheritedClaim()
	switch {
	case inherited == nil:
		return noClaim(task), err
	case inherited.ID == task:
		return *inherited, nil
	}
	// One may be the number, and the other the id, of the same task.
	found, err := protocol.TasksGet.Call(ctx, a, protocol.ByID{ID: task})
	if err == nil && (inherited.ID == found.ID || inherited.ID == protocol.TaskNumber(found.Number)) {
		return *inherited, nil
	}
	return noClaim(task), err
}
