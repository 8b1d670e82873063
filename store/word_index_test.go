package store_test

import (
	"fmt"
	"testing"

	. "delta/daemon/daemontest"
	"delta/store"
)

func TestFactsWithFewAndManyWordsAreFoundAlike(t *testing.T) {
	t.Parallel()
	const facts = 140 // more than a block
	d := Start(t)
	first := d.Operator.NewTask("first")
	offline(t, d, func(db *store.DB) {
		Must(t, db.Write(t.Context(), func(tx *store.Tx) error {
			for i := range facts {
				terms := []string{"common"}
				for j := range i % 2 * 200 {
					terms = append(terms, fmt.Sprint("word", j))
				}
				if err := tx.AddFact(&store.Fact{Task: first.Number, Key: fmt.Sprint(i), Value: "1"}, terms); err != nil {
					return err
				}
			}
			return nil
		}))
		for term, want := range map[string]int{"common": facts, "word199": facts / 2} {
			found, err := store.Reading(t.Context(), db, func(r *store.Reader) ([]int64, error) {
				return r.FactsHolding([]string{term}, store.FactScope{}, 2*facts)
			})
			Must(t, err)
			Equal(t, "facts that hold "+term, len(found), want)
		}
	})
}
