package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"delta/agent/runner"
	"delta/protocol"
)

func landCommand(a *app) *cobra.Command {
	var options runner.SiteOptions
	cmd := command("land", "Put this repository's accepted changes on its base branch", func(ctx context.Context, _ []string) error {
		if err := a.completeSite(ctx, &options); err != nil {
			return err
		}
		defer options.Daemon.Close()
		site, err := runner.OpenSite(ctx, options)
		if err != nil {
			return err
		}
		defer site.Close()
		var settled []protocol.Landing
		lander, err := site.Lander(func(landing protocol.Landing) {
			if !landing.Status.Pending() {
				settled = append(settled, landing)
			}
		})
		if err != nil {
			return err
		}
		ctx, stop := untilHangUp(ctx)
		defer stop()
		waiting, err := lander.LandAll(ctx)
		if err != nil && len(settled) == 0 {
			return err
		}
		return errors.Join(output(a, append(settled, waiting...), printLandings), err)
	})
	cmd.Long = `Merge the accepted changes onto the base, run the project's check on the result, and move the base.
Then say what landed, what went back to an agent and what must wait. "deltad run --loop" does this as it goes.`
	cmd.Flags().StringVar((*string)(&options.Project), "project", "", "the project's `name`, if the repository has several")
	sandboxFlags(cmd, &options)
	return cmd
}

func printLandings(landings []protocol.Landing) {
	if len(landings) == 0 {
		note("Nothing is waiting to land.")
	}
	for _, landing := range landings {
		say("Task %d %s", landing.TaskNumber, cell(landing.Words()))
	}
}

func taskRevert(a *app) *cobra.Command {
	return command("revert TASK", "Make a task that undoes a landed change", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.TasksRevert, byID(args[0]), did("Added"))
	})
}

// splitPlace reads "FILE:LINE", and the "FILE:LINE:COLUMN" that compilers print.
func splitPlace(place string) (file string, line int, err error) {
	file = strings.TrimSuffix(place, ":")
	for range 2 {
		colon := strings.LastIndexByte(file, ':')
		number, err := strconv.Atoi(file[colon+1:])
		if colon <= 0 || err != nil {
			break
		}
		file, line = file[:colon], number
	}
	if line < 1 {
		return "", 0, usageError("name a file and a line, as in store/task.go:41, not %.80q", place)
	}
	return file, line, nil
}

func whyCommand(a *app) *cobra.Command {
	return command("why FILE:LINE", "Show the task, the run and the person behind a line", func(ctx context.Context, args []string) error {
		file, line, err := splitPlace(args[0])
		if err != nil {
			return err
		}
		reader, err := a.client(ctx, protocol.Operator)
		if err != nil {
			return err
		}
		origin, err := runner.Trace(ctx, reader, file, line)
		if err != nil {
			return err
		}
		return output(a, origin, func(origin runner.Origin) {
			printLineOrigin(origin)
			if len(origin.Memories) > 0 {
				say("\nMemories that it read:")
				a.printMemories(ctx, origin.Memories, "")
			}
		})
	})
}

func printLineOrigin(origin runner.Origin) {
	task := origin.Task
	run := origin.Run
	landing := origin.Landing
	say("Task %d: %s", task.Number, title(task.Task))
	printFields(
		"Commit", origin.Commit,
		"Run", fmt.Sprintf("%d, by the agent %s with %s; its log: deltad task log %d --run %[1]d", run.Number, run.Agent, run.Harness, task.Number),
		"Used", run.Words(),
		"Accepted by", "the operator "+landing.AcceptedBy+", "+cell(landing.AcceptedAt),
		"Landed as", landing.Commit, "Pull request", landing.PullRequest,
	)
	if run.Summary != "" {
		say("\n%s", marked("The agent's summary:", run.Untrusted))
		printBlock(run.Summary)
	}
	printDecisions(task.Decisions)
	printComments(task.Comments)
}
