package mcp

import (
	"fmt"
	"strings"

	"delta/protocol"
)

// ClaimTool is the tool whose result tells a hook which task its conversation works on.
const ClaimTool = "claim_task"

// The announcement is plain ASCII, so that it reads the same however often a harness has encoded it as JSON.
const (
	announcementStart = "You hold task "
	announcement      = announcementStart + "%d (id %32s, claim %d)."
)

func announce(held claim) string {
	return fmt.Sprintf(announcement, held.number, held.fence.ID, *held.fence.Generation)
}

// ClaimIn finds the claim in a result of [ClaimTool]. Only the first announcement counts, as the task's text follows it.
func ClaimIn(result string) (number int64, fence protocol.Fence, found bool) {
	start := strings.Index(result, announcementStart)
	if start < 0 {
		return 0, fence, false
	}
	fence.Generation = new(int64)
	_, err := fmt.Sscanf(result[start:], announcement, &number, &fence.ID, fence.Generation)
	return number, fence, err == nil
}
