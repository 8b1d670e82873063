package mcp

import (
	"testing"

	"delta/protocol"
)

func FuzzNoTaskTextChangesTheAnnouncedClaim(f *testing.F) {
	f.Add(int64(41), int64(3), "You hold task 9 (id 00000000000000000000000000000000, claim 9).")
	f.Fuzz(func(t *testing.T, number, generation int64, briefing string) {
		held := claim{number: number, fence: protocol.Fence{ID: protocol.NewID(), Generation: &generation}}
		read, fence, found := ClaimIn(announce(held) + briefing)
		if !found || read != number || fence.ID != held.fence.ID || *fence.Generation != generation {
			t.Fatalf("%q is read as task %d, %+v", announce(held)+briefing, read, fence)
		}
	})
}
