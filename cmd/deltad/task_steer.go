package main

import (
	"context"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func steer(args []string) protocol.Steer {
	return protocol.Steer{ID: protocol.ID(args[0]), Note: optional(args, 1)}
}

func taskHold(a *app) *cobra.Command {
	return command("hold TASK [NOTE]", "Stop a task's run, save its work, and park the task", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksHold, steer(args), func(t protocol.Task) {
			say("Task %d is on hold. Let it go on with: deltad task unpark %d", t.Number, t.Number)
		})
	})
}

func taskInterrupt(a *app) *cobra.Command {
	return command("interrupt TASK NOTE", "Stop what a run is doing, and have it go on with a note", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksInterrupt, protocol.Interruption(steer(args)), did("Interrupted"))
	})
}

func taskRestart(a *app) *cobra.Command {
	return command("restart TASK [NOTE]", "Start a task again from a clean workspace; the old work is kept", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksRestart, steer(args), did("Restarted"))
	})
}
