package memory

import (
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"delta/daemon/memory/rank"
	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

// indexesOfThree gives three agents a memory each.
func indexesOfThree(t *testing.T, folder string) *indexes {
	t.Helper()
	db, err := store.Open(t.Context(), store.Options{Location: filepath.Join(t.TempDir(), "delta.db"), Clock: &clock.System{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	text := []byte("walrus")
	for i := range 20 {
		text = fmt.Appendf(text, " %d", i)
	}
	for agent := range store.ActorNumber(3) {
		if err := db.Write(t.Context(), func(tx *store.Tx) error {
			return tx.AddMemory(&store.Memory{Trace: store.Trace{ID: protocol.NewID(), Agent: agent + 1}, Text: string(text)})
		}); err != nil {
			t.Fatal(err)
		}
	}
	return newIndexes(db, budget{whole: indexBudget, postings: postingsBudget, folder: folder, log: slog.New(slog.DiscardHandler)})
}

// searchesInRoomForTwo returns a search that names the agents whose indexes must be held after it.
func searchesInRoomForTwo(t *testing.T, folder string) func(agent store.ActorNumber, kept ...store.ActorNumber) {
	t.Helper()
	all := indexesOfThree(t, folder)
	search := func(agent store.ActorNumber, kept ...store.ActorNumber) {
		t.Helper()
		x, err := all.current(t.Context(), agent)
		if err != nil {
			t.Fatal(err)
		}
		hits, err := x.search(rank.Query{Text: "walrus", Limit: 5})
		if held := slices.Sorted(maps.Keys(all.byAgent)); err != nil || len(hits) != 1 || hits[0].Number != int64(agent) || !slices.Equal(held, kept) {
			t.Fatalf("agent %d finds %v (%v), and the indexes of %v are held; want those of %v", agent, hits, err, held, kept)
		}
	}
	search(1, 1)
	all.budget.whole = 2 * all.byAgent[1].size.Load()
	all.budget.postings = all.byAgent[1].spillable.Load() / 2
	return search
}

func TestIndexesBeyondTheBudgetStaySearchable(t *testing.T) {
	search := searchesInRoomForTwo(t, t.TempDir())
	search(2, 1, 2)
	for _, agent := range []store.ActorNumber{3, 1, 2} {
		search(agent, 1, 2, 3)
	}
}

func TestWithNoDiskIdleIndexesMakeRoomAndComeBack(t *testing.T) {
	search := searchesInRoomForTwo(t, filepath.Join(t.TempDir(), "missing"))
	search(2, 1, 2)
	search(1, 1, 2)
	search(3, 1, 3)
	search(2, 2, 3)
}

func TestAnIndexThatIsDroppedWhileItLoadsKeepsToTheBudget(t *testing.T) {
	all := indexesOfThree(t, t.TempDir())
	all.budget.postings = 1
	x := all.use(1)
	all.drop(x)
	if err := all.catchUp(t.Context(), x); err != nil {
		t.Fatal(err)
	}
	if x.size.Load() == 0 || x.spillable.Load() != 0 {
		t.Fatalf("of its %d bytes, %d are postings in memory; want none", x.size.Load(), x.spillable.Load())
	}
}
