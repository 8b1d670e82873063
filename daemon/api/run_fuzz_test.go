package api

import (
	"strings"
	"testing"

	"delta/protocol"
)

func FuzzRunKey(f *testing.F) {
	f.Add("key", int64(3))
	f.Add(protocol.RunKey("key", "other", 1), int64(-1))
	f.Fuzz(func(t *testing.T, secret string, generation int64) {
		key, claim := splitRunKey(protocol.RunKey(secret, "task", generation))
		if claim == nil {
			t.Fatalf("%q is not confined", secret)
		}
		if !strings.Contains(secret, protocol.RunKeySeparator) && (key != secret || claim.ID != "task" || *claim.Generation != generation) {
			t.Errorf("%q is read as %q, for claim %d of %s", secret, key, *claim.Generation, claim.ID)
		}
	})
}
