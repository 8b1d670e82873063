package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func decisionCommand(a *app) *cobra.Command {
	cmd := group("decision", "Ask a person, wait for the answer, or give it",
		decisionAsk(a), decisionList(a), decisionShow(a), decisionAnswer(a), decisionLink(a), decisionWithdraw(a))
	cmd.Long = cmd.Short + ".\n\nDECISION is an id, or a task's number and the question's place on it, as in 41.2."
	return cmd
}

func decisionLabel(d protocol.Decision) string { return fmt.Sprintf("%d.%d", d.TaskNumber, d.Ordinal) }

// findDecision reads a decision by its id or its label. A task's number alone will not do: its question may have been
// replaced since the person read it.
func (a *app) findDecision(ctx context.Context, ref string) (protocol.Decision, error) {
	task, place, isLabel := strings.Cut(ref, ".")
	if _, err := strconv.Atoi(ref); err == nil {
		return protocol.Decision{}, usageError("name the question too, as in %s.1; \"deltad decision list\" shows them", ref)
	}
	if !isLabel {
		return protocol.DecisionsGet.Call(ctx, a, protocol.AwaitDecision{ID: protocol.ID(ref)})
	}
	t, err := protocol.TasksGet.Call(ctx, a, byID(task))
	if err != nil {
		return protocol.Decision{}, err
	}
	for _, d := range t.Decisions {
		if strconv.Itoa(d.Ordinal) == place {
			return d, nil
		}
	}
	return protocol.Decision{}, protocol.NotFound.Errorf("task %d has no question %.20q", t.Number, place)
}

// awaitAnswer prints the decision once it is settled or the time is up.
func (a *app) awaitAnswer(ctx context.Context, d protocol.Decision, patience time.Duration) (err error) {
	if patience != 0 && d.Status == protocol.Pending {
		id := d.ID
		if err := waitFor(patience, func(seconds float64) (bool, error) {
			d, err = protocol.DecisionsGet.Call(ctx, a, protocol.AwaitDecision{ID: id, Wait: seconds})
			return d.Status != protocol.Pending, err
		}); err != nil {
			return err
		}
	}
	err = output(a, d, printDecision)
	if patience != 0 && d.Status == protocol.Pending {
		return exitError{exitNotYet, err}
	}
	if err == nil && d.Status == protocol.Answered {
		a.acknowledge(ctx, d)
	}
	return err
}

// acknowledge spares a command that has read its answer another run. If it fails, the answer only comes again.
func (a *app) acknowledge(ctx context.Context, d protocol.Decision) {
	claim, err := inheritedClaim()
	if err == nil && claim != nil {
		_, _ = protocol.WordsHeard.Call(ctx, a, protocol.HeardWords{Fence: *claim, IDs: []protocol.ID{d.ID}})
	}
}

const waitHelp = "wait this long for the answer, such as 10m"

func decisionAsk(a *app) *cobra.Command {
	var options []string
	var patience time.Duration
	cmd := a.fencedCommand("ask [TASK] QUESTION", "Ask a person; asking the same again makes no second question", 1,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			d, err := protocol.DecisionsAsk.Call(ctx, a, protocol.Question{Fence: fence, Question: args[0], Options: options})
			if err != nil {
				return err
			}
			return a.awaitAnswer(ctx, d, patience)
		})
	cmd.Example = `  deltad decision ask 41 -g 3 "Drop the legacy column?" -o "Drop it" -o "Keep it" --wait 4m`
	cmd.Flags().StringArrayVarP(&options, "option", "o", nil, "an `answer` to offer; repeat it for each")
	cmd.Flags().DurationVar(&patience, "wait", 0, waitHelp)
	return cmd
}

func decisionShow(a *app) *cobra.Command {
	var patience time.Duration
	cmd := command("show DECISION", "Show a question and its answer", func(ctx context.Context, args []string) error {
		d, err := a.findDecision(ctx, args[0])
		if err != nil {
			return err
		}
		return a.awaitAnswer(ctx, d, patience)
	})
	cmd.Flags().DurationVar(&patience, "wait", 0, waitHelp)
	return cmd
}

