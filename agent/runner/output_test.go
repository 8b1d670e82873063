package runner

import (
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzOutputFitsANote(f *testing.F) {
	f.Add("\x1b[31m10%\r100%\x1b[0m\r\n\x1b]0;title\a\x00\xff")
	f.Add(strings.Repeat("語", protocol.MaxNote+1))
	f.Fuzz(func(t *testing.T, printed string) {
		output := newTail()
		_, _ = output.Write([]byte(printed)) // never fails
		end := output.end(protocol.MaxNote)
		if err := protocol.CheckText("the note", end, protocol.MaxNote); err != nil || strings.ContainsAny(end, "\x1b\r") {
			t.Fatalf("%q ends as %q (%v)", printed, end, err)
		}
	})
}
