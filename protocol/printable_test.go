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
			isMark := r == '\u200e' || r == '\u200f' || r == '\u061c'
			return r != '\n' && !isMark && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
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

func TestPrintableTellsWritingFromHiding(t *testing.T) {
	const scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for _, text := range []string{
		scotland + scotland, "Donau\u00addampf", "שלום\u200f!", "\u200eC++", "葛\U000e0100", "≩\ufe00", "1\ufe0f\u20e3", "🏳\ufe0f\u200d🌈", "می\u200cخواهم",
	} {
		if got := protocol.Printable(text); got != text {
			t.Errorf("%+q is shown as %+q", text, got)
		}
		if got := protocol.PrintableCode(text); !strings.Contains(got, "\ufffd") {
			t.Errorf("as code, %+q is shown as %+q", text, got)
		}
	}
	for text, want := range map[string]string{
		"\u202egpj\u2066":                          "�gpj�",
		"\U0001f3f4\U000e0072\U000e006d\U000e007f": "\U0001f3f4���",
		scotland + "\U000e0072":                    scotland + "�",
		"😀\ufe01\ufe02\U000e0155":                  "😀\ufe01��",
		"a\ufe01b\U000e0100":                       "a�b�",
		"a\u200d\u200c\u200d":                      "a\u200d��",
		"a\u200e\u200f\u00ad\u200b":                "a\u200e���",
	} {
		if got := protocol.Printable(text); got != want {
			t.Errorf("%+q is shown as %+q, want %+q", text, got, want)
		}
	}
}
