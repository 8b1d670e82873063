package store

import "delta/protocol"

// Recurrence is a recurrence as it is stored. Its task names the project and the assignee by id.
type Recurrence struct {
	Resource
	Task          protocol.RecurringTask
	AssignedTo    ActorNumber // repeats the task's, for queries
	Schedule      protocol.Schedule
	Start         protocol.Time // from which periods are counted, and which supplies what the schedule leaves out
	SkipIfOpen    bool
	NextDueAt     protocol.Time
	LastSpawnedAt protocol.Time
	SourceIngress protocol.ID
}

func (r *Recurrence) fields() []any {
	return r.Resource.fields(jsonObject{&r.Task}, &r.AssignedTo, jsonObject{&r.Schedule}, &r.Start, &r.SkipIfOpen, &r.NextDueAt, &r.LastSpawnedAt, &r.SourceIngress)
}

var recurrenceTable = resourceTable[Recurrence]{
	"recurrences", resourceColumns + ", task, assigned_to, schedule, start_at, skip_if_open, next_due_at, last_spawned_at, source_ingress", (*Recurrence).fields,
}

// Recurrences lists, oldest first, those that an agent made or is assigned, or all for [Nobody].
func (r *Reader) Recurrences(of ActorNumber, page protocol.Paging) ([]Recurrence, error) {
	var c conditions
	c.addIf(of != Nobody, "(created_by = ? OR assigned_to = ?)", of, of)
	return recurrenceTable.where(r, c.where()+" ORDER BY number LIMIT ? OFFSET ?", append(c.args, page.Size(), page.Offset)...)
}

// CountRecurrences counts those that an actor made.
func (r *Reader) CountRecurrences(by ActorNumber) (int, error) {
	return scalar[int](r, "SELECT count(*) FROM recurrences WHERE created_by = ?", by)
}

// FindRecurrences looks recurrences up by id or short id.
func (r *Reader) FindRecurrences(ref protocol.ID) ([]Recurrence, error) {
	return recurrenceTable.find(r, ref)
}

// DueRecurrences returns the active recurrences that have been due longest.
func (r *Reader) DueRecurrences(limit int) ([]Recurrence, error) {
	return recurrenceTable.where(r, " WHERE active AND next_due_at <= ? ORDER BY next_due_at, number LIMIT ?", r.Now, limit)
}

// NextRecurrence returns when the first active recurrence is due, or zero if there is none.
func (r *Reader) NextRecurrence() (protocol.Time, error) {
	return scalar[protocol.Time](r, "SELECT coalesce(min(next_due_at), 0) FROM recurrences WHERE active")
}

// SaveRecurrence stores a new or changed recurrence.
func (tx *Tx) SaveRecurrence(r *Recurrence) error { return recurrenceTable.save(tx, r, &r.Resource) }

// DeleteRecurrence removes a recurrence. Its tasks stay.
func (tx *Tx) DeleteRecurrence(id protocol.ID) error {
	if err := tx.exec("DELETE FROM recurrences WHERE id = ?", id); err != nil {
		return err
	}
	return tx.purge(id, purgeRecurrenceTasks)
}

var purgeRecurrenceTasks = declarePurge("recurrence_tasks", "recurrence", "task")

// AddRecurrenceTask notes that a recurrence has made a task.
func (tx *Tx) AddRecurrenceTask(id protocol.ID, task int64) error {
	return tx.exec("INSERT INTO recurrence_tasks (recurrence, task) VALUES (?, ?)", id, task)
}

const recurrenceTasks = "SELECT r.task FROM recurrence_tasks r JOIN tasks t ON t.number = r.task WHERE r.recurrence = ?"

// RecurrenceTasks lists the tasks that a recurrence has made, newest first, without those that were deleted.
func (r *Reader) RecurrenceTasks(id protocol.ID, page protocol.Paging) ([]*Task, error) {
	numbers, err := column[int64](r, recurrenceTasks+" AND NOT t.deleted ORDER BY r.task DESC LIMIT ? OFFSET ?", id, page.Size(), page.Offset)
	if err != nil {
		return nil, err
	}
	return r.TasksByNumber(numbers)
}

// UnfinishedRecurrenceTask returns the latest task of a recurrence that is not done, or zero.
func (r *Reader) UnfinishedRecurrenceTask(id protocol.ID) (int64, error) {
	return scalar[int64](r, recurrenceTasks+" AND NOT t.done ORDER BY r.task DESC LIMIT 1", id)
}
