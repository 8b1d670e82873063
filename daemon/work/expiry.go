package work

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"delta/daemon/duty"
	"delta/protocol"
	"delta/store"
	"delta/task"
)

// No lease is shorter than this, so one that is made after a look cannot end before the next.
const lookEvery = protocol.MinLeaseSeconds * time.Second

// expiry ends leases before each write, so none meets a lease that had run out when it arrived. Its loop only makes
// sure that there is a transaction when one is due.
type expiry struct {
	db *store.DB
	// dueBy is when the loop means to run next, or zero while there is no lease.
	dueBy atomic.Int64

	// Only the writer touches these.
	nextLook  protocol.Time
	graceOwed bool
}

// Expiry makes leases run out. Call it before the first write, and run the loop on the daemon that leads.
func Expiry(db *store.DB) duty.Loop {
	e := &expiry{db: db, graceOwed: true}
	db.BeforeWrites(e.sweep)
	return duty.Loop{
		Name:    "lease expiry",
		WakesOn: e.wakesOn,
		Step:    e.step,
	}
}

func (e *expiry) step(ctx context.Context) (protocol.Time, error) {
	return store.Writing(ctx, e.db, func(tx *store.Tx) (protocol.Time, error) {
		next, err := tx.NextExpiry()
		if err != nil {
			return 0, err
		}
		next = min(next, tx.Now.Add(lookEvery))
		e.dueBy.Store(int64(next))
		return next, nil
	})
}

// sweep goes by the time at which a request arrived, so a heartbeat that waited for the writer still finds its lease.
func (e *expiry) sweep(tx *store.Tx, arrived protocol.Time) (protocol.Time, error) {
	if e.db.Clock.Skipped(protocol.Time(e.dueBy.Load())) {
		e.graceOwed = true
		e.dueBy.Store(0)
	}
	if !e.graceOwed && arrived < e.nextLook {
		return e.nextLook, nil
	}
	settle, endingBy := expire, arrived
	if e.graceOwed {
		settle, endingBy = grace, math.MaxInt64
	}
	leases, err := tx.Leases(endingBy)
	if err != nil {
		return 0, err
	}
	for _, t := range leases {
		if err := settle(tx, t); err != nil {
			return 0, err
		}
	}
	next, err := tx.NextExpiry()
	if err != nil {
		return 0, err
	}
	latest := tx.Now.Add(lookEvery)
	if next == 0 || next > latest {
		next = latest
	}
	tx.OnCommit(func() {
		e.nextLook = next
		e.graceOwed = false
	})
	return next, nil
}

func expire(tx *store.Tx, t *store.Task) error {
	return requeue(tx, tx.Actor(store.Daemon), t, task.Ending{Expired: true, Failed: true})
}

// grace gives a holder one whole lease from now. Through a restart or a sleep it had no way to renew.
func grace(tx *store.Tx, t *store.Task) error {
	t.Renew(tx.Now, t.LeaseSeconds)
	t.ActiveAt = tx.Now
	return Record(tx, tx.Actor(store.Daemon), t, protocol.TaskLeaseGraced, &protocol.TaskChange{Generation: t.Generation})
}

// wakesOn also takes a grace, because the clock that the loop's alarm was set by has jumped.
func (e *expiry) wakesOn(event *store.Event) bool {
	return event.Type == protocol.TaskClaimed && e.dueBy.Load() == 0 || event.Type == protocol.TaskLeaseGraced
}
