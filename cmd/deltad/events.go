package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delta/protocol"
	"delta/protocol/client"
)

func eventsCommand(a *app) (cmd *cobra.Command) {
	var filter protocol.EventFilter
	var follow, signIns bool
	cmd = command("events [TASK]", "Print the history, and follow it; --json prints an event a line", func(ctx context.Context, args []string) error {
		filter.TaskID = protocol.ID(optional(args, 0))
		filter.Latest = !cmd.Flags().Changed("after")
		if err := protocol.CheckRange("--last", filter.Limit, 1, protocol.MaxPage); err != nil {
			return err
		}
		filter.NoSignIns = !signIns && !a.json
		last, err := a.printHistory(ctx, filter)
		if err != nil || !follow {
			return err
		}
		return a.followEvents(ctx, filter, last)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing events as they happen, across restarts of the daemon")
	cmd.Flags().IntVarP(&filter.Limit, "last", "n", 20, "print the last `N` events")
	cmd.Flags().Int64Var(&filter.After, "after", 0, "print all events after this `seq` instead")
	cmd.Flags().BoolVar(&signIns, "sign-ins", false, "print operators' sign-ins too; --json always does")
	cmd.MarkFlagsMutuallyExclusive("last", "after")
	return cmd
}

// printHistory returns the seq of the last event that it printed, or where it began.
func (a *app) printHistory(ctx context.Context, filter protocol.EventFilter) (int64, error) {
	if !filter.Latest {
		filter.Limit = protocol.MaxPage
	}
	for {
		events, err := protocol.EventsList.Call(ctx, a, filter)
		if err != nil {
			return filter.After, err
		}
		for _, event := range events {
			if err := output(a, event, printEvent); err != nil {
				return filter.After, err
			}
			filter.After = event.Seq
		}
		if filter.Latest || len(events) == 0 {
			return filter.After, nil
		}
	}
}

func (a *app) followEvents(ctx context.Context, filter protocol.EventFilter, after int64) error {
	task := filter.TaskID
	daemon, err := a.client(ctx, protocol.Worker)
	if err != nil {
		return err
	}
	following, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	away := false
	err = daemon.Follow(following, client.Follower{
		After: &after,
		Events: func(events []protocol.Event) {
			for _, event := range events {
				if filter.NoSignIns && event.Type.IsSignIn() {
					continue
				}
				if task != "" && task != event.TaskID && task != protocol.TaskNumber(event.TaskNumber) {
					continue
				}
				if err := output(a, event, printEvent); err != nil {
					stop(err)
				}
			}
		},
		Connected: func(protocol.Subscribed) {
			if away {
				note("Connected again.")
			}
			away = false
		},
		Disconnected: func(error) {
			if !away {
				note("The daemon is away; waiting for it.")
			}
			away = true
		},
	})
	if ctx.Err() != nil {
		return nil // an interrupt is how following ends
	}
	return cmp.Or(context.Cause(following), err)
}

// eventGist holds the fields, of any event's data, that say most.
type eventGist struct {
	Name      string   `json:"name"`
	Key       string   `json:"key"`
	Content   string   `json:"content"`
	Question  string   `json:"question"`
	Answer    string   `json:"answer"`
	State     string   `json:"state"`
	Note      string   `json:"note"`
	Agent     string   `json:"agent"`
	Fields    []string `json:"fields"`
	Untrusted bool     `json:"untrusted"`

	Previous protocol.Overwritten `json:"previous"`
}

func printEvent(event protocol.Event) {
	var gist eventGist
	_ = protocol.Unmarshal(event.Data, &gist) // data of another shape is shown by --json
	var parts []string
	if event.TaskNumber != 0 {
		parts = append(parts, fmt.Sprint("task ", event.TaskNumber))
	}
	if subject := cmp.Or(gist.Name, gist.Key); subject != "" {
		parts = append(parts, marked(cell(subject), gist.Untrusted))
	}
	if text := cmp.Or(gist.Answer, gist.Question, gist.Note, gist.Content, strings.Join(gist.Fields, ", "), gist.State, gist.Agent); text != "" {
		parts = append(parts, marked(protocol.Shorten(cell(text), 120), gist.Untrusted))
	}
	what := strings.Join(parts, ": ")
	if event.Cause != nil {
		what += fmt.Sprintf(" (a rule's reaction to event %d)", event.Cause.Event)
	}
	say("%6d  %s  %-24s %-20s %s", event.Seq, event.At.Time().Local().Format(time.DateTime), event.Type, actorLabel(event.Actor), what)
	printOverwritten("title", gist.Previous.Content, gist.Untrusted)
	printOverwritten("description", gist.Previous.Description, gist.Untrusted)
	printOverwritten("labels", strings.Join(gist.Previous.Labels, ", "), gist.Untrusted)
	printOverwritten("due date", gist.Previous.DueDate, gist.Untrusted)
}

// printOverwritten prints a text whole, as this may be its only copy. The margin keeps a line from passing for an event.
func printOverwritten(field, text string, untrusted bool) {
	if text == "" {
		return
	}
	say("        %s", marked("the earlier "+field+":", untrusted))
	for line := range strings.SplitSeq(protocol.Printable(text), "\n") {
		say("        | %s", line)
	}
}
