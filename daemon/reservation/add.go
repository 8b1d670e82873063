package reservation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Comparing two patterns costs up to the product of their lengths. A write spends at most this much on it.
const comparisonBudget = 1 << 20

var errBehind = protocol.Conflict.Errorf("more has been reserved meanwhile; try again")

// request compares the wanted patterns with a snapshot's reservations, which can take long and holds nobody up. Its write
// then has only those to compare that were made since, and if they are too many, it leaves them to another snapshot.
type request struct {
	fence  protocol.Fence
	wanted []string
	parsed []pattern
	clear  map[string]bool // others' patterns that overlap none of those wanted

	// What the last snapshot showed.
	surveyed bool // the caller held the task
	seq      int64
	project  protocol.ID
	live     []store.Reservation
	ended    []store.Lease
	conflict error
}

func newRequest(in protocol.ReservedPaths) *request {
	wanted := cleaned(in.Patterns)
	return &request{fence: in.Fence, wanted: wanted, parsed: work.Each(wanted, parse), clear: map[string]bool{}}
}

func add(ctx context.Context, call *api.Call, in protocol.ReservedPaths) ([]protocol.Reservation, error) {
	q := newRequest(in)
	for {
		if err := q.survey(ctx, call); err != nil {
			return nil, err
		}
		out, err := api.Commit(ctx, call, q.reserve)
		if !errors.Is(err, errBehind) {
			return out, err
		}
	}
}

func (q *request) survey(ctx context.Context, call *api.Call) error {
	q.surveyed = false
	q.live = nil
	q.conflict = nil
	err := call.DB().Read(ctx, func(r *store.Reader) error { return q.read(r, call.By) })
	if err != nil {
		return err
	}
	for _, v := range q.live {
		if err := ctx.Err(); err != nil {
			return err
		}
		q.conflict = q.compare(call.DB().Directory(), v)
		if q.conflict != nil {
			break
		}
	}
	return nil
}

func (q *request) read(r *store.Reader, by *store.Actor) error {
	t, err := work.Held(r, by, q.fence)
	if code := protocol.CodeOf(err); code == protocol.NotFound || code == protocol.LeaseLost {
		return nil // the write refuses, unless it is a repeat
	}
	if err != nil {
		return err
	}
	q.seq, err = r.LastSeq()
	if err != nil {
		return err
	}
	q.ended, err = r.EndedReservingLeases()
	if err != nil {
		return err
	}
	live, err := r.ProjectReservations(t.Project)
	q.live = slices.DeleteFunc(live, func(v store.Reservation) bool { return v.Task == t.Number })
	q.project = t.Project
	q.surveyed = true
	return err
}

// compare refuses the request if it overlaps another's reservation.
func (q *request) compare(d *store.Directory, v store.Reservation) error {
	if q.clear[v.Pattern] {
		return nil
	}
	i := slices.IndexFunc(q.parsed, parse(v.Pattern).overlaps)
	if i < 0 {
		q.clear[v.Pattern] = true
		return nil
	}
	theirs := fmt.Sprintf("%q", v.Pattern)
	if v.Untrusted {
		theirs = "a path" // an error reaches a model with no fence around it
	}
	return protocol.Conflict.Errorf("%q overlaps %s, which %s has reserved for task %d; nothing was reserved: work on other files, or try again later",
		q.wanted[i], theirs, d.Actor(v.Holder).Name, v.Task)
}

func (q *request) reserve(tx *store.Tx, by *store.Actor) ([]protocol.Reservation, error) {
	t, err := work.Held(&tx.Reader, by, q.fence)
	if err != nil {
		return nil, err
	}
	own, err := patternsOf(&tx.Reader, t)
	if err != nil {
		return nil, err
	}
	fresh := slices.DeleteFunc(slices.Clone(q.wanted), func(p string) bool { return slices.Contains(own, p) })
	if len(fresh) == 0 {
		return record(tx, by, t, protocol.ReservationAdded, nil)
	}
	if err := protocol.CheckCount("the task's list of reservations", len(own)+len(fresh), protocol.MaxReservations); err != nil {
		return nil, err
	}
	if err := q.checkFree(tx, t); err != nil {
		return nil, err
	}
	if err := tx.AddReservations(t, fresh, q.ended); err != nil {
		return nil, err
	}
	return record(tx, by, t, protocol.ReservationAdded, fresh)
}

func (q *request) checkFree(tx *store.Tx, t *store.Task) error {
	const mostTasks = 64
	if !q.surveyed || q.project != t.Project {
		return errBehind
	}
	if q.conflict != nil {
		return q.conflict
	}
	tasks, err := tx.TasksWithEvent(protocol.ReservationAdded, q.seq)
	if err != nil {
		return err
	}
	if len(tasks) > mostTasks {
		return errBehind
	}
	recent, err := tx.TaskReservations(tasks)
	if err != nil {
		return err
	}
	wantedLength := len(strings.Join(q.wanted, ""))
	budget := comparisonBudget
	for _, v := range recent {
		if v.Task == t.Number || v.Project != t.Project || q.clear[v.Pattern] {
			continue
		}
		budget -= wantedLength * len(v.Pattern)
		if budget < 0 {
			return errBehind
		}
		if err := q.compare(tx.Directory, v); err != nil {
			return err
		}
	}
	return nil
}
