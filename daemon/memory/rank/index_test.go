package rank

import (
	"flag"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"delta/daemon/words"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

func TestARemovedMemoryLeavesNoTermAndNoInfluence(t *testing.T) {
	vocabulary := strings.Fields("queue lease redis cache OPS-214 缓存 retry token export ledger socket mirror the ?")
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 3), func(w []string) string { return strings.Join(w, " ") })
	rapid.Check(t, func(t *rapid.T) {
		var splitter words.Splitter
		var removed []int64
		emptied, fresh := New(), New()
		for number := range rapid.Int64Range(1, 60).Draw(t, "memories") {
			m := Memory{Number: number, Task: rapid.Int64Range(1, 6).Draw(t, "task"), Text: text.Draw(t, "text")}
			if emptied.Add(m, &splitter); rapid.Bool().Draw(t, "stays") {
				fresh.Add(m, &splitter)
			} else if removed = append(removed, number); number%2 == 0 {
				emptied.Remove(number)
			}
		}
		for _, number := range removed {
			emptied.Remove(number)
		}
		if got, want := slices.Sorted(maps.Keys(emptied.terms)), slices.Sorted(maps.Keys(fresh.terms)); !slices.Equal(got, want) {
			t.Fatalf("the terms are %q, not %q", got, want)
		}
		q := Query{Parts: []Part{{Text: text.Draw(t, "query"), Weight: 1, Most: 8}}, Limit: 60}
		got, _ := emptied.Search(q)
		want, _ := fresh.Search(q)
		if !slices.EqualFunc(got, want, func(a, b Hit) bool { return math.Abs(float64(a.Score-b.Score)) < 1e-4 }) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
