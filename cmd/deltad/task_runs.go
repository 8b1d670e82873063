package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"delta/protocol"
)

func taskRuns(a *app) *cobra.Command {
	return command("runs TASK", "List a task's runs, with their tokens and cost", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.RunsList, byID(args[0]), func(runs []protocol.Run) {
			printTable(runs, "No runs.", "RUN|AGENT|HARNESS|OUTCOME|TOOK|USED|DETAIL", func(run protocol.Run) []any {
				outcome := strings.ReplaceAll(string(run.Outcome), "_", " ")
				return []any{run.Number, run.Agent, run.Harness, outcome, took(run), run.Words(), marked(run.Detail, run.Untrusted && run.Detail != "")}
			})
		})
	})
}

func took(run protocol.Run) string {
	if run.EndedAt == 0 {
		return ""
	}
	return run.EndedAt.Sub(run.StartedAt).Round(time.Second).String()
}

func taskLog(a *app) *cobra.Command {
	var query protocol.LogQuery
	var follow bool
	cmd := command("log TASK", "Print a run's log", func(ctx context.Context, args []string) error {
		query.ID = protocol.ID(args[0])
		if follow {
			query.Wait = protocol.MaxWaitSeconds
		}
		return a.printLog(ctx, query, follow)
	})
	cmd.Flags().IntVar(&query.Run, "run", 0, "the run's `number` (default: the latest)")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends")
	return cmd
}

// printLog prints each page while it reads the next.
func (a *app) printLog(ctx context.Context, query protocol.LogQuery, follow bool) error {
	printing, ctx := errgroup.WithContext(ctx)
	printing.SetLimit(1)
	for {
		page, err := protocol.RunsLog.Call(ctx, a, query)
		if err != nil {
			printErr := printing.Wait()
			return cmp.Or(printErr, err)
		}
		printing.Go(func() error { return a.printLogPage(page) })
		if !page.More && (page.Ended || !follow) {
			return printing.Wait()
		}
		query.Run = page.Run
		query.After = page.Next
	}
}

func (a *app) printLogPage(page protocol.RunLog) error {
	if a.json {
		return writeJSON(os.Stdout, page)
	}
	_, err := fmt.Print(protocol.Printable(page.Text))
	return err
}
