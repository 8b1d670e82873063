package hook

import (
	"cmp"
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzAnyPromptMakesAValidQuery(f *testing.F) {
	f.Add(`{"session_id":"s","cwd":"/src/\u0000","prompt":"half a pair \ud83d and \u0000"}`)
	f.Add("\ufeff{\"conversation_id\":\"c\",\"workspace_roots\":[\"\"],\"prompt\":\"\xff\"}")
	f.Fuzz(func(t *testing.T, input string) {
		e, err := readEvent(strings.NewReader(input))
		if err != nil {
			return
		}
		conversation := protocol.NewConversation{Key: "key", Title: Title(Claude.Title, e.folder())}
		if err := cmp.Or(protocol.BriefingRequest{Query: e.query()}.Validate(), conversation.Validate()); err != nil {
			t.Fatalf("%q: %v", input, err)
		}
	})
}
