package redact

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

func TestATextIsFoundHoweverItIsWritten(t *testing.T) {
	for text, spellings := range map[string][]string{
		"Pässwort-77": {
			"Pässwort-77", "Pa\u0308sswort-77", `P\u00e4sswort-77`, `P\u00E4sswort\u002d77`, `P\\u00e4sswort-77`, `Pa\u0308sswort-77`,
			"P%C3%A4sswort-77", "P%25c3%25a4sswort-77", "P&auml;sswort-77", "P&#228;sswort-77", `P\u0026auml;sswort-77`,
		},
		`a/b"c<d>🚀`:  {`a\/b\"c\u003cd\u003e\ud83d\ude80`, "a%2Fb%22c%3Cd%3E%F0%9F%9A%80", "a/b&quot;c&lt;d&gt;🚀"},
		"one\ntwo":   {"one\r\ntwo", `one\ntwo`, `one\r\ntwo`, `one\\ntwo`},
		`100%41\new`: {`100%41\new`, `100%41\\new`, "100%2541%5Cnew"},
	} {
		for _, spelling := range spellings {
			const before, after = `x\t%20&amp; `, ` \u00e4%`
			if got := New(text).Text(before + spelling + spelling + after); got != before+"[erased][erased]"+after {
				t.Errorf("erasing %q from %q left %q", text, spelling, got)
			}
		}
	}
}

func TestATextIsFoundWhereverPiecesAreCut(t *testing.T) {
	const whole = `a hunter2 b hunt\u0065r2 c`
	for i := range len(whole) + 1 {
		for j := i; j <= len(whole); j++ {
			pieces := New("hunter2").Pieces([]string{whole[:i], whole[i:j], whole[j:]})
			if strings.Join(pieces, "") != "a [erased] b [erased] c" {
				t.Fatalf("cut at %d and %d: %q", i, j, pieces)
			}
		}
	}
}

func TestOwnJSONKeepsOnlyItsStructure(t *testing.T) {
	got := New("claimed").OwnJSON(`{"status":"claimed","claimed_at":1,"note":"claimed","kind":"He claimed","source":{"My claimed":"claimed"}}`)
	if want := `{"status":"claimed","claimed_at":1,"note":"[erased]","kind":"He [erased]","source":{"My [erased]":"[erased]"}}`; got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("hunter2", `{"a":["hunt\u0065r2",12],"hunter2":"%68unter2"}`)
	f.Add("123456", `[1234567,"\\u0031&#50;3456"`)
	f.Fuzz(func(t *testing.T, text, value string) {
		if text == "" || !utf8.ValidString(text) || strings.ContainsAny(text, "[erased]") && len(text) < 6 {
			t.Skip()
		}
		r := New(text)
		if redacted := r.Text(value); (redacted != value) != r.Holds(value) && !strings.Contains(value, "[erased]") {
			t.Errorf("%q became %q", value, redacted)
		}
		if jsontext.Value(value).IsValid() && !jsontext.Value(r.CallersJSON(value)).IsValid() {
			t.Errorf("%s became %s", value, r.CallersJSON(value))
		}
	})
}
