package words_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"delta/daemon/words"
)

func FuzzATextIsFoundByItsOwnWords(f *testing.F) {
	for _, seed := range []string{"leaseTTL OPS-214 v2.1 1,000 can't", "修复redis缓存失效 ｆｕｌｌ", "Привет İı ø\u0301 a-\u200d", "\xff-\xff"} {
		f.Add(seed)
	}
	foreign := func(r rune) bool { return r != '.' && !unicode.In(r, unicode.L, unicode.N, unicode.M) }
	f.Fuzz(func(t *testing.T, text string) {
		terms := words.Terms(text)
		for _, term := range terms {
			if term == "" || strings.ContainsFunc(term, foreign) {
				t.Fatalf("%q has the term %q", text, term)
			}
		}
		for _, wanted := range words.Required(text) {
			if !slices.Contains(terms, wanted) {
				t.Fatalf("a search for %q needs %q, which is not among %q", text, wanted, terms)
			}
		}
	})
}
