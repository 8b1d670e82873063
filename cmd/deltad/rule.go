package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func ruleCommand(a *app) *cobra.Command {
	cmd := group("rule", "React to events about tasks", ruleAdd(a), ruleList(a), ruleShow(a), ruleEdit(a), ruleTest(a), ruleRuns(a),
		removeCommand(a, "rule", "NAME", "its runs go with it", protocol.RulesDelete, asGiven))
	cmd.AddCommand(switchCommands(a, "rule", "NAME", protocol.RulesUpdate, func(id protocol.ID, active *bool) protocol.RuleEdit {
		return protocol.RuleEdit{ID: id, Active: active}
	})...)
	return cmd
}

const ruleGrammar = `.

Conditions, which must all hold:
  label has|not_has LABEL
  priority eq|neq|gte|lte N
  project_id|assigned_to_agent_id|created_by_agent_id eq|neq NAME, or is_null|not_null
  source eq|neq ingress       a task from outside matches only with "source eq ingress"

Actions, which run in order:
  assign AGENT         set_priority N       add_label LABEL        require_review
  add_comment TEXT     create_task TEXT     delegate AGENT TEXT    set_evidence_policy required
  or JSON, such as {"type":"create_task","content":"Check {{task.content}}","priority":1}

TEXT expands {{event}}, {{task.id}}, {{task.number}}, {{task.content}}, {{task.priority}},
{{task.project_id}}, {{task.labels}} and {{task.due_date}}.`

type ruleFlags struct {
	event               string
	conditions, actions []string
}

func (f *ruleFlags) declare(cmd *cobra.Command, event protocol.EventType) {
	cmd.Long = cmd.Short + ruleGrammar + "\n\nEvents: " + strings.Join(convert[string](protocol.RuleEvents), ", ") + "."
	cmd.Flags().StringVar(&f.event, "on", string(event), "the `event` to react to")
	cmd.Flags().StringArrayVar(&f.conditions, "if", nil, "a `condition`; repeat it for more")
	cmd.Flags().StringArrayVar(&f.actions, "do", nil, "an `action`; repeat it for more")
	choices(cmd, "on", protocol.RuleEvents...)
}

func (f *ruleFlags) logic() (protocol.RuleLogic, error) {
	conditions, conditionErr := parseEach("if", f.conditions, protocol.ParseCondition)
	actions, actionErr := parseEach("do", f.actions, protocol.ParseAction)
	return protocol.RuleLogic{Event: protocol.EventType(f.event), Conditions: conditions, Actions: actions}, cmp.Or(conditionErr, actionErr)
}

func (f *ruleFlags) wholeLogic() (protocol.RuleLogic, error) {
	if len(f.actions) == 0 {
		return protocol.RuleLogic{}, usageError(`say what the rule does, such as --do "assign api-1"`)
	}
	logic, err := f.logic()
	if err != nil {
		return protocol.RuleLogic{}, err
	}
	return logic, logic.Validate()
}

func ruleAdd(a *app) *cobra.Command {
	var flags ruleFlags
	var off bool
	cmd := command("add NAME", "Add a rule", func(ctx context.Context, args []string) error {
		logic, err := flags.wholeLogic()
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.RulesCreate, protocol.NewRule{Name: args[0], RuleLogic: logic, Active: new(!off)}, ruleSaved("Added"))
	})
	cmd.Example = `  deltad rule add "route CI" --if "source eq ingress" --if "label has ci" --do "assign api-1" --do require_review`
	flags.declare(cmd, protocol.TaskCreated)
	cmd.Flags().BoolVar(&off, "off", false, "add it switched off")
	return cmd
}

func ruleSaved(verb string) func(protocol.Rule) {
	return func(r protocol.Rule) {
		say("%s the rule %s, which is %s.\n  %s", verb, r.Name, ruleState(r), cell(r.Summary))
	}
}

