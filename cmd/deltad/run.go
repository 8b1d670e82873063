package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"delta/agent/lease"
	"delta/agent/runner"
	"delta/protocol"
	"delta/protocol/client"
)

func runCommand(a *app) *cobra.Command {
	options := runner.Options{Stdout: os.Stdout, Stderr: os.Stderr, Report: printRunReport, Ready: printReady, Landed: printLanded, Paused: printPaused}
	var untrusted bool
	cmd := command("run -- COMMAND...", "Have an agent, or any program, work on tasks in a sandbox", func(ctx context.Context, args []string) error {
		options.Command = args
		options.Demand.TrustedOnly = !untrusted
		return a.runWorker(ctx, options)
	})
	cmd.Long = `Wait for a task, and run the command on it in a sandbox. In a git repository, each task
gets a workspace and a branch of its own.

claude, codex and gemini are known by name, and get their flags and Delta's tools. Any other
command gets the prompt on standard input. Exit 0 hands the task in for review, with all that
the command changed. Any other exit gives the task back, and keeps the work.`
	cmd.Example = "  deltad run --loop --jobs 3 -- claude\n  deltad run --acp -- opencode acp"
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&options.Loop, "loop", false, "go on with the next task, until stopped")
	flags.IntVar(&options.Jobs, "jobs", 1, "work on this `number` of tasks at once")
	flags.StringSliceVar(&options.Demand.Labels, "label", nil, "take only tasks with this `label`; may repeat")
	flags.StringVar((*string)(&options.Project), "project", "", "take only tasks of the project with this `name` (default: the one that init made here)")
	options.Demand.LeaseSeconds = flags.Int("lease", protocol.DefaultLeaseSeconds, "how many `seconds` a task stays held if the runner dies")
	flags.DurationVar(&options.TimeLimit, "time-limit", runner.DefaultTimeLimit, "stop a run after this `long`, as a failure")
	flags.BoolVar(&options.ACP, "acp", false, "the command speaks the Agent Client Protocol")
	flags.BoolVar(&options.TrustExit, "trust-exit", false, "complete a task on exit 0, without review")
	flags.BoolVar(&untrusted, "untrusted", false, "also take ingress work that is not assigned to this agent")
	flags.BoolVar(&options.Worktree, "worktree", false, "give each task a workspace even with --no-sandbox")
	flags.StringVar(&options.Base, "base", "", "the `branch` that workspaces start from (default: the project's, or the one checked out)")
	sandboxFlags(cmd, &options.SiteOptions)
	return cmd
}

func sandboxFlags(cmd *cobra.Command, into *runner.SiteOptions) {
	flags := cmd.Flags()
	flags.StringArrayVar(&into.Allow.AllowRead, "allow-read", nil, "let the sandbox read this `path`; may repeat")
	flags.StringArrayVar(&into.Allow.AllowWrite, "allow-write", nil, "let the sandbox write this `path`; may repeat")
	flags.StringArrayVar(&into.Allow.AllowEnv, "allow-env", nil, "pass on the variable with this `name`, though it looks like a credential; may repeat")
	flags.BoolVar(&into.NoSandbox, "no-sandbox", false, "do without the sandbox: commands can then do all that you can")
}

// absoluteAllowances makes paths mean the same in a workspace. An empty value stands for none.
func absoluteAllowances(given protocol.Allowances) (protocol.Allowances, error) {
	read, err := absolutePaths(given.AllowRead)
	if err != nil {
		return given, err
	}
	write, err := absolutePaths(given.AllowWrite)
	names := strings.FieldsFunc(strings.Join(given.AllowEnv, ","), func(r rune) bool { return r == ',' || r == ' ' })
	return protocol.Allowances{AllowRead: read, AllowWrite: write, AllowEnv: names}, err
}

