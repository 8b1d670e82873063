// Package reservation lets holders tell each other which files they are changing.
package reservation

import (
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// Bind serves reservations.
func Bind(s *api.Server) {
	api.Handle(s, protocol.ReservationsAdd, add)
	api.Write(s, protocol.ReservationsRemove, remove)
	api.Read(s, protocol.ReservationsList, list)
}

func remove(tx *store.Tx, by *store.Actor, in protocol.ReservedPaths) ([]protocol.Reservation, error) {
	t, err := work.Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return nil, err
	}
	own, err := patternsOf(&tx.Reader, t)
	if err != nil {
		return nil, err
	}
	dropped := slices.DeleteFunc(cleaned(in.Patterns), func(p string) bool { return !slices.Contains(own, p) })
	for _, p := range dropped {
		if err := tx.DeleteReservation(t.Number, p); err != nil {
			return nil, err
		}
	}
	return record(tx, by, t, protocol.ReservationRemoved, dropped)
}

// record notes a change, if there was one, and returns what the task now has.
func record(tx *store.Tx, by *store.Actor, t *store.Task, kind protocol.EventType, patterns []string) ([]protocol.Reservation, error) {
	if len(patterns) > 0 {
		if err := work.Record(tx, by, t, kind, protocol.ReservationChange{Patterns: patterns, Untrusted: t.Untrusted()}); err != nil {
			return nil, err
		}
	}
	own, err := tx.TaskReservations([]int64{t.Number})
	return work.Each(own, tx.WireReservation), err
}

func cleaned(patterns []string) []string {
	clean := work.Each(patterns, protocol.CleanPattern)
	slices.Sort(clean)
	return slices.Compact(clean)
}

func patternsOf(r *store.Reader, t *store.Task) ([]string, error) {
	own, err := r.TaskReservations([]int64{t.Number})
	return work.Each(own, func(v store.Reservation) string { return v.Pattern }), err
}

func list(r *store.Reader, by *store.Actor, in protocol.ReservationFilter) ([]protocol.Reservation, error) {
	project, err := work.ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return nil, err
	}
	var task int64
	if in.TaskID != "" {
		t, err := work.Find(r, by, in.TaskID)
		if err != nil {
			return nil, err
		}
		task = t.Number
	}
	working, err := projectsWorkedIn(r, by)
	if err != nil {
		return nil, err
	}
	live, err := r.Reservations()
	if in.Path != "" {
		path := parse(protocol.CleanPattern(in.Path))
		live = slices.DeleteFunc(live, func(v store.Reservation) bool { return !parse(v.Pattern).covers(path) })
	}
	return work.Each(slices.DeleteFunc(live, func(v store.Reservation) bool {
		return task != 0 && v.Task != task || project != "" && v.Project != project ||
			!by.Role.AtLeast(protocol.Coordinator) && !slices.Contains(working, v.Project)
	}), r.WireReservation), err
}

func projectsWorkedIn(r *store.Reader, by *store.Actor) ([]protocol.ID, error) {
	held, err := r.Tasks(store.TaskQuery{Stages: []task.Stage{task.Leased}, WorkedBy: by.Number, Limit: protocol.MaxPage})
	return work.Each(held, func(t *store.Task) protocol.ID { return t.Project }), err
}
