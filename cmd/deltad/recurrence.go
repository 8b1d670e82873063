package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"delta/protocol"
)

func recurrenceCommand(a *app) *cobra.Command {
	cmd := group("recurrence", "Make tasks on a schedule", recurrenceAdd(a), recurrenceList(a), recurrenceShow(a), recurrenceEdit(a), recurrenceTasks(a),
		removeCommand(a, "recurrence", "ID", "its tasks stay", protocol.RecurrencesDelete, asGiven))
	cmd.AddCommand(switchCommands(a, "recurrence", "ID", protocol.RecurrencesUpdate, func(id protocol.ID, active *bool) protocol.RecurrenceEdit {
		return protocol.RecurrenceEdit{ID: id, Active: active}
	})...)
	return cmd
}

type recurrenceFlags struct {
	in                             protocol.NewRecurrence
	priority, interval, day, month int
	weekday, first                 string
	pileUp                         bool
}

func (f *recurrenceFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	in := &f.in
	flags.StringVar((*string)(&in.Period), "repeat", "", "the `period`: "+strings.Join(convert[string](protocol.Periods), ", "))
	flags.IntVar(&f.interval, "interval", 1, "how many periods lie between two tasks")
	flags.StringVar((*string)(&in.TimeOfDay), "at", "", "the `time` of day, as HH:MM")
	flags.StringVar(&in.Timezone, "timezone", "", "the IANA `zone` of that time, such as Europe/Berlin (a new recurrence has UTC)")
	flags.StringVar(&f.weekday, "weekday", "", "the `day` of the week, such as mon")
	flags.IntVar(&f.day, "day", 0, "the day of the month; a shorter month uses its last")
	flags.IntVar(&f.month, "month", 0, "the month, from 1 to 12")
	flags.StringVar(&f.first, "next", "", "when the next task is due, as a `time` such as 2026-06-10T09:00:00+02:00")
	flags.BoolVar(&f.pileUp, "even-if-open", false, "make a task even while an earlier one is unfinished")
	flags.StringVarP((*string)(&in.Description), "description", "d", "", "what to do, at length")
	flags.IntVarP(&f.priority, "priority", "p", 0, "from 1, the most urgent, to 4")
	flags.StringSliceVarP(&in.Labels, "label", "l", nil, "a `label`; repeat it, or separate with commas")
	flags.StringVar((*string)(&in.ProjectID), "project", "", "the `project` of its tasks")
	flags.StringVar((*string)(&in.AssignedTo), "assign", "", "the `agent` that gets its tasks")
	flags.BoolVar(&in.Review, "review", false, "a person must accept each result")
	choices(cmd, "repeat", protocol.Periods...)
}

func (f *recurrenceFlags) read(cmd *cobra.Command) (in protocol.NewRecurrence, err error) {
	in = f.in
	for flag, periods := range map[string][]protocol.Period{"weekday": {protocol.Weekly}, "day": {protocol.Monthly, protocol.Yearly}, "month": {protocol.Yearly}} {
		if cmd.Flags().Changed(flag) && in.Period != "" && !slices.Contains(periods, in.Period) {
			return in, usageError("--%s goes only with --repeat %s", flag, strings.Join(convert[string](periods), " or "))
		}
	}
	in.Priority = given(cmd, "priority", f.priority)
	in.Interval = given(cmd, "interval", f.interval)
	in.Day = given(cmd, "day", f.day)
	in.Month = given(cmd, "month", f.month)
	in.SkipIfOpen = given(cmd, "even-if-open", !f.pileUp)
	if f.weekday != "" {
		weekday, err := protocol.ParseWeekday(f.weekday)
		if err != nil {
			return in, usageError("--weekday: %v", err)
		}
		in.Weekday = &weekday
	}
	if f.first != "" {
		if err := in.NextDueAt.UnmarshalText([]byte(f.first)); err != nil {
			return in, usageError("--next %v", err)
		}
	}
	in.Under, err = inheritedClaim()
	return in, err
}

func recurrenceAdd(a *app) (cmd *cobra.Command) {
	var flags recurrenceFlags
	cmd = command("add TEXT", "Add a task that is made again and again", func(ctx context.Context, args []string) error {
		in, err := flags.read(cmd)
		if err != nil {
			return err
		}
		in.Content = args[0]
		return call(ctx, a, protocol.RecurrencesCreate, in, recurrenceSaved("Added"))
	})
	cmd.Example = `  deltad recurrence add "Update dependencies" --repeat weekly --weekday mon --at 09:00 --timezone Europe/Berlin`
	flags.declare(cmd)
	_ = cmd.MarkFlagRequired("repeat") // it was declared above
	return cmd
}

