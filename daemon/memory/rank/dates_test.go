package rank

import (
	"testing"
	"time"
)

func FuzzDates(f *testing.F) {
	for _, seed := range []string{"in March", "3rd of April, 2026", "2026-04-31 yesterday", "sept. 0 during 1999-19"} {
		f.Add(seed)
	}
	now := time.Date(2026, time.June, 10, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, query string) {
		for _, periods := range datesIn(query, now) {
			for _, p := range periods {
				if length := p.end.Sub(p.start); length < 24*time.Hour || length > 366*24*time.Hour {
					t.Fatalf("%q names a period of %s", query, length)
				}
			}
		}
	})
}
