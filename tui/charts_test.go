package tui_test

import (
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

func TestChartsReachBackPastABusySpell(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("Done early")))
	finish(worker, worker.Claim(d.Operator.NewTask("Only handed in", needsReview)))
	d.Advance(90 * time.Minute)
	d.Stop()
	Must(t, daemon.Offline(t.Context(), d.Config, func(db *store.DB) error {
		return db.Write(t.Context(), func(tx *store.Tx) error {
			for range 45_000 {
				tx.Emit(store.Daemon, protocol.MemoryRead, 0, protocol.None{})
			}
			return nil
		})
	}))
	d.Resume()
	p := watch(d, 140, 36)
	p.types("7", "1 done in 2h ─", "1 done today", "1 to do")
}