func recurrenceSaved(verb string) func(protocol.Recurrence) {
	return func(r protocol.Recurrence) {
		say("%s the recurrence %s: %s. It is next due %s, at %s.", verb, brief(r.ID), r.Summary, cell(r.NextDueAt), r.NextDueAt)
	}
}

func recurrenceEdit(a *app) (cmd *cobra.Command) {
	var flags recurrenceFlags
	cmd = command("edit ID", "Change a recurrence; an empty value clears a field", func(ctx context.Context, args []string) error {
		in, err := flags.read(cmd)
		if err := cmp.Or(err, requireChange(cmd)); err != nil {
			return err
		}
		return call(ctx, a, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{
			ID: protocol.ID(args[0]), Content: edited(cmd, "text", in.Content), Description: edited(cmd, "description", in.Description),
			Priority: edited(cmd, "priority", in.Priority), Labels: edited(cmd, "label", in.Labels), Review: edited(cmd, "review", in.Review),
			ProjectID: edited(cmd, "project", in.ProjectID), AssignedTo: edited(cmd, "assign", in.AssignedTo),
			Period: edited(cmd, "repeat", in.Period), Interval: edited(cmd, "interval", in.Interval), Timezone: edited(cmd, "timezone", in.Timezone),
			TimeOfDay: edited(cmd, "at", in.TimeOfDay), Weekday: edited(cmd, "weekday", in.Weekday), Day: edited(cmd, "day", in.Day),
			Month: edited(cmd, "month", in.Month), NextDueAt: in.NextDueAt, SkipIfOpen: in.SkipIfOpen, Under: in.Under,
		}, recurrenceSaved("Changed"))
	})
	flags.declare(cmd)
	cmd.Flags().StringVar(&flags.in.Content, "text", "", "a new title for its tasks")
	return cmd
}

// recurrenceNext is empty for one that is switched off.
func recurrenceNext(r protocol.Recurrence) protocol.Time {
	if !r.Active {
		return 0
	}
	return r.NextDueAt
}

func recurrenceList(a *app) *cobra.Command {
	var page protocol.Paging
	cmd := command("list", "List recurrences, oldest first", func(ctx context.Context, _ []string) error {
		return call(ctx, a, protocol.RecurrencesList, page, func(all []protocol.Recurrence) {
			printTable(all, `No recurrences. "deltad recurrence add --help" shows how to add one.`, "ID|STATE|SCHEDULE|NEXT|TASK", func(r protocol.Recurrence) []any {
				return []any{brief(r.ID), onOrOff(r.Active), r.Summary, recurrenceNext(r), marked(r.Content, r.SourceIngress != "")}
			})
		})
	})
	pagingFlags(cmd, &page, protocol.MaxPage)
	return cmd
}

func recurrenceShow(a *app) *cobra.Command {
	return command("show ID", "Show a recurrence", func(ctx context.Context, args []string) error {
		return call(ctx, a, protocol.RecurrencesGet, byID(args[0]), func(r protocol.Recurrence) {
			printFields("Recurrence", r.ID, "State", onOrOff(r.Active), "Schedule", r.Summary, "Next", recurrenceNext(r), "Last task", r.LastSpawnedAt,
				"Skips while open", r.SkipIfOpen, "Would skip", r.WouldSkip, "Needs review", r.Review, "Added", r.CreatedAt, "By", keeper(r.Resource))
			fields := r.Fields()
			fields.ProjectID = protocol.ID(r.ProjectName)
			fields.AssignedTo = protocol.ID(r.AssigneeName)
			printPlannedTask(fields, r.SourceIngress != "")
		})
	})
}

func recurrenceTasks(a *app) *cobra.Command {
	return logCommand(a, "tasks ID", "List the tasks that a recurrence has made, newest first", protocol.RecurrencesTasks, func(tasks []protocol.TaskSummary) {
		printTable(tasks, "It has made no task yet.", "TASK|STATUS|TITLE", func(t protocol.TaskSummary) []any {
			return []any{t.Number, t.Status, marked(t.Content, t.Untrusted)}
		})
	})
}
