package data

import (
	"context"
	"reflect"
	"time"

	"delta/protocol"
	"delta/tui/loop"
)

// Fetch reads a value. It runs off the loop, so it must touch no model.
type Fetch[T any] func(context.Context, protocol.Invoker) (T, error)

// Request says what a query holds.
type Request[T any] struct {
	// Key is all that Fetch depends on, and is compared deeply. With a new key, a query forgets its value and
	// fetches at once. It may be nil if Fetch depends on nothing.
	Key   any
	Fetch Fetch[T]
}

// Read is the request for one operation's reply.
func Read[In, Out any](op protocol.Op[In, Out], in In) Request[Out] {
	return Request[Out]{
		Key: readKey[In]{op.Name, in},
		Fetch: func(ctx context.Context, daemon protocol.Invoker) (Out, error) {
			return op.Call(ctx, daemon, in)
		},
	}
}

type readKey[In any] struct {
	op string
	in In
}

// watchState is the part of a query that the stream updates.
type watchState struct {
	urgency Urgency
	trigger Trigger
	pass    int // in which it was last watched; zero makes it fetch at once
}

// Query is a value from the daemon. It has at most one fetch under way, however many events come.
// The zero value is ready to use.
type Query[T any] struct {
	Value   T
	Loaded  bool
	Err     error // of the last fetch; Value stays as it was
	Replies int   // counts the values that have come

	watchState
	key        any
	generation int // a reply from an earlier one is dropped
	fetching   bool
	started    time.Time
	took       time.Duration
}

// Watch keeps the value fresh for this pass. Call it after every message for as long as the value is on screen.
func (q *Query[T]) Watch(s *Session, request Request[T], trigger Trigger) {
	if !reflect.DeepEqual(request.Key, q.key) {
		var zero T
		q.key = request.Key
		q.Value = zero
		q.Loaded = false
		q.Err = nil
		q.Refresh()
	}
	if q.pass == 0 || q.pass < s.pass-1 { // it may have missed an event
		q.generation++
		q.urgency = immediate
	}
	q.pass = s.pass
	q.trigger = trigger
	s.watching = append(s.watching, &q.watchState)

	if q.urgency == None || q.fetching || s.State() != Live {
		return
	}
	due := q.started.Add(q.urgency.interval(q.took))
	if time.Now().Before(due) {
		s.loop.WakeAt(due)
		return
	}
	q.fetch(s, request.Fetch)
}

// Refresh makes the next Watch fetch at once, and drop any reply that is on its way.
func (q *Query[T]) Refresh() { q.pass = 0 }

// MarkStale does what an event of that urgency would do, for a change that no event announces.
func (q *Query[T]) MarkStale(urgency Urgency) { q.urgency = max(q.urgency, urgency) }

func (q *Query[T]) fetch(s *Session, fetch Fetch[T]) {
	generation := q.generation
	started := time.Now()
	q.urgency = None
	q.fetching = true
	q.started = started
	s.loop.Go(func(ctx context.Context) loop.Callback {
		value, err := fetch(ctx, s)
		took := time.Since(started)
		return func() {
			q.fetching = false
			q.took = took
			if generation != q.generation {
				return
			}
			q.Err = err
			if err != nil {
				return
			}
			q.Value = value
			q.Loaded = true
			q.Replies++
		}
	})
}
