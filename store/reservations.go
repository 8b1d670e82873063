package store

import (
	"slices"

	"delta/protocol"
	"delta/task"
)

// Reservation is a path pattern under a live lease, with what it takes from its task.
type Reservation struct {
	Task       int64
	Pattern    string
	Generation int64
	CreatedAt  protocol.Time
	Project    protocol.ID
	Holder     ActorNumber
	Untrusted  bool
}

func (v *Reservation) fields() []any {
	return []any{&v.Task, &v.Pattern, &v.Generation, &v.CreatedAt, &v.Project, &v.Holder, &v.Untrusted}
}

// WireReservation returns the wire form.
func (d *Directory) WireReservation(v Reservation) protocol.Reservation {
	return protocol.Reservation{
		Pattern: v.Pattern, TaskID: d.TaskID(v.Task), TaskNumber: v.Task, Generation: v.Generation, ProjectID: v.Project,
		Holder: d.Actor(v.Holder).Ref(), Untrusted: v.Untrusted, CreatedAt: v.CreatedAt,
	}
}

func underItsLease() string {
	return "tasks.number = reservations.task AND tasks.generation = reservations.generation AND " + atStage(task.Leased)
}

func (r *Reader) reservationsWhere(clause string, args ...any) ([]Reservation, error) {
	return all(r, (*Reservation).fields,
		"SELECT task, pattern, reservations.generation, reservations.created_at, project, holder, source_ingress <> '' "+
			"FROM reservations JOIN tasks ON "+underItsLease()+clause+" ORDER BY task, pattern", args...)
}

// Reservations returns every live reservation, by task and pattern.
func (r *Reader) Reservations() ([]Reservation, error) { return r.reservationsWhere("") }

// ProjectReservations returns the live reservations in a project, which may be none, by task and pattern.
func (r *Reader) ProjectReservations(project protocol.ID) ([]Reservation, error) {
	return r.reservationsWhere(" WHERE project = ?", project)
}

// TaskReservations returns the live reservations of some tasks, by task and pattern.
func (r *Reader) TaskReservations(tasks []int64) ([]Reservation, error) {
	return r.reservationsWhere(" WHERE "+r.dialect.among("task"), asJSON(&tasks))
}

// Lease names one claim on a task.
type Lease struct{ Task, Generation int64 }

// EndedReservingLeases returns a few leases that have ended, and whose reservations are still stored.
func (r *Reader) EndedReservingLeases() ([]Lease, error) {
	return all(r, func(l *Lease) []any { return []any{&l.Task, &l.Generation} },
		"SELECT DISTINCT task, generation FROM reservations WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE "+underItsLease()+") LIMIT 16")
}

// AddReservations reserves patterns that a leased task does not have yet. It clears away those of the task's earlier
// leases, and of the ended ones.
func (tx *Tx) AddReservations(t *Task, patterns []string, ended []Lease) error {
	for _, lease := range append(slices.Clip(ended), Lease{t.Number, t.Generation - 1}) {
		if err := tx.exec("DELETE FROM reservations WHERE task = ? AND generation <= ?", lease.Task, lease.Generation); err != nil {
			return err
		}
	}
	var args []any
	for _, pattern := range patterns {
		args = append(args, t.Number, pattern, t.Generation, int64(tx.Now))
	}
	return tx.insertRows("INSERT INTO reservations (task, pattern, generation, created_at)", "", 4, args)
}

// DeleteReservation removes one of a task's patterns.
func (tx *Tx) DeleteReservation(task int64, pattern string) error {
	return tx.exec("DELETE FROM reservations WHERE task = ? AND pattern = ?", task, pattern)
}
