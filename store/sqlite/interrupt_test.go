package sqlite

import (
	"context"
	"errors"
	"testing"

	"delta/store/engine"
)

func TestAReadStopsWhenItsCallerGivesUp(t *testing.T) {
	t.Parallel()
	c, err := Temporary()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = c.Close() }()
	const oneRowThenNoEnd = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i = 1"
	for range 20 {
		ctx, cancel := context.WithCancel(t.Context())
		err := c.Snapshot(ctx, func() error {
			return c.Query(oneRowThenNoEnd, nil, func(engine.Row) error {
				cancel()
				return nil
			})
		})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("the endless query ended with %v", err)
		}
		err = c.Snapshot(t.Context(), func() error { return c.Exec("SELECT 1") })
		if err != nil {
			t.Fatalf("the next read failed: %v", err)
		}
	}
}
