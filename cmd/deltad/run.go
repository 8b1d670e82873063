package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"delta/agent/lease"
	"delta/agent/runner"
	"delta/protocol"
	"delta/protocol/client"
)

func runCommand(a *app) *cobra.Command {
	options := runner.Options{Stdout: os.Stdout, Stderr: os.Stderr, Report: printRunReport}
	options.Ready = func(agent string) { note("deltad: %s is waiting for a task", agent) }
	var untrusted bool
	cmd := command("run -- COMMAND...", "Turn any program into a worker", func(ctx context.Context, args []string) error {
		if options.Base != "" && !options.Worktree {
			return usageError("--base is the branch that worktrees are cut from; add --worktree")
		}
		options.Command, options.Demand.TrustedOnly = args, !untrusted
		return a.runWorker(ctx, options)
	})
	cmd.Long = `Wait for a task, and run the command with the task's briefing on standard input.

The lease is renewed while the command lives, and the command's own deltad calls and MCP
server act on that claim. Exit 0 hands the task in for review, with the commits that the
command made and the end of its output as evidence. Any other exit gives the task back.`
	cmd.Example = "  DELTA_AGENT=api-1 deltad run --loop --jobs 3 --worktree -- claude -p"
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&options.Loop, "loop", false, "go on with the next task, until stopped")
	flags.IntVar(&options.Jobs, "jobs", 1, "work on this `number` of tasks at once")
	flags.StringSliceVar(&options.Demand.Labels, "label", nil, "take only tasks with this `label`; may repeat")
	flags.StringVar((*string)(&options.Demand.ProjectID), "project", "", "take only tasks of the project with this `name`")
	options.Demand.LeaseSeconds = flags.Int("lease", protocol.DefaultLeaseSeconds, "how many `seconds` a task stays held if the runner dies")
	flags.BoolVar(&options.TrustExit, "trust-exit", false, "complete a task on exit 0, without review")
	flags.BoolVar(&untrusted, "untrusted", false, "also take ingress work that is not assigned to this agent")
	flags.BoolVar(&options.Worktree, "worktree", false, "give each task its own git worktree and branch")
	flags.StringVar(&options.Base, "base", "", "the `branch` that worktrees are cut from (default: the one checked out)")
	return cmd
}

func (a *app) runWorker(ctx context.Context, options runner.Options) error {
	connection, err := a.agentOptions()
	if err != nil {
		return err
	}
	// The command may run in another folder.
	home, err := filepath.Abs(string(a.home()))
	if err != nil {
		return err
	}
	// Unlike the runner's own client, this says at once that no daemon is there.
	if _, err := protocol.SetupStatus.Call(ctx, a, protocol.None{}); err != nil {
		return err
	}
	daemon := client.New(connection)
	defer daemon.Close()
	options.Daemon, options.Env, options.Log = daemon, []string{client.EnvHome + "=" + home}, slog.Default()
	if a.json {
		options.Stdout, options.Report = os.Stderr, func(report runner.Report) { _ = writeJSON(os.Stdout, report) }
	}
	switch err := runner.Run(ctx, options); {
	case !errors.Is(err, runner.ErrNotDone), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, lease.ErrLost):
		return exitError{code: exitLeaseLost}
	default:
		return exitError{code: exitFailed}
	}
}

func printRunReport(report runner.Report) {
	outcome := strings.ReplaceAll(string(report.Outcome), "_", " ")
	if report.Detail != "" {
		outcome += ": " + protocol.PrintableLine(report.Detail)
	}
	note("deltad: task %d %s", report.TaskNumber, outcome)
}
