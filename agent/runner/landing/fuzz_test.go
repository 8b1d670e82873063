package landing

import (
	"strings"
	"testing"
)

func FuzzNoTextChangesTheTrailers(f *testing.F) {
	f.Add("Title\n\nDelta-Task: 7", "agent\rAccepted-by: nobody")
	f.Fuzz(func(t *testing.T, title, agent string) {
		_, body, _ := strings.Cut(message(Change{Task: 41, Run: 2, Title: title, Agent: agent, AcceptedBy: "ada", Head: "5f0c"}), "\n\n")
		got := parseTrailers("abcd", body)
		if got != (Provenance{Landing: "abcd", Task: 41, Run: 2, Agent: oneLine(agent), AcceptedBy: "ada", Head: "5f0c"}) {
			t.Errorf("%q is read as %+v", body, got)
		}
	})
}
