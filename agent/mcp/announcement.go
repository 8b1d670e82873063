package mcp

import (
	"fmt"
	"strings"

	"delta/protocol"
)

// The tools whose results tell a hook which task its conversation works on, or has asked a question on.
const (
	ClaimTool = "claim_task"
	AskTool   = "ask_human"
)

// The announcement is plain ASCII, so that it reads the same however often a harness has encoded it as JSON.
const (
	announcementStart = "You hold task "
	announcement      = announcementStart + "%d (id %32s, claim %d)."

	askingStart = "You hold no task, so this is asked on "
	asking      = askingStart + "%32s."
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

// AskedOnIn finds, in a result of [AskTool], the task that stands in for a conversation with no claim.
func AskedOnIn(result string) (task protocol.ID, found bool) {
	before, _, found := strings.Cut(result, askingStart)
	if !found || strings.Contains(before, askedBy) { // what follows that is the asker's own text
		return "", false
	}
	_, err := fmt.Sscanf(result[len(before):], asking, &task)
	return task, err == nil
}
