package tui

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"delta/protocol"
	"delta/tui/look"
)

type recurrences struct {
	*shell
	listOf[protocol.Recurrence]
	made query[[]protocol.TaskSummary]
}

func newRecurrences(sh *shell) *recurrences {
	r := &recurrences{shell: sh}
	r.init("Recurrences", []look.Column{{Title: "TASK"}, {Title: "EVERY", Width: 8}, {Title: "NEXT", Width: 6}, {Title: "STATE", Width: 6}},
		func(item protocol.Recurrence) string { return string(item.ID) },
		func(item protocol.Recurrence) []look.Line {
			return []look.Line{
				look.VoiceOf(item.SourceIngress != "", false).Cell(item.Content), look.Muted.Text(every(item.Schedule)), r.nextDue(item), switchMark(item.Active, 0),
			}
		}, func(item protocol.Recurrence) string { return item.Content })
	return r
}

func every(s protocol.Schedule) string {
	unit := pick(s.Period == protocol.Daily, "day", strings.TrimSuffix(string(s.Period), "ly"))
	return strings.TrimPrefix(count(*cmp.Or(s.Interval, new(1)), unit), "1 ")
}

func (r *recurrences) nextDue(item protocol.Recurrence) look.Line {
	return pick(item.Active, look.Muted.Text("in "+look.Span(item.NextDueAt.Sub(r.now))), "")
}

func (r *recurrences) load() {
	sh := r.shell
	r.want(sh, "", about("recurrence"), pages(mostRows, func(ctx context.Context, paging protocol.Paging) ([]protocol.Recurrence, error) {
		return protocol.RecurrencesList.Call(ctx, sh, paging)
	}))
	if item, ok := r.selected(); ok {
		r.made.want(sh, string(item.ID), paced(eventually, "recurrence", "task"), read(sh, protocol.RecurrencesTasks, protocol.LogPage{ID: item.ID, Paging: logPage}))
	}
}

func (r *recurrences) preview(p *look.Page) look.Line {
	item := r.current()
	p.Headline(item.SourceIngress != "", item.Content)
	p.Add(look.Dotted(switchMark(item.Active, 0), look.Plain.Text(item.Summary)))
	p.Gap()
	p.Field("Next", pick(item.Active, look.Dotted(look.Plain.Text(item.NextDueAt.Time().Local().Format("Mon 2 Jan 15:04")), r.nextDue(item)), ""))
	later := each(item.Later, func(at protocol.Time) look.Line { return look.Plain.Text(at.Time().Local().Format("Mon 2 Jan 15:04")) })
	p.Field("Then", pick(item.Active, look.Dotted(later...), ""))
	p.Field("Last", r.ago(item.LastSpawnedAt))
	p.Field("Project", look.Plain.Text(r.projectName(item.ProjectID)))
	p.Field("Assigned to", r.named(item.AssignedTo))
	r.drawUpkeep(p, item.Upkeep)
	if item.Description != "" {
		p.Heading("Description", "")
		p.Quote(look.VoiceOf(item.SourceIngress != "", false), "", string(item.Description))
	}
	drawRelatives(p, "Tasks made", r.made.value)
	drawFailure(p, r.made.err)
	return look.Title.Text("Recurrence")
}

func (r *recurrences) empty(p *look.Page) {
	advise("No task comes back on a schedule.", look.Hint("n", "adds one, such as a weekly check of dependencies."))(p)
}

func (r *recurrences) actions() []action {
	sh, item := r.shell, r.current()
	return []action{
		does("n", "add", func() { r.edit(protocol.Recurrence{}) }),
		alters("e", "edit", func() { r.edit(item) }),
		switchAction(sh, item.Active, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{ID: item.ID, Active: new(!item.Active)}),
		removeAction(sh, "recurrence", item.Content, "The tasks that it made stay.", protocol.RecurrencesDelete, item.ID),
	}
}

type scheduleInputs struct{ period, interval, day, at, zone *field }

func newScheduleInputs(s protocol.Schedule) scheduleInputs {
	day := ""
	switch {
	case s.Period == protocol.Weekly && s.Weekday != nil:
		day = time.Weekday(*s.Weekday).String()
	case s.Period != protocol.Daily && s.Day != nil:
		day = strconv.Itoa(*s.Day)
	}
	return scheduleInputs{
		period:   choiceField("Repeats", s.Period, protocol.Periods...),
		interval: lineField("Every", strconv.Itoa(*cmp.Or(s.Interval, new(1))), ""),
		day:      lineField("On", day, "a weekday, or a day of the month; else today's"),
		at:       lineField("At", string(s.TimeOfDay), "09:30; else the time now"),
		zone:     lineField("Time zone", s.Timezone, "Europe/Lisbon; else the daemon's default"),
	}
}

func (in scheduleInputs) read() (s protocol.Schedule, err error) {
	s = protocol.Schedule{Period: protocol.Period(in.period.raw()), TimeOfDay: protocol.Text(in.at.text()), Timezone: in.zone.text(), Interval: new(1)}
	if *s.Interval, err = strconv.Atoi(in.interval.text()); err != nil {
		return s, fmt.Errorf("%q is not a number of periods", in.interval.text())
	}
	switch day := in.day.text(); {
	case day == "" || s.Period == protocol.Daily:
	case s.Period == protocol.Weekly:
		s.Weekday = new(0)
		*s.Weekday, err = protocol.ParseWeekday(day)
	default:
		s.Day = new(0)
		if *s.Day, err = strconv.Atoi(day); err != nil {
			err = fmt.Errorf("%q is not a day of the month", day)
		}
	}
	return s, err
}

// edit adds a recurrence, or changes one that has an id.
func (r *recurrences) edit(item protocol.Recurrence) {
	sh, was := r.shell, item.Fields()
	task := sh.newTaskInputs(protocol.TaskDetail{Task: protocol.Task{
		Content: was.Content, Description: item.Description, Priority: *cmp.Or(was.Priority, new(protocol.DefaultPriority)),
		ProjectID: was.ProjectID, AssignedTo: was.AssignedTo, Labels: was.Labels, Review: was.Review,
	}})
	when := newScheduleInputs(item.Schedule)
	sh.form(pick(item.ID == "", "Add a recurrence", "Edit the recurrence"), "save", func() job {
		v := task.values()
		s, err := when.read()
		switch {
		case err != nil:
			return refused(err)
		case item.ID == "":
			return write(sh, protocol.RecurrencesCreate, protocol.NewRecurrence{Schedule: s, RecurringTask: protocol.RecurringTask{
				Content: v.Content, Description: protocol.Text(v.Description), Priority: v.Priority, Labels: v.Labels,
				ProjectID: v.ProjectID, AssignedTo: v.AssignedTo, Review: v.Review,
			}}, "Added the recurrence")
		}
		return write(sh, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{
			ID: item.ID, Content: edit(task.content, v.Content), Description: edit(task.description, protocol.Text(v.Description)),
			Priority: edit(task.priority, v.Priority), Labels: edit(task.labels, v.Labels), ProjectID: edit(task.project, v.ProjectID),
			AssignedTo: edit(task.assignee, v.AssignedTo), Review: edit(task.review, v.Review),
			Period: edit(when.period, s.Period), Interval: edit(when.interval, s.Interval), Weekday: edit(when.day, s.Weekday),
			Day: edit(when.day, s.Day), TimeOfDay: edit(when.at, s.TimeOfDay), Timezone: edit(when.zone, s.Timezone),
		}, "Saved the recurrence")
	}, task.content, task.description, when.period, when.interval, when.day, when.at, when.zone,
		task.priority, task.project, task.assignee, task.labels, task.review).open()
}
