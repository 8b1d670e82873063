package tui

import (
	"context"
	"slices"
	"time"

	"delta/protocol"
)

// urgency says how soon a query should be fetched again.
type urgency int

const (
	never urgency = iota
	eventually
	shortly
	promptly
	soon
	atOnce
)

// rest is the least time between the starts of two fetches. It grows with their cost, so that a busy daemon is not
// made busier.
func (u urgency) rest(took time.Duration) time.Duration {
	switch took = min(took, 500*time.Millisecond); u {
	case eventually:
		return max(time.Second, 50*took)
	case shortly:
		return max(200*time.Millisecond, 10*took)
	case promptly:
		return max(30*time.Millisecond, 2*took)
	case soon:
		return max(15*time.Millisecond, 3*took/2)
	}
	return 0
}

// concern says how much an event matters to a query.
type concern func(*protocol.Event) urgency

// about is a concern with the events of some subjects.
func about(subjects ...string) concern { return paced(soon, subjects...) }

func paced(u urgency, subjects ...string) concern {
	return func(e *protocol.Event) urgency { return u.when(slices.Contains(subjects, e.Type.Subject())) }
}

func (u urgency) when(concerned bool) urgency {
	if concerned {
		return u
	}
	return never
}

// fetcher runs off the loop.
type fetcher[T any] func(context.Context) (T, error)

// read fetches with one operation.
func read[In, Out any](daemon protocol.Invoker, op protocol.Op[In, Out], in In) fetcher[Out] {
	return func(ctx context.Context) (Out, error) { return op.Call(ctx, daemon, in) }
}

// queries tracks what is on screen. After each message, a pass lets every visible part say what it wants. Only those
// queries hear of events; any other is stale when it is next wanted.
type queries struct {
	pass     int
	watching []*freshness
}

func (q *queries) beginPass() { q.pass, q.watching = q.pass+1, q.watching[:0] }

// refreshAll skips a pass, so that every query fetches again and drops any reply that is on its way.
func (q *queries) refreshAll() { q.pass++ }

func (q *queries) notice(e *protocol.Event) {
	for _, f := range q.watching {
		if f.need < soon {
			f.need = max(f.need, f.concern(e))
		}
	}
}

type freshness struct {
	need    urgency
	concern concern
	pass    int
}

// query is a value from the daemon. It has at most one fetch under way, however many events come.
type query[T any] struct {
	freshness
	value   T
	loaded  bool
	err     error // of the last fetch; value stays as it was
	replies int   // counts those that were taken

	key     string
	epoch   int // a reply from an earlier one is dropped
	busy    bool
	started time.Time
	took    time.Duration
}

// want keeps the value fresh for this pass. A new key forgets the old value.
func (q *query[T]) want(sh *shell, key string, concern concern, fetch fetcher[T]) {
	if key != q.key {
		q.key, q.value, q.loaded, q.err, q.pass = key, *new(T), false, nil, 0
	}
	if q.pass == 0 || q.pass < sh.pass-1 {
		q.epoch, q.need = q.epoch+1, atOnce
	}
	q.pass, q.concern = sh.pass, concern
	sh.watching = append(sh.watching, &q.freshness)
	if q.need == never || q.busy || sh.link != live {
		return
	}
	if due := q.started.Add(q.need.rest(q.took)); time.Now().Before(due) {
		sh.wake(due)
		return
	}
	epoch, started := q.epoch, time.Now()
	q.need, q.busy, q.started = never, true, started
	sh.async(func(ctx context.Context) step {
		value, err := fetch(ctx)
		took := time.Since(started)
		return func() {
			if q.busy, q.took = false, took; epoch != q.epoch {
				return
			}
			if q.err = err; err == nil {
				q.value, q.loaded = value, true
				q.replies++
			}
		}
	})
}

// pages reads a list until it has as many items as are wanted, or ends.
func pages[T any](wanted int, page func(context.Context, protocol.Paging) ([]T, error)) fetcher[[]T] {
	return func(ctx context.Context) (items []T, err error) {
		for len(items) < wanted {
			paging := protocol.Paging{Offset: len(items), Limit: min(wanted-len(items), protocol.MaxPage)}
			more, err := page(ctx, paging)
			if items = append(items, more...); err != nil || len(more) < paging.Limit {
				return items, err
			}
		}
		return items, nil
	}
}
