package protocol_test

import (
	"testing"

	"delta/protocol"
)

func TestAPersonsWordsArrive_ThoughAnotherReadsAlike(t *testing.T) {
	yes := protocol.ByPerson("ada", "Yes")
	both := protocol.Unheard{Words: []protocol.Word{{ID: "1", Lead: "Deploy?", Quote: yes}, {ID: "2", Lead: "Delete?", Quote: yes}}}
	for text, want := range map[string]int{"": 2, "Answer: " + yes: 2, both.Text(): 0} {
		if got := len(both.Beyond(text).Words); got != want {
			t.Errorf("%d words are beyond %q, want %d", got, text, want)
		}
	}
}
