// Package recurrence makes tasks on a schedule.
package recurrence

import (
	"cmp"
	"reflect"
	"slices"

	"delta/daemon/api"
	"delta/daemon/resource"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

const kind resource.Kind = "recurrence"

// Bind serves recurrences. [Spawner] makes their tasks.
func Bind(s *api.Server) {
	api.Read(s, protocol.RecurrencesList, list)
	api.Read(s, protocol.RecurrencesGet, get)
	api.Write(s, protocol.RecurrencesCreate, create)
	api.Write(s, protocol.RecurrencesUpdate, update)
	api.Write(s, protocol.RecurrencesDelete, remove)
	api.Read(s, protocol.RecurrencesTasks, tasks)
}

func find(r *store.Reader, by *store.Actor, ref protocol.ID) (*store.Recurrence, error) {
	found, err := r.FindRecurrences(ref)
	return resource.One(kind, ref, slices.DeleteFunc(found, func(rec store.Recurrence) bool {
		return !by.Role.AtLeast(protocol.Coordinator) && rec.CreatedBy != by.Number && rec.AssignedTo != by.Number
	}), err)
}

// findToChange begins a change by the recurrence's creator or an admin.
func findToChange(tx *store.Tx, by *store.Actor, ref protocol.ID, active *bool) (rec *store.Recurrence, wasActive bool, err error) {
	rec, err = find(&tx.Reader, by, ref)
	if err != nil {
		return nil, false, err
	}
	if rec.CreatedBy != by.Number && !by.Role.AtLeast(protocol.Admin) {
		return nil, false, protocol.Forbidden.Errorf("only its creator or an admin may change this recurrence")
	}
	wasActive = rec.Active
	return rec, wasActive, resource.Change(tx, by, kind, &rec.Resource, active)
}

func view(r *store.Reader, rec *store.Recurrence) (protocol.Recurrence, error) {
	c, err := newCalendar(rec.Schedule, rec.Start)
	if err != nil {
		return protocol.Recurrence{}, err
	}
	wouldSkip, err := skipReason(r, rec)
	if err != nil {
		return protocol.Recurrence{}, err
	}
	d := r.Directory
	task := surviving(d, rec.Task)
	return protocol.Recurrence{
		Later:    c.following(rec.NextDueAt, 3),
		Resource: d.WireResource(rec.Resource), RecurringTask: task, Schedule: rec.Schedule, Summary: c.String(),
		ProjectName: protocol.Text(resource.ProjectName(d, task.ProjectID)), AssigneeName: protocol.Text(resource.AgentName(d, task.AssignedTo)),
		SkipIfOpen: rec.SkipIfOpen, NextDueAt: rec.NextDueAt, LastSpawnedAt: rec.LastSpawnedAt,
		CreatedByAgent: d.AgentID(rec.CreatedBy), SourceIngress: rec.SourceIngress, WouldSkip: protocol.Text(wouldSkip),
	}, nil
}

func surviving(d *store.Directory, task protocol.RecurringTask) protocol.RecurringTask {
	task.ProjectID, task.AssignedTo = resource.Surviving(d, task.ProjectID, task.AssignedTo)
	return task
}

func list(r *store.Reader, by *store.Actor, page protocol.Paging) ([]protocol.Recurrence, error) {
	of := by.Number
	if by.Role.AtLeast(protocol.Coordinator) {
		of = store.Nobody
	}
	all, err := r.Recurrences(of, page)
	views := make([]protocol.Recurrence, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		views[i], err = view(r, &all[i])
	}
	return views, err
}

func get(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.Recurrence, error) {
	rec, err := find(r, by, in.ID)
	if err != nil {
		return protocol.Recurrence{}, err
	}
	return view(r, rec)
}

func create(tx *store.Tx, by *store.Actor, in protocol.NewRecurrence) (out protocol.Recurrence, err error) {
	count, err := tx.CountRecurrences(by.Number)
	if err != nil {
		return out, err
	}
	rec := &store.Recurrence{
		Task: in.RecurringTask, Schedule: withDefaults(in.Schedule), SkipIfOpen: *cmp.Or(in.SkipIfOpen, new(true)),
		Start: cmp.Or(in.NextDueAt, tx.Now), NextDueAt: in.NextDueAt,
	}
	rec.Resource, err = resource.New(tx, by, kind, count, in.Active)
	if err != nil {
		return out, err
	}
	if err := taint(tx, by, rec, in.Under); err != nil {
		return out, err
	}
	return save(tx, by, rec, protocol.RecurrenceCreated, "")
}

func withDefaults(s protocol.Schedule) protocol.Schedule {
	s.Interval = cmp.Or(s.Interval, new(1))
	s.Timezone = cmp.Or(s.Timezone, "UTC")
	return s
}

func update(tx *store.Tx, by *store.Actor, in protocol.RecurrenceEdit) (out protocol.Recurrence, err error) {
	rec, wasActive, err := findToChange(tx, by, in.ID, in.Active)
	if err != nil {
		return out, err
	}
	task := surviving(tx.Directory, rec.Task)
	schedule := rec.Schedule
	rec.Task = protocol.RecurringTask{
		Content: in.Content.Or(task.Content), Description: in.Description.Or(task.Description), Priority: in.Priority.Or(task.Priority),
		Labels: in.Labels.Or(task.Labels), ProjectID: in.ProjectID.Or(task.ProjectID), AssignedTo: in.AssignedTo.Or(task.AssignedTo),
		Review: in.Review.Or(task.Review),
	}
	rec.Schedule = withDefaults(protocol.Schedule{
		Period: in.Period.Or(schedule.Period), Interval: in.Interval.Or(schedule.Interval), Timezone: in.Timezone.Or(schedule.Timezone),
		TimeOfDay: in.TimeOfDay.Or(schedule.TimeOfDay), Weekday: in.Weekday.Or(schedule.Weekday), Day: in.Day.Or(schedule.Day),
		Month: in.Month.Or(schedule.Month),
	})
	rec.SkipIfOpen = *cmp.Or(in.SkipIfOpen, &rec.SkipIfOpen)
	if task.Review && !rec.Task.Review && !by.IsPerson() {
		return out, protocol.Forbidden.Errorf("only a person may do without a review that was asked for; ask one")
	}
	edited := protocol.NewRecurrence{RecurringTask: rec.Task, Schedule: rec.Schedule, NextDueAt: in.NextDueAt}
	if err := edited.Validate(); err != nil {
		return out, err
	}
	if rec.Task.Content != task.Content || rec.Task.Description != task.Description || !slices.Equal(rec.Task.Labels, task.Labels) {
		if err := taint(tx, by, rec, in.Under); err != nil {
			return out, err
		}
	}
	switch {
	case in.NextDueAt != 0 && in.NextDueAt != rec.NextDueAt:
		rec.Start = in.NextDueAt
		rec.NextDueAt = in.NextDueAt
	case !reflect.DeepEqual(rec.Schedule, schedule), rec.Active && !wasActive && rec.NextDueAt < tx.Now:
		rec.NextDueAt = 0
	}
	return save(tx, by, rec, protocol.RecurrenceUpdated, resource.Switched(wasActive, rec.Active))
}

func taint(tx *store.Tx, by *store.Actor, rec *store.Recurrence, fence *protocol.Fence) error {
	under, err := work.WorkedUnder(&tx.Reader, by, fence)
	if err != nil {
		return err
	}
	source, err := work.Taint(tx, by, under)
	rec.SourceIngress = cmp.Or(rec.SourceIngress, source)
	return err
}

// save works out when a recurrence is next due, unless that is known.
func save(tx *store.Tx, by *store.Actor, rec *store.Recurrence, event protocol.EventType, note string) (out protocol.Recurrence, err error) {
	task := &rec.Task
	if rec.SourceIngress == "" && slices.ContainsFunc(task.Labels, protocol.IsIngressLabel) {
		return out, protocol.Invalid.Errorf("only the daemon sets the label %q, on what came from outside; leave it out", protocol.IngressLabel)
	}
	c, err := newCalendar(rec.Schedule, rec.Start)
	if err != nil {
		return out, err
	}
	rec.AssignedTo, err = work.AgentNumber(tx.Directory, task.AssignedTo)
	if err != nil {
		return out, err
	}
	if err := resource.PinProject(tx.Directory, &task.ProjectID); err != nil {
		return out, err
	}
	if by.IsPerson() {
		if err := tx.ProtectProject(task.ProjectID); err != nil {
			return out, err
		}
	}
	task.AssignedTo = tx.AgentID(rec.AssignedTo)
	task.Priority = cmp.Or(task.Priority, new(protocol.DefaultPriority))
	if rec.NextDueAt == 0 {
		rec.NextDueAt = c.after(tx.Now)
	}
	resource.Announce(tx, by.Number, event, rec.Resource, note)
	if err := tx.SaveRecurrence(rec); err != nil {
		return out, err
	}
	return view(&tx.Reader, rec)
}

func remove(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	rec, _, err := findToChange(tx, by, in.ID, nil)
	if err != nil {
		return protocol.OK{}, err
	}
	resource.Announce(tx, by.Number, protocol.RecurrenceDeleted, rec.Resource, "")
	return protocol.Done, tx.DeleteRecurrence(rec.ID)
}

func tasks(r *store.Reader, by *store.Actor, in protocol.LogPage) ([]protocol.TaskSummary, error) {
	rec, err := find(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	made, err := r.RecurrenceTasks(rec.ID, in.Paging)
	readable := slices.DeleteFunc(made, func(t *store.Task) bool { return !work.CanRead(by, t) })
	return work.Each(readable, func(t *store.Task) protocol.TaskSummary {
		return protocol.TaskSummary{ID: r.TaskID(t.Number), Number: t.Number, Content: protocol.Text(t.Content), Status: t.Status, Untrusted: t.Untrusted()}
	}), err
}
