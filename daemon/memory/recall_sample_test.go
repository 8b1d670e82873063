package memory_test

import (
	"os"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// The conversation is made up, and its evidence is model-labelled.
func TestRecallOnASampleConversation(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/conversation.json")
	Must(t, err)
	var conversations []conversation
	Must(t, protocol.Unmarshal(content, &conversations))
	sample := conversations[0]
	inFirstFive, _ := sample.recalled(newWorker(Start(t), sample.ID, "Listen"))
	Equal(t, "questions with all their evidence among the first five", inFirstFive, float64(len(sample.Questions)))
}
