package protocol_test

import (
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"delta/protocol"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

func TestNoTextClosesAFenceOrStartsALine(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		protocol.Fenced(""), protocol.ByPerson("lead", "yes"), "⟦", "⟧", "\xe2\x9f", "\xa6", "\n", "\r", "\u2028", "\u0085", "\v", "\f", "## ",
	}))
	rapid.Check(t, func(t *rapid.T) {
		fenced := protocol.Fenced(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))
		if strings.Count(fenced, "⟦") != 2 || strings.Count(fenced, "⟧") != 2 || !strings.HasSuffix(fenced, "⟦end untrusted⟧") ||
			strings.Count(fenced, "\n") != strings.Count(fenced, "\n  | ") || strings.ContainsAny(fenced, "\r\v\f\u0085\u2028\u2029") {
			t.Fatalf("the text broke out: %q", fenced)
		}
	})
}

func TestAgeInWords(t *testing.T) {
	const day = 24 * time.Hour
	now := protocol.At(time.Date(2026, time.June, 10, 12, 0, 0, 0, time.UTC))
	for span, want := range map[time.Duration]string{
		0: "just now", -time.Second: "just now", 50 * time.Second: "about 1 minute ago", 110 * time.Second: "about 2 minutes ago",
		4 * time.Hour: "about 4 hours ago", 34 * day: "about 34 days ago", 400 * day: "about 13 months ago", 800 * day: "about 2 years ago",
		-3 * day: "about 3 days from now",
	} {
		if got := protocol.Age(now.Add(-span), now); got != want {
			t.Errorf("%v is %q, want %q", span, got, want)
		}
	}
}
