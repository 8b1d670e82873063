package stream

import (
	"context"
	"slices"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// visible returns the events that the caller may see. For a worker that depends on the tasks as they are now.
func (l eventLog) visible(ctx context.Context, by *store.Actor, events []*store.Event) ([]*store.Event, error) {
	if by.IsPerson() {
		return events, nil
	}
	readable, err := l.readableTasks(ctx, by, events)
	return slices.DeleteFunc(slices.Clone(events), func(e *store.Event) bool {
		switch e.Type.Audience() {
		case protocol.Everyone:
			return false
		case protocol.TaskReaders:
			return !by.Role.AtLeast(protocol.Coordinator) && !readable[e.Task] && e.Actor != by.Number && !endsLeaseOf(e, by)
		case protocol.Admins:
			return !by.Role.AtLeast(protocol.Admin)
		case protocol.ItsActor:
			return e.Actor != by.Number
		default:
			return true
		}
	}), err
}

func (l eventLog) readableTasks(ctx context.Context, by *store.Actor, events []*store.Event) (map[int64]bool, error) {
	if by.Role.AtLeast(protocol.Coordinator) {
		return nil, nil
	}
	numbers := make([]int64, len(events))
	for i, e := range events {
		numbers[i] = e.Task
	}
	slices.Sort(numbers)
	tasks, err := store.Reading(ctx, l.db, func(r *store.Reader) ([]*store.Task, error) { return r.TasksByNumber(slices.Compact(numbers)) })
	readable := map[int64]bool{}
	for _, t := range tasks {
		readable[t.Number] = work.CanRead(by, t)
	}
	return readable, err
}

// endsLeaseOf lets a holder learn that it lost a task, even though another has claimed it since.
func endsLeaseOf(e *store.Event, by *store.Actor) bool {
	if e.Type != protocol.TaskLeaseExpired && e.Type != protocol.TaskReleased {
		return false
	}
	var change protocol.TaskChange
	return e.Decode(&change) == nil && change.Ref == by.ID
}
