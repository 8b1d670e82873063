package store_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/store"
)

// A dropped part's dependents inherit its dependencies in steps, between which anything may count their blockers.
func TestNoWorkIsLost_ADeletedTaskBlocksUntilItHasPassedOnItsDependencies(t *testing.T) {
	t.Parallel()
	d := Start(t)
	last := d.Operator.NewTask("first")
	for _, title := range []string{"dropped", "last"} {
		last = d.Operator.NewTask(title, func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{last.ID} })
	}
	offline(t, d, func(db *store.DB) {
		blockers, err := store.Writing(t.Context(), db, func(tx *store.Tx) (map[int64]int, error) {
			dropped, err := tx.Task(2)
			if err != nil {
				return nil, err
			}
			dropped.Delete()
			if err := tx.SaveTask(dropped); err != nil {
				return nil, err
			}
			return tx.CountBlockers([]int64{last.Number})
		})
		Must(t, err)
		Equal(t, "the blockers", blockers[last.Number], 1)
	})
}
