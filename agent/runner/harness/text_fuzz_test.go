package harness

import (
	"encoding/json"
	"slices"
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

func FuzzCuttingAnOptionLeavesTheOtherArguments(f *testing.F) {
	f.Add("-p --resume id -- --resume")
	f.Add("--resume=id word")
	f.Add("--resume --model")
	f.Fuzz(func(t *testing.T, typed string) {
		given := arguments(strings.Fields(typed))
		rest, value := given.cut("--resume")
		at := given.find("--resume")
		if at < 0 {
			at = len(given)
		}
		removed := given[at : at+len(given)-len(rest)]
		if !slices.Equal(slices.Concat(rest[:at], removed, rest[at:]), given) || len(removed) > 2 || !strings.HasSuffix(strings.Join(removed, " "), value) {
			t.Errorf("%q became %q and %q", given, rest, value)
		}
	})
}
