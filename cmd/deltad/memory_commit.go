package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func memoryCommit(a *app) (cmd *cobra.Command) {
	var in protocol.NewCommit
	var under func(context.Context) (protocol.ID, *int64, error)
	cmd = command("commit [NOTES]", "Record finished work; the task goes on", func(ctx context.Context, args []string) (err error) {
		in.Notes, err = a.textOrInput(ctx, optional(args, 0), protocol.MaxCommitNotes)
		if err != nil {
			return err
		}
		in.TaskID, in.Generation, err = under(ctx)
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.CommitsCreate, in, func(c protocol.Commit) {
			say("Committed as %s.", c.ID)
		})
	})
	under = a.writingFlag(cmd)
	cmd.Flags().StringVarP(&in.Workflow, "workflow", "w", "", "the `name` of the workflow")
	cmd.Flags().StringVar(&in.Checkpoint, "checkpoint", "", "the last `step` that finished")
	return cmd
}

func memoryCommits(a *app) (cmd *cobra.Command) {
	var in protocol.CommitFilter
	var reading func(context.Context) (protocol.Reading, error)
	cmd = command("commits [WORDS...]", "Search commits, newest first", func(ctx context.Context, args []string) (err error) {
		in.Reading, err = reading(ctx)
		if err != nil {
			return err
		}
		in.Query = strings.Join(args, " ")
		return call(ctx, a, protocol.CommitsSearch, in, func(found []protocol.Commit) {
			if len(found) == 0 {
				note("No commits.")
			}
			name := a.agentNamer(ctx)
			for _, c := range found {
				what := cmp.Or(c.Workflow, "commit")
				if c.Checkpoint != "" {
					what += " at " + c.Checkpoint
				}
				say("%s  %s, task %d, %s: %s", c.ID, name(c.AgentID), c.TaskNumber, cell(c.CreatedAt), cell(marked(what, c.Untrusted)))
				printBlock(c.Notes)
			}
			noteFullPage(in.Paging, len(found))
		})
	})
	reading = a.readingFlags(cmd)
	pagingFlags(cmd, &in.Paging, shortPage)
	cmd.Flags().StringVarP(&in.Workflow, "workflow", "w", "", "only those of the workflow with this `name`")
	cmd.Flags().StringVar((*string)(&in.WrittenBy), "written-by", "", "only those that this `task` wrote")
	timeFlag(cmd, &in.Since, "since", "the earliest")
	timeFlag(cmd, &in.Until, "until", "the latest")
	return cmd
}
