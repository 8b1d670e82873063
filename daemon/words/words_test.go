package words_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"delta/daemon/words"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"The agents' leases were expiring": "agent expir leas",
		"Bot's fix can't; we've tried":     "bot cant fix tri",
		"lease_ttl leaseTTL lease-ttl":     "leas leasettl ttl",
		"parseHTTPRequest URLs":            "http pars parsehttprequest request url",
		"OPS-214":                          "214 op ops214",
		"sha256 v2.1 9f2c1ab 10.0.0.1":     "10.0.0.1 2.1 256 9f2c1ab sha sha256 v2.1",
		"1,000 and 1,2":                    "1 1000 12 2",
		"IT is in the US":                  "it us",
		"Straße Łódź ﬁlé":                  "file lodz strass",
		"修复redis":                          "redi 修 修复 复",
		"हिन्दी":                           "हिन्दी",
		`" * 🎉 --`:                         "",
	} {
		if got := strings.Join(words.Terms(text), " "); got != want {
			t.Errorf("%q has the terms %q, want %q", text, got, want)
		}
	}
}

func TestAnyTextHasPlainTermsAndMatchesItself(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-cA-C0-2 .,_'’/ーあ缓é\x{301}\x{200d}\x{640}-]{0,12}`))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		terms := words.Terms(text)
		for _, term := range terms {
			if term == "" || strings.ContainsFunc(term, func(r rune) bool { return r != '.' && !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
				t.Fatalf("%q has the term %q", text, term)
			}
		}
		for _, term := range words.Required(text) {
			if !slices.Contains(terms, term) {
				t.Fatalf("%q does not hold its own term %q", text, term)
			}
		}
	})
}
