package reservation

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"delta/protocol"
	"delta/store"
	"delta/store/clock"
)

func deepPaths(name string) []string {
	var paths []string
	for i := range protocol.MaxReservations {
		paths = append(paths, fmt.Sprint(strings.Repeat("a/", 90), name, i))
	}
	return paths
}

func TestAWriteComparesOnlyWhatIsNewAndLittle(t *testing.T) {
	db, err := store.Open(t.Context(), store.Options{Location: filepath.Join(t.TempDir(), "delta.db"), Clock: &clock.System{}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	reserveElsewhere := func(patterns ...string) {
		t.Helper()
		err := db.Write(t.Context(), func(tx *store.Tx) error {
			other := &store.Task{Status: protocol.Claimed}
			if err := tx.SaveTask(other); err != nil {
				return err
			}
			tx.Emit(store.Daemon, protocol.ReservationAdded, other.Number, protocol.None{})
			return tx.AddReservations(other, patterns, nil)
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	q := newRequest(protocol.ReservedPaths{Patterns: deepPaths("mine")})
	check := func() error {
		return db.Write(t.Context(), func(tx *store.Tx) error { return q.checkFree(tx, &store.Task{}) })
	}

	reserveElsewhere(deepPaths("before")...)
	q.surveyed, q.seq = true, db.Head()
	reserveElsewhere("go.mod")
	if err := check(); err != nil || len(q.clear) != 1 {
		t.Fatalf("after one small reservation: %v, and %d patterns were compared", err, len(q.clear))
	}
	reserveElsewhere(deepPaths("after")...)
	if err := check(); !errors.Is(err, errBehind) {
		t.Fatalf("after many long ones: %v", err)
	}
	q.seq = db.Head()
	reserveElsewhere("a/**")
	if err := check(); err == nil || !strings.Contains(err.Error(), "overlaps") {
		t.Fatalf("after one that overlaps: %v", err)
	}
}