func decisionList(a *app) *cobra.Command {
	var filter protocol.DecisionFilter
	var all bool
	cmd := command("list [TASK]", "List open questions, newest first", func(ctx context.Context, args []string) error {
		filter.TaskID = protocol.ID(optional(args, 0))
		if !all {
			filter.Status = protocol.Pending
		}
		decisions, more, err := collect(filter.Paging, func(page protocol.Paging) ([]protocol.Decision, error) {
			filter.Paging = page
			return protocol.DecisionsList.Call(ctx, a, filter)
		})
		if err != nil {
			return err
		}
		if more {
			defer note("There are more; see them with a higher --limit.")
		}
		return output(a, decisions, func(decisions []protocol.Decision) {
			printTable(decisions, "No questions.", "DECISION|STATUS|AGENT|ASKED|QUESTION", func(d protocol.Decision) []any {
				return []any{decisionLabel(d), d.Status, d.AskedBy.Name, d.CreatedAt, marked(d.Question, d.Untrusted)}
			})
		})
	})
	cmd.Flags().BoolVarP(&all, "all", "a", false, "those answered or withdrawn too")
	cmd.Flags().IntVar(&filter.Limit, "limit", protocol.DefaultPage, "the most to list")
	return cmd
}

func decisionAnswer(a *app) (cmd *cobra.Command) {
	var option int
	cmd = command("answer DECISION [ANSWER]", "Answer a question, as an operator", func(ctx context.Context, args []string) error {
		chosen := cmd.Flags().Changed("option")
		if !chosen && len(args) == 1 {
			return usageError("give an answer, --option NUMBER, or both")
		}
		if _, err := a.client(ctx, protocol.Operator); err != nil {
			return err
		}
		d, err := a.findDecision(ctx, args[0])
		answer := protocol.Answer{ID: d.ID, Answer: optional(args, 1)}
		switch {
		case err != nil:
			return err
		case chosen && (option < 1 || option > len(d.Options)):
			return usageError("decision %s has %d options, so there is no option %d", decisionLabel(d), len(d.Options), option)
		case chosen:
			answer.Option = d.Options[option-1]
		}
		return call(ctx, a, protocol.DecisionsAnswer, answer, printDecision)
	})
	cmd.Flags().IntVarP(&option, "option", "o", 0, "answer with the option that has this `number`; an ANSWER is added below it")
	return cmd
}

func decisionWithdraw(a *app) *cobra.Command {
	var generation func() *int64
	cmd := command("withdraw DECISION", "Take back a question that you asked", func(ctx context.Context, args []string) error {
		d, err := a.findDecision(ctx, args[0])
		if err != nil {
			return err
		}
		fence, err := a.fence(ctx, string(d.TaskID), generation())
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.DecisionsWithdraw, protocol.Withdrawal{ID: d.ID, Generation: fence.Generation},
			says[protocol.Decision]("Withdrew decision %s.", decisionLabel(d)))
	})
	generation = generationFlag(cmd)
	return cmd
}

func decisionLink(a *app) *cobra.Command {
	return command("link DECISION", "Make a single-use link that answers a question in your name", func(ctx context.Context, args []string) error {
		if _, err := a.client(ctx, protocol.Operator); err != nil {
			return err
		}
		d, err := a.findDecision(ctx, args[0])
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.DecisionsLink, protocol.ByID{ID: d.ID}, func(link protocol.AnswerLink) {
			say("%s", link.URL)
			note("Whoever holds this link can answer as you, once, for %.0f hours.", protocol.AnswerLinkLifetime.Hours())
		})
	})
}

func printDecisions(decisions []protocol.Decision) {
	for _, d := range decisions {
		say("")
		printDecision(d)
	}
}

func printDecision(d protocol.Decision) {
	say("%s", marked(fmt.Sprintf("Decision %s, %s, asked by %s %s:", decisionLabel(d), d.Status, actorLabel(d.AskedBy), cell(d.CreatedAt)), d.Untrusted))
	if d.AsksPermission() {
		d.Question = protocol.PrintableCode(d.Question)
	}
	printBlock(d.Question)
	for i, option := range d.Options {
		printBlock(fmt.Sprintf("%d. %s", i+1, option))
	}
	if d.Status == protocol.Answered {
		say("Answered by operator %s %s%s:", cell(d.AnsweredBy), cell(d.AnsweredAt), hearing(d.Heard))
		printBlock(d.Answer)
	}
}
