package main

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"delta/protocol"
)

func factCommand(a *app) *cobra.Command {
	cmd := group("fact", "Read and write a task's context, with where each fact came from",
		factList(a), factShow(a), factSet(a), factHistory(a), factSearch(a), factSupersede(a), factDispute(a), factSettle(a))
	cmd.Aliases = []string{"context"}
	return cmd
}

func (a *app) factsOf(ctx context.Context, task string) ([]protocol.Fact, error) {
	ref, err := taskRef(task)
	if err != nil {
		return nil, err
	}
	return protocol.ContextFacts.Call(ctx, a, protocol.ByID{ID: ref})
}

func factList(a *app) *cobra.Command {
	return command("list [TASK]", "List a task's facts", func(ctx context.Context, args []string) error {
		facts, err := a.factsOf(ctx, optional(args, 0))
		if err != nil {
			return err
		}
		return output(a, facts, printFacts)
	})
}

// printFacts puts Delta's own words first, so that no key or value can stand where a source does.
func printFacts(facts []protocol.Fact) {
	printTable(facts, "No facts.", "SOURCE|BY|WRITTEN|FLAGS|FACT", func(f protocol.Fact) []any {
		return []any{f.Source.Words(), f.AuthorName, f.CreatedAt, f.Flags(), f.Key + " = " + f.Text()}
	})
}

func factShow(a *app) *cobra.Command {
	return command("show [TASK] KEY", "Show one fact whole, with any dispute", func(ctx context.Context, args []string) error {
		task, args := splitTask(args, 1)
		facts, err := a.factsOf(ctx, task)
		if err != nil {
			return err
		}
		for _, f := range facts {
			if f.Key == args[0] {
				return output(a, f, printFact)
			}
		}
		return protocol.NotFound.Errorf("the task has no fact %q; \"deltad fact list\" shows its keys", args[0])
	})
}

func printFact(f protocol.Fact) {
	printFields("Key", f.Key, "Source", f.Source.Words(), "By", f.AuthorName, "Written", f.CreatedAt, "Superseded", f.SupersededAt, "Flags", f.Flags())
	printBlock(f.Text())
	if d := f.Dispute; d != nil {
		say("%s", marked("Disputed by "+actorLabel(d.By)+" "+cell(d.At)+":", d.Untrusted))
		printBlock(d.Reason)
	}
}

// valueFlag adds --raw, and returns the function that turns an argument into a fact's value.
func valueFlag(cmd *cobra.Command) func(string) (jsontext.Value, error) {
	raw := cmd.Flags().Bool("raw", false, "VALUE is JSON, not text")
	return func(text string) (jsontext.Value, error) {
		if !*raw {
			return protocol.Marshal(text)
		}
		return jsontext.Value(text), protocol.Unmarshal([]byte(text), new(jsontext.Value))
	}
}

func sourceFlag(cmd *cobra.Command, into *protocol.FactSource, help string) {
	cmd.Flags().StringVar((*string)(into), "source", "", help)
	choices(cmd, "source", protocol.AgentInferred, protocol.AgentObserved, protocol.HumanStated, protocol.Imported)
}

func factSet(a *app) (cmd *cobra.Command) {
	var in protocol.ContextPatch
	var version int64
	var parse func(string) (jsontext.Value, error)
	cmd = a.fencedCommand("set [TASK] KEY VALUE", "Write a fact", 2, func(ctx context.Context, fence protocol.Fence, args []string) error {
		value, err := parse(args[1])
		if err != nil {
			return err
		}
		in.Fence = fence
		in.ExpectedVersion = given(cmd, "if-version", version)
		in.Context = protocol.ContextValues{args[0]: value}
		return call(ctx, a, protocol.ContextWrite, in, func(c protocol.TaskContext) { say("Wrote %s; the context is at version %d.", cell(args[0]), c.Version) })
	})
	cmd.Example = "  deltad fact set 41 -g 3 readers \"none left\" --source agent_observed\n  deltad fact set 41 limits '{\"rps\": 50}' --raw"
	parse = valueFlag(cmd)
	sourceFlag(cmd, &in.Source, "`how` it is known (default: agent_inferred for an agent, human_stated for an operator)")
	cmd.Flags().Int64Var(&version, "if-version", 0, "write only if the context is at this `version`")
	return cmd
}

