package work

import (
	"context"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

// awaitLeaseEnd tells a holder the moment its lease ends, and who ended it.
func awaitLeaseEnd(ctx context.Context, call *api.Call, in protocol.AwaitLease) (protocol.LeaseStatus, error) {
	return api.AwaitTask(ctx, call, in.ID, in.Wait, func(r *store.Reader) (protocol.LeaseStatus, bool, error) {
		found, err := leaseStatus(r, call.By, in.Fence)
		return found, !found.Live, err
	})
}

func leaseStatus(r *store.Reader, by *store.Actor, fence protocol.Fence) (protocol.LeaseStatus, error) {
	number := r.TaskNumber(fence.ID)
	t, err := r.Task(number)
	if err != nil {
		return protocol.LeaseStatus{}, err
	}
	var claim *store.Event
	if t != nil {
		if t.HeldBy(by.Number) && CheckGeneration(r, by, t, fence.Generation) == nil {
			return protocol.LeaseStatus{Live: true}, nil
		}
		claim, err = claimEvent(r, by, number, *fence.Generation)
		if err != nil {
			return protocol.LeaseStatus{}, err
		}
	}
	if claim == nil {
		return protocol.LeaseStatus{}, protocol.NotFound.Errorf("you have had no claim %d on task %.40q", *fence.Generation, fence.ID)
	}
	end, err := endEvent(r, claim)
	if err != nil || end == nil {
		return protocol.LeaseStatus{}, err
	}
	return protocol.LeaseStatus{Ending: end.Type, EndedBy: r.Actor(end.Actor).Name, ByHolder: end.Actor == by.Number}, nil
}

func claimEvent(r *store.Reader, by *store.Actor, task, generation int64) (*store.Event, error) {
	claims, err := r.Events(store.EventQuery{Task: task, Type: protocol.TaskClaimed, Actor: by.Number, Latest: true, Limit: protocol.DefaultPage})
	for _, claim := range slices.Backward(claims) {
		var change protocol.TaskChange
		if claim.Decode(&change) == nil && change.Generation == generation {
			return claim, nil
		}
	}
	return nil, err
}

// endEvent returns the event that ended a claim.
func endEvent(r *store.Reader, claim *store.Event) (*store.Event, error) {
	for after := claim.Seq; ; {
		events, err := r.Events(store.EventQuery{Task: claim.Task, After: after, Limit: protocol.MaxPage})
		if err != nil || len(events) == 0 {
			return nil, err
		}
		if i := slices.IndexFunc(events, EndsLease); i >= 0 {
			return events[i], nil
		}
		after = events[len(events)-1].Seq
	}
}

// EndsLease reports whether an event ends any lease that its task had.
func EndsLease(e *store.Event) bool {
	switch e.Type {
	case protocol.TaskReleased, protocol.TaskLeaseExpired, protocol.TaskCompleted, protocol.TaskHandedIn, protocol.TaskDeleted:
		return true
	case protocol.TaskBlocked:
		var change protocol.TaskChange
		return e.Decode(&change) == nil && change.Status == protocol.Delegated
	default:
		return false
	}
}
