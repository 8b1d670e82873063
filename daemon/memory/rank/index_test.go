package rank

import (
	"flag"
	"fmt"
	"math"
	"os"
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
			emptied.Add(m, &splitter)
			if rapid.Bool().Draw(t, "stays") {
				fresh.Add(m, &splitter)
				continue
			}
			removed = append(removed, number)
			if number%2 == 0 {
				emptied.Remove(number)
			}
		}
		for _, number := range removed {
			emptied.Remove(number)
		}
		if got, want := emptied.postings.keys(), fresh.postings.keys(); !slices.Equal(got, want) {
			t.Fatalf("the terms are %x, not %x", got, want)
		}
		query := text.Draw(t, "query")
		sameScore := func(a, b Hit) bool { return math.Abs(float64(a.Score-b.Score)) < 1e-4 }
		q := Query{Text: query, Limit: 60}
		if got, want := emptied.Search(q), fresh.Search(q); !slices.EqualFunc(got, want, sameScore) {
			t.Fatalf("got %v, want %v", got, want)
		}
		focus := Focus{Title: query, Least: Relevant, Limit: 60}
		got, _ := emptied.Relevant(focus)
		want, _ := fresh.Relevant(focus)
		if !slices.EqualFunc(got, want, sameScore) {
			t.Fatalf("relevant are %v, want %v", got, want)
		}
	})
}

func TestSpillingChangesNoResult(t *testing.T) {
	folder := t.TempDir()
	// The common words fill several blocks, and the rare ones lie between.
	word := rapid.OneOf(rapid.SampledFrom([]string{"queue", "lease"}), rapid.StringMatching(`[b-d]{4}`))
	text := rapid.Map(rapid.SliceOfN(word, 1, 4), func(w []string) string { return strings.Join(w, " ") })
	rapid.Check(t, func(t *rapid.T) {
		var splitter words.Splitter
		spilled, held := New(), New()
		var number int64
		for range rapid.IntRange(1, 3).Draw(t, "spills") {
			if err := spilled.Spill(folder); err != nil {
				t.Fatal(err)
			}
			copies := rapid.IntRange(1, 300).Draw(t, "copies")
			for _, text := range slices.Repeat(rapid.SliceOfN(text, 1, 10).Draw(t, "texts"), copies) {
				number++
				m := Memory{Number: number, Task: number / 5, Text: text}
				spilled.Add(m, &splitter)
				held.Add(m, &splitter)
			}
			for _, removed := range rapid.SliceOfN(rapid.Int64Range(1, number), 0, 2).Draw(t, "removed") {
				spilled.Remove(removed)
				held.Remove(removed)
			}
		}
		q := Query{Text: text.Draw(t, "query"), Limit: 60}
		if got, want := spilled.Search(q), held.Search(q); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
	if files, err := os.ReadDir(folder); err != nil || len(files) > 0 {
		t.Errorf("the folder holds %v (%v)", files, err)
	}
}

func TestEverySpilledWordIsFoundAndCostsLittle(t *testing.T) {
	const memories, wordsEach = 20, 5000
	x := New()
	for number := range int64(memories) {
		var text strings.Builder
		for i := range int64(wordsEach) {
			fmt.Fprint(&text, 1_000_000+number*wordsEach+i, " ")
		}
		x.Add(Memory{Number: number, Text: text.String()}, new(words.Splitter))
	}
	if err := x.Spill(t.TempDir()); err != nil {
		t.Fatal(err)
	}
	if perWord := x.Bytes() / (memories * wordsEach); perWord > 1 {
		t.Errorf("a word takes %d bytes", perWord)
	}
	x.Remove(3)
	for word := int64(0); word < memories*wordsEach; word += 499 {
		hits := x.Search(Query{Text: fmt.Sprint(1_000_000 + word), Limit: 5})
		holder := word / wordsEach
		found := len(hits) == 1 && hits[0].Number == holder
		if found == (holder == 3) {
			t.Fatalf("a word of memory %d finds %v", holder, hits)
		}
	}

	if err := x.spill.file.Close(); err != nil {
		t.Fatal(err)
	}
	x.Search(Query{Text: "1000000", Limit: 5})
	if x.Err() == nil {
		t.Error("a file that cannot be read passes for one with no match")
	}
}
