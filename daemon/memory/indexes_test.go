package memory

import (
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"delta/daemon/memory/rank"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

func TestIdleIndexesMakeRoomAndComeBack(t *testing.T) {
	db, err := store.Open(t.Context(), store.Options{Location: filepath.Join(t.TempDir(), "delta.db"), Clock: &clock.System{}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for agent := range store.ActorNumber(3) {
		if err := db.Write(t.Context(), func(tx *store.Tx) error {
			return tx.AddMemory(&store.Memory{Trace: store.Trace{ID: protocol.NewID(), Agent: agent + 1}, Text: "walrus"})
		}); err != nil {
			t.Fatal(err)
		}
	}
	all := newIndexes(db, indexBudget)
	search := func(agent store.ActorNumber, kept ...store.ActorNumber) {
		t.Helper()
		x, err := all.current(t.Context(), agent)
		hits := x.search(rank.Query{Text: "walrus", Limit: 5})
		if held := slices.Sorted(maps.Keys(all.byAgent)); err != nil || len(hits) != 1 || hits[0].Number != int64(agent) || !slices.Equal(held, kept) {
			t.Fatalf("agent %d finds %v (%v), and the indexes of %v are held; want those of %v", agent, hits, err, held, kept)
		}
	}
	search(1, 1)
	all.budget = 2 * all.byAgent[1].size
	search(2, 1, 2)
	search(1, 1, 2)
	search(3, 1, 3)
	search(2, 2, 3)
}
