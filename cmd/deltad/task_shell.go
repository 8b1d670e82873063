package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"delta/agent/runner"
	"delta/protocol"
)

func taskShell(a *app) *cobra.Command {
	var options runner.SiteOptions
	cmd := command("shell TASK", "Open a shell in a task's workspace, inside the sandbox", func(ctx context.Context, args []string) error {
		if err := a.completeSite(ctx, &options); err != nil {
			return err
		}
		defer options.Daemon.Close()
		task, err := protocol.TasksGet.Call(ctx, options.Daemon, byID(args[0]))
		if err != nil {
			return err
		}
		options.Project = task.ProjectID
		site, err := runner.OpenSite(ctx, options)
		if err != nil {
			return err
		}
		defer site.Close()
		return site.Shell(ctx, task.Task, os.Stdin, os.Stdout)
	})
	cmd.Long = `Open $SHELL in the workspace that the task's last run left. Run it in the task's repository.
The shell has a terminal of its own, and cannot reach Delta. No run starts on the task while it is open.`
	sandboxFlags(cmd, &options)
	return cmd
}
