package store

import "delta/protocol"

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
	return "tasks.number = reservations.task AND tasks.generation = reservations.generation AND " + atStage(Leased)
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

// AddReservations reserves patterns that a leased task does not have yet, and clears away those of ended leases.
func (tx *Tx) AddReservations(t *Task, patterns []string) error {
	if err := tx.exec("DELETE FROM reservations WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE " + underItsLease() + ")"); err != nil {
		return err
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
