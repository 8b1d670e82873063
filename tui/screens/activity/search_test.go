package activity

import (
	"testing"

	"delta/protocol"
)

func FuzzAnEventIsFoundByItsOwnWords(f *testing.F) {
	f.Add("İ Login - #41 -task")
	f.Fuzz(func(t *testing.T, typed string) {
		s := parseSearch(typed)
		if s.task == "" && len(s.without) == 0 && !s.matches(&protocol.Event{Data: []byte(typed)}) {
			t.Errorf("%q is not found", typed)
		}
	})
}
