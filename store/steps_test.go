package store_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "delta/daemon/daemontest"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

func TestOtherWritesGetThroughALongJob(t *testing.T) {
	t.Parallel()
	offline(t, Start(t), func(db *store.DB) {
		begun := make(chan struct{})
		tell := sync.OnceFunc(func() { close(begun) })
		var job errgroup.Group
		// The job goes on until it sees the other write.
		job.Go(func() error {
			_, err := store.WriteInSteps(t.Context(), db, 0, func(tx *store.Tx, units int) (int, bool, error) {
				tell()
				seen, err := tx.Setting("bystander")
				return units + 1, seen != "", err
			})
			return err
		})
		<-begun
		Must(t, db.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveSetting("bystander", "was here") }))
		Must(t, job.Wait())
	})
}

func TestAFailedStepLeavesTheStateOfThoseBefore(t *testing.T) {
	t.Parallel()
	offline(t, Start(t), func(db *store.DB) {
		reached, err := store.WriteInSteps(t.Context(), db, 0, func(tx *store.Tx, units int) (int, bool, error) {
			if units == 300 {
				return 0, false, protocol.Invalid.Errorf("no further")
			}
			return units + 1, false, tx.SaveSetting("units", fmt.Sprint(units+1))
		})
		Equal(t, "the error", protocol.CodeOf(err), protocol.Invalid)
		stored, err := store.Reading(t.Context(), db, func(r *store.Reader) (string, error) { return r.Setting("units") })
		Must(t, err)
		Equal(t, "the units that were kept", stored, fmt.Sprint(reached))
	})
}

func TestAWriteThatWaitsForTheWriterStillFindsItsLease(t *testing.T) {
	t.Parallel()
	d := Start(t)
	held := d.Worker("agent").Claim(d.Operator.NewTask("work"))
	offline(t, d, func(db *store.DB) {
		work.Expiry(db)
		Must(t, db.Write(t.Context(), func(*store.Tx) error { return nil })) // which gives the grace that a start owes
		arrivals := &announcingClock{Clock: db.Clock, read: make(chan struct{}, 100)}
		db.Clock = arrivals
		var writes errgroup.Group
		send := func(change func(*store.Tx) error) {
			for len(arrivals.read) > 0 {
				<-arrivals.read
			}
			writes.Go(func() error { return db.Write(t.Context(), change) })
			<-arrivals.read
		}
		look := func(status *protocol.Status) func(*store.Tx) error {
			return func(tx *store.Tx) error {
				found, err := tx.Task(held.Number)
				if err != nil {
					return err
				}
				*status = found.Status
				return nil
			}
		}
		inside, release := make(chan struct{}), make(chan struct{})
		send(func(*store.Tx) error {
			close(inside)
			<-release
			return nil
		})
		<-inside
		var inTime, late protocol.Status
		send(look(&inTime))
		d.Clock.Advance(10 * time.Minute)
		close(release)
		Must(t, writes.Wait())
		Must(t, db.Write(t.Context(), look(&late)))
		Equal(t, "what the two writes met", []protocol.Status{inTime, late}, []protocol.Status{protocol.Claimed, protocol.Open})
	})
}

// announcingClock tells a test that a write has noted its time of arrival.
type announcingClock struct {
	clock.Clock
	read chan struct{}
}

func (c *announcingClock) Now() protocol.Time {
	now := c.Clock.Now()
	c.read <- struct{}{}
	return now
}
