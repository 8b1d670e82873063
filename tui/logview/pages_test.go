package logview

import (
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzCuttingALogLosesNoText(f *testing.F) {
	f.Add("begun ", "\x1b[31mred\x1b[0m\n\nrest")
	f.Add("a", strings.Repeat("語", longestLine))
	f.Add("", strings.Repeat("\x80", 2*longestLine))
	f.Fuzz(func(t *testing.T, carried, text string) {
		reply := cut(carried, protocol.RunLog{Text: text})
		lines := append(reply.lines, reply.unfinished)
		for _, line := range lines {
			if len(line) > longestLine || strings.Contains(line, "\n") {
				t.Errorf("this is not one short line: %.100q", line)
			}
		}
		want := strings.ReplaceAll(colours.ReplaceAllString(carried+text, ""), "\n", "")
		if got := strings.Join(lines, ""); got != want {
			t.Errorf("got %.100q, want %.100q", got, want)
		}
	})
}