func ruleEdit(a *app) (cmd *cobra.Command) {
	var flags ruleFlags
	var name string
	cmd = command("edit NAME", `Change a rule; --if and --do replace all that it had, and --if "" leaves none`, func(ctx context.Context, args []string) error {
		logic, err := flags.logic()
		if err != nil {
			return err
		}
		if err := requireChange(cmd); err != nil {
			return err
		}
		return call(ctx, a, protocol.RulesUpdate, protocol.RuleEdit{
			ID: protocol.ID(args[0]), Name: edited(cmd, "name", name), Event: edited(cmd, "on", logic.Event),
			Conditions: edited(cmd, "if", logic.Conditions), Actions: edited(cmd, "do", logic.Actions),
		}, ruleSaved("Changed"))
	})
	flags.declare(cmd, "")
	cmd.Flags().StringVar(&name, "name", "", "a new `name`")
	return cmd
}

func ruleState(r protocol.Rule) string {
	if !r.Active && r.FailureCount >= protocol.FailuresToDisable {
		return "disabled"
	}
	return onOrOff(r.Active)
}

func ruleList(a *app) *cobra.Command {
	return command("list", "List rules, in the order in which they run", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.RulesList, protocol.None{}, func(rules []protocol.Rule) {
			printTable(rules, `No rules. "deltad rule add --help" shows how to add one.`, "ID|NAME|STATE|RUNS|LAST RUN|LOGIC", func(r protocol.Rule) []any {
				return []any{brief(r.ID), r.Name, ruleState(r), r.RunCount, r.LastRunAt, r.Summary}
			})
		})
	})
}

func ruleShow(a *app) *cobra.Command {
	return command("show NAME", "Show a rule", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.RulesGet, byID(args[0]), func(r protocol.Rule) {
			printFields("Rule", r.Name, "Id", r.ID, "State", ruleState(r), "Logic", r.Summary, "Runs", r.RunCount, "Last run", r.LastRunAt,
				"Failures in a row", unlessZero(r.FailureCount), "Added", r.CreatedAt, "By", keeper(r.Resource))
		})
	})
}

func ruleResults(run protocol.RuleRun) string {
	var results []string
	for _, action := range run.Actions {
		results = append(results, fmt.Sprintf("%s: %s", action.Type, action.Detail))
	}
	return strings.Join(results, "; ")
}

func ruleRuns(a *app) *cobra.Command {
	return logCommand(a, "runs NAME", "List a rule's runs, newest first", protocol.RulesRuns, func(runs []protocol.RuleRun) {
		printTable(runs, "It has not run.", "WHEN|EVENT|TASK|DEPTH|STATUS|ACTIONS", func(run protocol.RuleRun) []any {
			return []any{run.CreatedAt, fmt.Sprint(run.EventSeq, " ", run.Event), run.TaskNumber, run.Depth, run.Status, ruleResults(run)}
		})
	})
}

func ruleTest(a *app) (cmd *cobra.Command) {
	var flags ruleFlags
	var in protocol.RuleTest
	cmd = command("test [NAME]", "Replay past events through a rule, or through a draft given as for add; nothing changes", func(ctx context.Context, args []string) (err error) {
		in.ID = protocol.ID(optional(args, 0))
		if in.ID == "" {
			in.RuleLogic, err = flags.wholeLogic()
		} else if cmd.Flags().Changed("on") || len(flags.conditions)+len(flags.actions) > 0 {
			err = usageError("give a rule's name or a draft, not both")
		}
		if err != nil {
			return err
		}
		return call(ctx, a, protocol.RulesTest, in, rulePrintReplay)
	})
	flags.declare(cmd, protocol.TaskCreated)
	cmd.Flags().IntVarP(&in.Limit, "limit", "n", protocol.DefaultPage, "how many of the latest such events to replay")
	return cmd
}

func rulePrintReplay(replay protocol.RuleReplay) {
	say("%s", cell(replay.Summary))
	for _, run := range replay.Runs {
		say("\nEvent %d, %s, on task %d: %s", run.EventSeq, cell(run.CreatedAt), run.TaskNumber, cell(marked(run.Content, run.Untrusted)))
		for _, action := range run.Actions {
			say("  %s (%s): %s", action.Type, action.Status, cell(action.Detail))
		}
	}
	say("\nIt would have run on %d of the last %d such events. Nothing was changed.", len(replay.Runs), replay.Replayed)
	if replay.PassedOver > 0 {
		say(`It passed over %d from outside, which need the condition "source eq ingress".`, replay.PassedOver)
	}
}
