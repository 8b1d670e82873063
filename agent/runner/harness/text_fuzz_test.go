package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzPrintedOutage(f *testing.F) {
	f.Add("\x1b[31mError: usage limit reached\x1b[0m\r\n")
	f.Fuzz(func(t *testing.T, output string) {
		if line := printedOutage(output); strings.ContainsAny(line, "\r\n") {
			t.Errorf("the cause is not one line: %q", line)
		}
		if line := printedOutage(output + "\n--- FAIL: TestLimit\n"); line != "" {
			t.Errorf("a failed test is taken for an outage: %q", line)
		}
	})
}

func FuzzHarnessSettings(f *testing.F) {
	f.Add("{\"hooks\": {\"Stop\": 1,}, // a comment\n}")
	f.Add(`{"hooks":[]}`)
	f.Fuzz(func(t *testing.T, content string) {
		s := parseSettings("settings.json", []byte(content))
		s.add("hooks.Stop", "delta")
		if s.err == nil && !json.Valid([]byte(s.text)) {
			t.Errorf("%q became %q", content, s.text)
		}
	})
}
