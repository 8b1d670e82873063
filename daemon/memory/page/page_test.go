package page_test

import (
	"flag"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"delta/daemon/memory/page"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

func TestAPageFitsAndAccountsForEveryEntry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sections []*page.Section
		var shown []string
		offered, whole := 0, 0
		for range rapid.IntRange(0, 7).Draw(t, "sections") {
			s := &page.Section{Heading: "Things", One: "thing", Many: "things", Percent: rapid.IntRange(0, 60).Draw(t, "percent"), Reversed: rapid.Bool().Draw(t, "reversed")}
			for _, length := range rapid.SliceOfN(rapid.IntRange(1, 600), 0, 8).Draw(t, "lengths") {
				e := page.Entry{Text: strings.Repeat("é", length)}
				want := "\n- " + e.Text + "\n"
				if length%3 == 0 {
					e, want = page.Cuttable(e.Text, func(body string) string { return "<" + body + ">" }), "\n- <é"
				}
				e.OnShown = func() { shown = append(shown, want) }
				s.Entries, offered, whole = append(s.Entries, e), offered+1, whole+len(e.Text)+len("\n## Things\n- \n")
			}
			sections = append(sections, s)
		}
		budget := rapid.IntRange(100, 12000).Draw(t, "budget")
		text, leftOut := page.Fit("head\n", sections, budget)
		switch {
		case len(text) > budget || !utf8.ValidString(text) || strings.Count(text, "<") != strings.Count(text, ">"):
			t.Fatalf("the page is too long or broken:\n%s", text)
		case len(shown)+leftOut != offered || strings.Count(text, "\n- ") != len(shown) || strings.Contains(text, "Left out") != (leftOut > 0):
			t.Fatalf("%d shown and %d left out of %d:\n%s", len(shown), leftOut, offered, text)
		case len("head\n")+whole <= budget && (leftOut > 0 || strings.Contains(text, "cut short")):
			t.Fatalf("all would have fitted:\n%s", text)
		}
		for _, entry := range shown {
			if !strings.Contains(text, entry) {
				t.Fatalf("an entry is not whole:\n%s", text)
			}
		}
	})
}
