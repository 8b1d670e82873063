package runner

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"delta/protocol"
)

func FuzzOutputFitsANote(f *testing.F) {
	f.Add("\x1b[31m10%\r100%\x1b[0m\r\n\x1b]0;title\a\x00\xff")
	f.Add(strings.Repeat("語", protocol.MaxNote+1))
	f.Fuzz(func(t *testing.T, printed string) {
		log := newRunLog(&Site{}, protocol.RunRef{}, protocol.Fence{})
		_, _ = log.Write([]byte(printed)) // never fails
		end := log.end(protocol.MaxNote)
		if err := protocol.CheckText("the note", end, protocol.MaxNote); err != nil || strings.Contains(end, "\r") {
			t.Fatalf("%q ends as %q (%v)", printed, end, err)
		}
	})
}

func TestALogLosesNothingAndLeaksNoKeyHoweverItIsCut(t *testing.T) {
	const key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEowIBAAKCAQEAsecretsecretsecretsecretsecretsecretsecretsecret\n-----END RSA PRIVATE KEY-----\n"
	printed := "né\n" + key + strings.Repeat("語 ", longestLine) + "\n" + key + "the end"
	rapid.Check(t, func(t *rapid.T) {
		log := newRunLog(&Site{}, protocol.RunRef{}, protocol.Fence{})
		var stored strings.Builder
		for rest := printed; rest != ""; {
			size := min(len(rest), rapid.IntRange(1, 60).Draw(t, "size"))
			if inLongLine := len(rest) > 2*len(key) && len(printed)-len(rest) > 2*len(key); inLongLine {
				size += len(rest) / 2
			}
			_, _ = log.Write([]byte(rest[:size]))
			rest = rest[size:]
			text, _ := log.take(rest == "")
			stored.WriteString(text)
		}
		if got, want := stored.String(), readable(printed); got != want || strings.Contains(got, "secret") {
			t.Fatalf("stored %d bytes, want %d without the key", len(got), len(want))
		}
	})
}

func TestALogsEndIsItsLastOutputHoweverMuchIsUnsent(t *testing.T) {
	log := newRunLog(&Site{}, protocol.RunRef{}, protocol.Fence{})
	_, _ = log.Write([]byte("sent\n"))
	log.take(false)
	_, _ = log.Write([]byte(strings.Repeat("unsent\n", longestLine) + "the cause"))
	if end := log.end(protocol.MaxNote); !strings.HasSuffix(end, "unsent\nthe cause") {
		t.Fatalf("the end is %q", end)
	}
}
