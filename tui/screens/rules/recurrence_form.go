package rules

import (
	"fmt"
	"strconv"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/render"
	"delta/tui/taskview"
	"delta/tui/widget"
)

type recurrenceFields struct {
	task                                         taskview.Fields
	period, interval, day, month, at, zone, skip *widget.Field
}

func newRecurrenceFields(s *data.Session, r protocol.Recurrence) recurrenceFields {
	template := r.Fields()
	task := protocol.Task{
		Content:     template.Content,
		Description: r.Description,
		Priority:    render.PriorityOrDefault(template.Priority),
		ProjectID:   template.ProjectID,
		AssignedTo:  template.AssignedTo,
		Labels:      template.Labels,
		Review:      template.Review,
	}
	schedule := r.Schedule
	var day, month string
	if schedule.Period == protocol.Yearly && schedule.Month != nil {
		month = strconv.Itoa(*schedule.Month)
	}
	if schedule.Period == protocol.Weekly && schedule.Weekday != nil {
		day = time.Weekday(*schedule.Weekday).String()
	} else if schedule.Period != protocol.Daily && schedule.Day != nil {
		day = strconv.Itoa(*schedule.Day)
	}
	return recurrenceFields{
		task:     taskview.NewFields(s, protocol.TaskDetail{Task: task}),
		period:   widget.ChoiceField("Repeats", schedule.Period, protocol.Periods...),
		interval: widget.LineField("Every", strconv.Itoa(interval(schedule)), ""),
		day:      widget.LineField("On", day, "a weekday, or a day of the month; else today's"),
		month:    widget.LineField("In month", month, "1 to 12, if yearly; else this one"),
		at:       widget.LineField("At", string(schedule.TimeOfDay), "09:30; else the time now"),
		zone:     widget.LineField("Time zone", schedule.Timezone, "Europe/Lisbon; else the daemon's default"),
		skip:     widget.SwitchField("Skip if open", r.SkipIfOpen),
	}
}

func (f recurrenceFields) all() []*widget.Field {
	return []*widget.Field{
		f.task.Title, f.task.Description, f.period, f.interval, f.day, f.month, f.at, f.zone, f.skip,
		f.task.Priority, f.task.Project, f.task.Assignee, f.task.Labels, f.task.Review,
	}
}

func readNumber(field *widget.Field, what string) (*int, error) {
	number, err := strconv.Atoi(field.Text())
	if err != nil {
		return nil, fmt.Errorf("%q is not %s", field.Text(), what)
	}
	return &number, nil
}

func (f recurrenceFields) schedule() (protocol.Schedule, error) {
	s := protocol.Schedule{Period: protocol.Period(f.period.Value()), TimeOfDay: protocol.Text(f.at.Text()), Timezone: f.zone.Text()}
	var err error
	s.Interval, err = readNumber(f.interval, "a number of periods")
	if err != nil {
		return s, err
	}
	if s.Period == protocol.Yearly && f.month.Text() != "" {
		s.Month, err = readNumber(f.month, "the number of a month")
		if err != nil {
			return s, err
		}
	}
	if s.Period == protocol.Daily || f.day.Text() == "" {
		return s, nil
	}
	if s.Period == protocol.Weekly {
		weekday, err := protocol.ParseWeekday(f.day.Text())
		s.Weekday = &weekday
		return s, err
	}
	s.Day, err = readNumber(f.day, "a day of the month")
	return s, err
}

// anchor is also sent with a new period, which reads the same field another way, and may have an anchor left from before.
func (f recurrenceFields) anchor(field *widget.Field, value *int) protocol.Opt[*int] {
	return protocol.Opt[*int]{Set: widget.AnyChanged(field, f.period), Value: value}
}

func (m *recurrences) add() {
	f := newRecurrenceFields(m.host.Session(), protocol.Recurrence{SkipIfOpen: true})
	submit := func() data.Job {
		schedule, err := f.schedule()
		if err != nil {
			return data.Invalid(err)
		}
		v := f.task.Values()
		task := protocol.RecurringTask{
			Content:     v.Content,
			Description: protocol.Text(v.Description),
			Priority:    v.Priority,
			Labels:      v.Labels,
			ProjectID:   v.ProjectID,
			AssignedTo:  v.AssignedTo,
			Review:      v.Review,
		}
		recurrence := protocol.NewRecurrence{Schedule: schedule, SkipIfOpen: new(f.skip.On()), RecurringTask: task}
		return data.Write(protocol.RecurrencesCreate, recurrence, "Added the recurrence")
	}
	m.host.Open(&widget.Form{Title: "Add a recurrence", Verb: "save", Fields: f.all(), Submit: submit})
}

func (m *recurrences) edit(r protocol.Recurrence) {
	f := newRecurrenceFields(m.host.Session(), r)
	submit := func() data.Job {
		schedule, err := f.schedule()
		if err != nil {
			return data.Invalid(err)
		}
		v := f.task.Values()
		edit := protocol.RecurrenceEdit{
			ID:          r.ID,
			Content:     widget.Edited(f.task.Title, v.Content),
			Description: widget.Edited(f.task.Description, protocol.Text(v.Description)),
			Priority:    widget.Edited(f.task.Priority, v.Priority),
			Labels:      widget.Edited(f.task.Labels, v.Labels),
			ProjectID:   widget.Edited(f.task.Project, v.ProjectID),
			AssignedTo:  widget.Edited(f.task.Assignee, v.AssignedTo),
			Review:      widget.Edited(f.task.Review, v.Review),
			Period:      widget.Edited(f.period, schedule.Period),
			Interval:    widget.Edited(f.interval, schedule.Interval),
			Weekday:     f.anchor(f.day, schedule.Weekday),
			Day:         f.anchor(f.day, schedule.Day),
			Month:       f.anchor(f.month, schedule.Month),
			TimeOfDay:   widget.Edited(f.at, schedule.TimeOfDay),
			Timezone:    widget.Edited(f.zone, schedule.Timezone),
		}
		if f.skip.Changed() {
			edit.SkipIfOpen = new(f.skip.On())
		}
		return data.Write(protocol.RecurrencesUpdate, edit, "Saved the recurrence")
	}
	m.host.Open(&widget.Form{Title: "Edit the recurrence", Verb: "save", Fields: f.all(), Submit: submit})
}
