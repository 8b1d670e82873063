package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func runnerCommand(a *app) *cobra.Command {
	list := command("list", "List the runners, with their machine, harness and state", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.RunnersList, protocol.None{}, printRunners)
	})
	pause := command("pause RUNNER", "Give a runner no more tasks; its runs go on", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.RunnersPause, byID(args[0]), func(r protocol.Runner) {
			say("Runner %d is paused. Undo this with: deltad runner resume %d", r.Number, r.Number)
		})
	})
	resume := command("resume RUNNER", "Give a runner tasks again", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.RunnersResume, byID(args[0]), func(r protocol.Runner) { say("Runner %d takes tasks again.", r.Number) })
	})
	return group("runner", "List and pause the processes of deltad run", list, pause, resume)
}

func printRunners(runners []protocol.Runner) {
	printTable(runners, "No runners. Start one with: deltad run --loop -- claude", "RUNNER|AGENT|MACHINE|HARNESS|STATE|JOBS|TASKS|FOLDER", func(r protocol.Runner) []any {
		var tasks []string
		for _, number := range r.Tasks {
			tasks = append(tasks, fmt.Sprint(number))
		}
		return []any{r.Number, r.Agent, r.Machine, r.Harness, r.State, r.Jobs, tasks, r.Folder}
	})
}
