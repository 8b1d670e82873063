package work

import (
	"context"
	"slices"
	"sync"

	"delta/protocol"
	"delta/store"
)

// Waiters are the claims that are waiting for a task. A task that becomes ready wakes one of them, the longest
// waiting that it fits, and not all. Waking is only a hint: the claim itself decides, in its transaction.
type Waiters struct {
	db     *store.DB
	posted chan struct{}

	mu      sync.Mutex
	queue   []*waiter
	changed []int64 // tasks that may be ready and have not been offered yet
}

type waiter struct {
	woken chan struct{}
	// Guarded by Waiters.mu.
	demand  store.Demand
	queued  bool
	offered int64 // the task that woke it
}

func newWaiters(db *store.DB) *Waiters {
	ws := &Waiters{db: db, posted: make(chan struct{}, 1)}
	db.Observe(ws.see)
	return ws
}

func newWaiter() *waiter { return &waiter{woken: make(chan struct{}, 1)} }

func (w *waiter) wait(ctx context.Context) bool {
	select {
	case <-w.woken:
		return true
	case <-ctx.Done():
		return false
	}
}

func nudge(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (ws *Waiters) join(w *waiter, demand store.Demand) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if !w.queued {
		w.demand = demand
		w.queued = true
		ws.queue = append(ws.queue, w)
		ws.post(w.offered)
		w.offered = 0
	}
}

// tried notes what a waiter's claim took. A task that it was offered and did not take is passed on when it leaves.
func (ws *Waiters) tried(w *waiter, taken *protocol.Task) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if taken != nil && taken.Number == w.offered {
		w.offered = 0
	}
}

func (ws *Waiters) leave(w *waiter) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.queued {
		ws.queue = slices.DeleteFunc(ws.queue, func(other *waiter) bool { return other == w })
	}
	ws.post(w.offered)
}

func (ws *Waiters) post(task int64) {
	if task != 0 && len(ws.queue) > 0 {
		ws.changed = append(ws.changed, task)
		nudge(ws.posted)
	}
}

func (ws *Waiters) see(e *store.Event) {
	if e.Type == protocol.TaskClaimed || e.Type == protocol.TaskCompleted {
		return
	}
	if freesAnyTask(e.Type) {
		ws.wakeAll()
		return
	}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.post(e.Task)
}

func freesAnyTask(kind protocol.EventType) bool {
	switch kind {
	case protocol.ClaimsResumed, protocol.RunnerResumed, protocol.BudgetSet, protocol.BudgetLifted:
		return true
	default:
		return kind.Subject() == "database"
	}
}

func (ws *Waiters) wakeAll() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.queue {
		w.queued = false
		nudge(w.woken)
	}
	ws.queue = nil
}

// Run offers tasks to waiters until ctx ends.
func (ws *Waiters) Run(ctx context.Context) {
	for {
		select {
		case <-ws.posted:
		case <-ctx.Done():
			return
		}
		ws.mu.Lock()
		changed := ws.changed
		ws.changed = nil
		ws.mu.Unlock()
		slices.Sort(changed)
		tasks, err := store.Reading(ctx, ws.db, func(r *store.Reader) ([]*store.Task, error) {
			paused, err := r.Paused()
			if err != nil || paused {
				return nil, err
			}
			return r.TasksByNumber(slices.Compact(changed))
		})
		if err != nil {
			ws.wakeAll() // each claim then meets the error, or finds its task
		}
		ws.offer(tasks)
	}
}

func (ws *Waiters) offer(tasks []*store.Task) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, t := range tasks {
		if i := slices.IndexFunc(ws.queue, func(w *waiter) bool { return w.demand.Fits(t) }); i >= 0 {
			w := ws.queue[i]
			w.queued = false
			w.offered = t.Number
			ws.queue = slices.Delete(ws.queue, i, i+1)
			nudge(w.woken)
		}
	}
}
