package evidence

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzJobLog(f *testing.F) {
	f.Add("\ufeff2026-06-10T12:00:00.1Z ##[error]\xff\r\ncleaning up")
	f.Add(strings.Repeat("語", logTailBytes))
	f.Fuzz(func(t *testing.T, log string) {
		tail := upToLastError(strings.NewReader(log + "\n##[error]last\ncleaning up\n"))
		if len(tail) > logTailBytes || !utf8.ValidString(tail) || !strings.HasSuffix(tail, "##[error]last") {
			t.Errorf("the tail is %q", tail)
		}
	})
}
