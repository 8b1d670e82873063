// Package reservation lets holders tell each other which files they are changing.
package reservation

import (
	"cmp"
	"fmt"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves reservations.
func Bind(s *api.Server) {
	api.Write(s, protocol.ReservationsAdd, add)
	api.Write(s, protocol.ReservationsRemove, remove)
	api.Read(s, protocol.ReservationsList, list)
}

func add(tx *store.Tx, by *store.Actor, in protocol.ReservedPaths) ([]protocol.Reservation, error) {
	t, err := work.Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return nil, err
	}
	live, err := tx.ProjectReservations(t.Project)
	if err != nil {
		return nil, err
	}
	own := patternsOf(t, live)
	fresh := slices.DeleteFunc(cleaned(in.Patterns), func(p string) bool { return slices.Contains(own, p) })
	err = cmp.Or(protocol.CheckCount("the task's list of reservations", len(own)+len(fresh), protocol.MaxReservations), checkFree(tx, t, fresh, live))
	if err == nil && len(fresh) > 0 {
		err = tx.AddReservations(t, fresh)
	}
	if err != nil {
		return nil, err
	}
	return record(tx, by, t, protocol.ReservationAdded, fresh)
}

func remove(tx *store.Tx, by *store.Actor, in protocol.ReservedPaths) ([]protocol.Reservation, error) {
	t, err := work.Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return nil, err
	}
	live, err := tx.ProjectReservations(t.Project)
	own := patternsOf(t, live)
	dropped := slices.DeleteFunc(cleaned(in.Patterns), func(p string) bool { return !slices.Contains(own, p) })
	for _, p := range dropped {
		err = cmp.Or(err, tx.DeleteReservation(t.Number, p))
	}
	if err != nil {
		return nil, err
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
	live, err := tx.ProjectReservations(t.Project)
	return work.Each(slices.DeleteFunc(live, func(v store.Reservation) bool { return v.Task != t.Number }), tx.WireReservation), err
}

func cleaned(patterns []string) []string {
	clean := work.Each(patterns, protocol.CleanPattern)
	slices.Sort(clean)
	return slices.Compact(clean)
}

func patternsOf(t *store.Task, live []store.Reservation) (patterns []string) {
	for _, v := range live {
		if v.Task == t.Number {
			patterns = append(patterns, v.Pattern)
		}
	}
	return patterns
}

func checkFree(tx *store.Tx, t *store.Task, wanted []string, live []store.Reservation) error {
	parsed := work.Each(wanted, parse)
	for _, v := range live {
		i := slices.IndexFunc(parsed, parse(v.Pattern).overlaps)
		if v.Task == t.Number || i < 0 {
			continue
		}
		theirs := fmt.Sprintf("%q", v.Pattern)
		if v.Untrusted {
			theirs = "a path" // an error reaches a model with no fence around it
		}
		return protocol.Conflict.Errorf("%q overlaps %s, which %s has reserved for task %d; nothing was reserved: work on other files, or try again later",
			wanted[i], theirs, tx.Actor(v.Holder).Name, v.Task)
	}
	return nil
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
	return work.Each(slices.DeleteFunc(live, func(v store.Reservation) bool {
		return task != 0 && v.Task != task || project != "" && v.Project != project ||
			!by.Role.AtLeast(protocol.Coordinator) && !slices.Contains(working, v.Project)
	}), r.WireReservation), err
}

func projectsWorkedIn(r *store.Reader, by *store.Actor) ([]protocol.ID, error) {
	held, err := r.Tasks(store.TaskQuery{Stages: []store.Stage{store.Leased}, WorkedBy: by.Number, Limit: protocol.MaxPage})
	return work.Each(held, func(t *store.Task) protocol.ID { return t.Project }), err
}
