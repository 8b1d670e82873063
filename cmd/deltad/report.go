package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func reportCommand(a *app) *cobra.Command {
	var since string
	var projects []string
	cmd := command("report", "Say what landed, what waits for you, what failed and what it cost", func(ctx context.Context, _ []string) error {
		query, err := parseSince(since)
		if err != nil {
			return err
		}
		query.Projects = convert[protocol.ID](projects)
		return call(ctx, a, protocol.ReportGet, query, printReport)
	})
	cmd.Flags().StringVar(&since, "since", "12h", "how `long` ago the period began, such as 90m or 7d, or a date")
	cmd.Flags().StringArrayVar(&projects, "project", nil, "only the project with this `name`; repeat it for each")
	return cmd
}

func parseSince(text string) (protocol.ReportQuery, error) {
	if date, err := time.ParseInLocation(time.DateOnly, text, time.Local); err == nil {
		return protocol.ReportQuery{Since: protocol.At(date)}, nil
	}
	scale := 1.0
	length := text
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		scale = 24
		length = days + "h"
	}
	period, err := time.ParseDuration(length)
	if err != nil || period <= 0 {
		return protocol.ReportQuery{}, usageError("--since takes a length such as 90m, 12h or 7d, or a date as YYYY-MM-DD, not %.40q", text)
	}
	return protocol.ReportQuery{Hours: scale * period.Hours()}, nil
}

func printReport(r protocol.Report) {
	say("Since %s: %s.", r.Since.Time().Local().Format("Mon 2 Jan 15:04"), r.Summary())
	say("Cost: %s", r.CostWords())
	if len(r.Waiting) > 0 {
		say("\nWaiting for you:")
		printInbox(r.Waiting)
	}
	if len(r.Failed) > 0 {
		say("\nFailed:")
	}
	for _, f := range r.Failed {
		say("#%d %s", f.TaskNumber, marked(protocol.PrintableLine(f.Title), f.Untrusted))
		say("  %s; %s, %s", f.Standing(), cell(f.By.Name), cell(f.At))
		printBlock(f.Reason)
	}
	printRest(r.FailedCount - len(r.Failed))
	printPart(r.Landed, "LANDED|COMMIT|AGENT|ACCEPTED BY|TASK", func(t protocol.ReportedTask) []any {
		const abbreviated = 10
		return []any{t.TaskNumber, t.Commit[:min(len(t.Commit), abbreviated)], t.By.Name, t.AcceptedBy, marked(t.Title, t.Untrusted)}
	})
	printRest(r.LandedCount - len(r.Landed))
	printPart(r.Finished, "FINISHED|BY|WHEN|TASK", func(t protocol.ReportedTask) []any {
		return []any{t.TaskNumber, actorLabel(t.By), t.At, marked(t.Title, t.Untrusted)}
	})
	printRest(r.FinishedCount - len(r.Finished))
}

func printRest(count int) {
	if count > 0 {
		say("and %d earlier", count)
	}
}
