package protocol_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"delta/protocol"
)

func FuzzPrintable(f *testing.F) {
	for _, seed := range []string{"\x1b]52;c;eA==\a", "a\rb\bc", "\u202egpj.exe", "\u009b2J", "\xff\x9b", "👩‍💻 日本語\ttab", "tag\U000e0041"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown := protocol.Printable(text)
		harmful := func(r rune) bool {
			return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
		}
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, harmful) || strings.Contains(protocol.PrintableLine(text), "\n") {
			t.Fatalf("%q is shown as %q", text, shown)
		}
	})
}

func TestPrintableKeepsOrdinaryText(t *testing.T) {
	if got, want := protocol.Printable("👩‍💻 ⚠️ 修复\r\ncafé\x1b[2J\U000e0100"), "👩‍💻 ⚠️ 修复\ncafé␛[2J\ufffd"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