func absolutePaths(given []string) ([]string, error) {
	var paths []string
	for _, path := range given {
		if path == "" {
			continue
		}
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome { // a shell leaves it so after "="
			path = filepath.Join(xdg.Home, rest)
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// completeSite adds what the flags do not say: the agent, and the folders that runs must not see. Close its Daemon.
func (a *app) completeSite(ctx context.Context, site *runner.SiteOptions) error {
	if client.InRun() {
		return protocol.Forbidden.Errorf("a command under deltad run cannot start runs of its own; delegate a task instead")
	}
	// Unlike the runner's own client, this says at once that no daemon is there.
	if _, err := protocol.SetupStatus.Call(ctx, a, protocol.None{}); err != nil {
		return err
	}
	home, err := filepath.Abs(string(a.home()))
	if err != nil {
		return err
	}
	site.Allow, err = absoluteAllowances(site.Allow)
	if err != nil {
		return err
	}
	if site.Daemon == nil {
		connection, err := a.runnerConnection(ctx)
		if err != nil {
			return err
		}
		site.Daemon = client.New(connection)
	}
	site.Hidden = []string{home, filepath.Join(xdg.DataHome, "delta")}
	site.CacheDir = filepath.Join(xdg.CacheHome, "delta")
	site.StateDir = filepath.Join(xdg.StateHome, "delta")
	site.Log = slog.Default()
	return nil
}

// runnerConnection is that of the agent in the environment, or else of the one that init made for this repository.
func (a *app) runnerConnection(ctx context.Context) (client.Options, error) {
	connection, err := a.home().FromEnv()
	if err != nil {
		return connection, exitError{exitDenied, err}
	}
	if connection.Key != "" {
		return connection, nil
	}
	repository, err := runner.Identify(ctx, ".")
	if err != nil {
		return connection, err
	}
	agent, err := a.home().RunnerOf(repository.GitDir)
	if err != nil {
		return connection, err
	}
	if agent == "" {
		return connection, exitError{exitDenied, errors.New("this needs an agent: in a repository, run `deltad init`; or make one with `deltad agent add NAME`, and set DELTA_AGENT=NAME")}
	}
	connection.Key, err = a.home().Key(agent)
	return connection, err
}

// untilHangUp makes a closed terminal stop the runner as Ctrl-C does, and a closed pipe an error that it can act on.
func untilHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // unlike Ignore, this is not inherited
	if signal.Ignored(syscall.SIGHUP) {                     // as under nohup
		return context.WithCancel(ctx)
	}
	return signal.NotifyContext(ctx, syscall.SIGHUP)
}

func (a *app) runWorker(ctx context.Context, options runner.Options) error {
	if err := a.completeSite(ctx, &options.SiteOptions); err != nil {
		return err
	}
	defer options.Daemon.Close()
	var err error
	options.Deltad, err = os.Executable()
	if err != nil {
		return err
	}
	options.OnTerminal = isTerminal(os.Stdout) || isTerminal(os.Stderr)
	ctx, stop := untilHangUp(ctx)
	defer stop()
	if a.json {
		options.Stdout = os.Stderr
		options.Report = func(report runner.Report) {
			if err := writeJSON(os.Stdout, report); errors.Is(err, syscall.EPIPE) {
				stop()
			}
		}
	}
	err = runner.Run(ctx, options)
	switch {
	case !errors.Is(err, runner.ErrNotDone), errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, lease.ErrLost):
		return exitError{code: exitLeaseLost}
	default:
		return exitError{code: exitFailed}
	}
}

func printReady(agent, project string) {
	if project == "" {
		note("deltad: %s is waiting for a task", agent)
	} else {
		note("deltad: %s is waiting for a task of the project %s", agent, project)
	}
}

func printPaused(paused bool) {
	if paused {
		note("deltad: a person has paused this runner, so it takes no more tasks")
	} else {
		note("deltad: this runner takes tasks again")
	}
}

func printLanded(landing protocol.Landing) {
	note("deltad: task %d %s", landing.TaskNumber, cell(landing.Words()))
}

func printRunReport(report runner.Report) {
	outcome := strings.ReplaceAll(string(report.Outcome), "_", " ")
	if report.Detail != "" {
		outcome += ": " + protocol.PrintableLine(report.Detail)
	}
	note("deltad: task %d %s", report.TaskNumber, outcome)
}