func factHistory(a *app) *cobra.Command {
	var in protocol.FactHistoryQuery
	cmd := command("history [TASK]", "List the values that a task's keys have had, newest first", func(ctx context.Context, args []string) (err error) {
		in.ID, err = taskRef(optional(args, 0))
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.ContextHistory, in, func(page protocol.FactHistory) {
			printFacts(page.Entries)
			if page.NextCursor != "" {
				note("There are more; see them with --cursor %s.", page.NextCursor)
			}
		})
	})
	cmd.Flags().StringVar(&in.Key, "key", "", "only this `key`")
	cmd.Flags().IntVar(&in.Limit, "limit", protocol.MaxFactPage, "the most to list")
	cmd.Flags().StringVar(&in.Cursor, "cursor", "", "go on from an earlier page")
	return cmd
}

func factSearch(a *app) (cmd *cobra.Command) {
	var in protocol.FactSearch
	var limit int
	cmd = command("search WORD...", "Search facts across tasks, best first", func(ctx context.Context, args []string) error {
		in.Query = strings.Join(args, " ")
		in.Limit = given(cmd, "limit", limit)
		return call(ctx, a, protocol.ContextSearch, in, func(found protocol.FactMatches) {
			printTable(found.Results, "No fact matches.", "TASK|SOURCE|BY|FLAGS|FACT", func(m protocol.FactMatch) []any {
				return []any{m.TaskNumber, m.Source.Words(), m.AuthorName, m.Flags(), m.Key + " = " + m.Text()}
			})
		})
	})
	sourceFlag(cmd, &in.Source, "only facts from this `source`")
	cmd.Flags().StringVar((*string)(&in.ProjectID), "project", "", "only in the project with this `name`")
	cmd.Flags().StringVar(&in.Key, "key", "", "only this `key`")
	cmd.Flags().BoolVarP(&in.IncludeSuperseded, "all", "a", false, "those that were superseded too")
	cmd.Flags().IntVar(&limit, "limit", 20, "the most to list")
	return cmd
}

func factSupersede(a *app) *cobra.Command {
	return a.fencedCommand("supersede [TASK] KEY", "Mark a fact as no longer true", 1, func(ctx context.Context, fence protocol.Fence, args []string) error {
		return call(ctx, a, protocol.ContextSupersede, protocol.FactKey{Fence: fence, Key: args[0]}, func(out protocol.SupersededFact) { printFact(out.Superseded) })
	})
}

func factDispute(a *app) *cobra.Command {
	return a.fencedCommand("dispute [TASK] KEY REASON", "Contest a fact, so that a person settles it", 2,
		func(ctx context.Context, fence protocol.Fence, args []string) error {
			return call(ctx, a, protocol.ContextDispute, protocol.NewDispute{FactKey: protocol.FactKey{Fence: fence, Key: args[0]}, Reason: args[1]}, printFact)
		})
}

func factSettle(a *app) *cobra.Command {
	var parse func(string) (jsontext.Value, error)
	cmd := command("settle TASK KEY VERDICT [VALUE]", "End a dispute, as an operator", func(ctx context.Context, args []string) (err error) {
		in := protocol.Settlement{ID: protocol.ID(args[0]), Key: args[1], Verdict: protocol.FactVerdict(args[2])}
		if len(args) > 3 {
			in.Value, err = parse(args[3])
			if err != nil {
				return err
			}
		}
		return call(ctx, a, protocol.ContextSettle, in, printFact)
	})
	cmd.Long = cmd.Short + `. VERDICT is one of:

  keep      the fact stands, with the source that it had
  state     VALUE becomes your own statement, which no agent can change
  retract   the fact is superseded`
	parse = valueFlag(cmd)
	return cmd
}
