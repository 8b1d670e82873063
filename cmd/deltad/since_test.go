package main

import "testing"

func FuzzSince(f *testing.F) {
	for _, seed := range []string{"7d", "1h30m", "2026-06-10", "-1d", "9999999999d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		query, err := parseSince(text)
		if err == nil && (query.Hours < 0 || query.Hours > 0 && query.Since != 0) {
			t.Errorf("%q is read as %+v", text, query)
		}
	})
}
