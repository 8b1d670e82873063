package reservation

import (
	"flag"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"delta/protocol"
)

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{"go.mod", "./go.mod", true}, {"go.mod", "go.sum", false}, {"README.md", "readme.MD", true},
		{"store/", "store/sql/a.go", true}, {"store", "store/*.go", true}, {`store\a.go`, "store//a.go", true},
		{"store/", "stores/a.go", false}, {"store/*.go", "store/sql/a.go", false}, {"store/*", "store/sql/a.go", true},
		{"store/*_test.go", "store/a*", true}, {"**/*.go", "**/*.md", false}, {"**/*.md", "store/a.go", false},
		{"**/*.md", "docs/", true}, {".", "any/thing", true}, {"a?.go", "ab.go", true}, {"a?.go", "abc.go", false},
		{"app/[id]/page.tsx", "app/[id]/", true}, {"app/[id]/page.tsx", "app/i/page.tsx", false},
	} {
		a, b := parse(protocol.CleanPattern(c.a)), parse(protocol.CleanPattern(c.b))
		if a.overlaps(b) != c.want || b.overlaps(a) != c.want {
			t.Errorf("%q and %q: want %v", c.a, c.b, c.want)
		}
	}
}

func TestSegmentsMeetExactlyWhenSomeNameMatchesBoth(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 8; i++ {
		names = append(names, names[i]+"a", names[i]+"b")
	}
	segment := rapid.StringOfN(rapid.RuneFrom([]rune("ab*?")), 1, 5, -1)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := segment.Draw(t, "a"), segment.Draw(t, "b")
		want := slices.ContainsFunc(names, func(name string) bool {
			inA, _ := path.Match(a, name)
			inB, _ := path.Match(b, name)
			return inA && inB
		})
		if segmentsMeet(a, b) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestPatternsThatMatchOnePathOverlap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SliceOfN(rapid.SampledFrom([]string{"ab", "ba", "a"}), 1, 5).Draw(t, "path")
		blurred := func() (p pattern) {
			for _, name := range file {
				forms := []string{name, "*", anyFolders, name[:1] + "*", "?" + name[1:], anyFolders + "/" + name}
				p = append(p, strings.Split(rapid.SampledFrom(forms).Draw(t, "segment"), "/")...)
			}
			return p
		}
		if a, b := blurred(), blurred(); !a.overlaps(b) {
			t.Fatalf("%v and %v both match %v", a, b, file)
		}
	})
}

func FuzzOverlap(f *testing.F) {
	f.Add("store/**/*_test.go", "store/a?/b_test.go")
	f.Add("*a*b", "ab/**")
	f.Fuzz(func(t *testing.T, first, second string) {
		if (protocol.ReservedPaths{Patterns: []string{first, second}}).Validate() != nil {
			return
		}
		a, b := parse(protocol.CleanPattern(first)), parse(protocol.CleanPattern(second))
		if !a.overlaps(a) || a.overlaps(b) != b.overlaps(a) {
			t.Fatalf("%q and %q: overlap is not reflexive and symmetric", first, second)
		}
	})
}

func TestAPatternHoldsWhatIsInsideAFolderThatItMatches(t *testing.T) {
	patterns := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "?", "a*", anyFolders}), 1, 6)
	rapid.Check(t, func(t *rapid.T) {
		outer, inner := pattern(patterns.Draw(t, "outer")), pattern(patterns.Draw(t, "inner"))
		want := false
		for end := 1; end < len(inner) && !isWild(inner[end-1]); end++ {
			want = want || intersect(outer, inner[:end], anyFolders, segmentsMeet)
		}
		if outer.holds(inner) != want {
			t.Fatalf("want %v", want)
		}
	})
}
