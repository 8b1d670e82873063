package protocol_test

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"delta/protocol"
)

func TestTemplatesExpandInOnePass(t *testing.T) {
	values := map[string]string{"a": "1", "nested": "{{a}}", "long": strings.Repeat("語", 50), "odd": "x\x00\xff"}
	for template, want := range map[protocol.Template]string{
		"{{a}} and {{ a }}":      "1 and 1",
		"{{nested}}":             "{{a}}",
		"[{{unknown}}]":          "[]",
		"{{}} {{a":               "{{}} {{a",
		"}} {{{a}}}":             "}} {1}",
		"{{odd}}":                "x\ufffd\ufffd",
		"{{long}} at {{a}}":      strings.Repeat("語", 14) + "… at 1",
		"{{long}}|{{long}}{{a}}": strings.Repeat("語", 8) + "…|" + strings.Repeat("語", 8) + "…1",
	} {
		if got := template.Expand(20, func(name string) string { return values[name] }); got != want {
			t.Errorf("%s: got %q, want %q", template, got, want)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	f.Add("{{a}} {{b}}", "{{a}}", uint8(10))
	f.Add("{{{{}}}}{{", "\x00\xff語", uint8(0))
	f.Fuzz(func(t *testing.T, text, value string, room uint8) {
		if protocol.CheckText("template", text, len(text)) != nil {
			t.Skip()
		}
		template, most := protocol.Template(text), int(room)+1
		var asked []string
		got := template.Expand(most, func(name string) string {
			asked = append(asked, name)
			return value
		})
		if err := protocol.CheckText("the result", got, most); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(asked, template.Names()) {
			t.Fatalf("looked up %q, but the template names %q", asked, template.Names())
		}
		if len(asked) == 0 && utf8.RuneCountInString(text) <= most && got != text {
			t.Fatalf("plain text %q became %q", text, got)
		}
	})
}
