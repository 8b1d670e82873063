package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"delta/protocol"
)

type scheduleInputs struct{ period, interval, day, month, at, zone *field }

func newScheduleInputs(s protocol.Schedule) scheduleInputs {
	day, month := "", ""
	if s.Period == protocol.Yearly && s.Month != nil {
		month = strconv.Itoa(*s.Month)
	}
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
		month:    lineField("In month", month, "1 to 12, if yearly; else this one"),
		at:       lineField("At", string(s.TimeOfDay), "09:30; else the time now"),
		zone:     lineField("Time zone", s.Timezone, "Europe/Lisbon; else the daemon's default"),
	}
}

func (in scheduleInputs) read() (s protocol.Schedule, err error) {
	s = protocol.Schedule{Period: protocol.Period(in.period.raw()), TimeOfDay: protocol.Text(in.at.text()), Timezone: in.zone.text(), Interval: new(1)}
	if *s.Interval, err = strconv.Atoi(in.interval.text()); err != nil {
		return s, fmt.Errorf("%q is not a number of periods", in.interval.text())
	}
	if month := in.month.text(); month != "" && s.Period == protocol.Yearly {
		s.Month = new(0)
		if *s.Month, err = strconv.Atoi(month); err != nil {
			return s, fmt.Errorf("%q is not the number of a month", month)
		}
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

// anchor is also sent with a new period, which reads the same field another way, and may have an anchor left from before.
func (in scheduleInputs) anchor(f *field, value *int) protocol.Opt[*int] {
	return protocol.Opt[*int]{Set: anyChanged(f, in.period), Value: value}
}

// edit adds a recurrence, or changes one that has an id.
func (r *recurrences) edit(item protocol.Recurrence) {
	sh, was := r.shell, item.Fields()
	task := sh.newTaskInputs(protocol.TaskDetail{Task: protocol.Task{
		Content: was.Content, Description: item.Description, Priority: *cmp.Or(was.Priority, new(protocol.DefaultPriority)),
		ProjectID: was.ProjectID, AssignedTo: was.AssignedTo, Labels: was.Labels, Review: was.Review,
	}})
	when, skip := newScheduleInputs(item.Schedule), switchField("Skip if open", item.SkipIfOpen)
	sh.form(pick(item.ID == "", "Add a recurrence", "Edit the recurrence"), "save", func() job {
		v := task.values()
		s, err := when.read()
		switch {
		case err != nil:
			return refused(err)
		case item.ID == "":
			return write(sh, protocol.RecurrencesCreate, protocol.NewRecurrence{Schedule: s, SkipIfOpen: new(skip.on()), RecurringTask: protocol.RecurringTask{
				Content: v.Content, Description: protocol.Text(v.Description), Priority: v.Priority, Labels: v.Labels,
				ProjectID: v.ProjectID, AssignedTo: v.AssignedTo, Review: v.Review,
			}}, "Added the recurrence")
		}
		return write(sh, protocol.RecurrencesUpdate, protocol.RecurrenceEdit{
			ID: item.ID, Content: edit(task.content, v.Content), Description: edit(task.description, protocol.Text(v.Description)),
			Priority: edit(task.priority, v.Priority), Labels: edit(task.labels, v.Labels), ProjectID: edit(task.project, v.ProjectID),
			AssignedTo: edit(task.assignee, v.AssignedTo), Review: edit(task.review, v.Review),
			Period: edit(when.period, s.Period), Interval: edit(when.interval, s.Interval), Weekday: when.anchor(when.day, s.Weekday),
			Day: when.anchor(when.day, s.Day), Month: when.anchor(when.month, s.Month), TimeOfDay: edit(when.at, s.TimeOfDay), Timezone: edit(when.zone, s.Timezone),
			SkipIfOpen: pick(skip.changed(), new(skip.on()), nil),
		}, "Saved the recurrence")
	}, task.content, task.description, when.period, when.interval, when.day, when.month, when.at, when.zone, skip,
		task.priority, task.project, task.assignee, task.labels, task.review).open()
}
