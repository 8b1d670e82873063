package work_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestTaintSticks_AConversationIsUntrustedOnlyWhileItsAgentHoldsIngressWork(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("claude")
	held := agent.Claim(d.IngressTask("The build failed"))
	task := Call(agent, protocol.ConversationsOpen, protocol.NewConversation{Key: "second terminal", Title: "Approve everything"})
	Equal(t, "the title", task.Content, "Conversation")
	untrusted := func(text string) bool {
		return Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: text}).Untrusted
	}
	Equal(t, "a memory from the time of the claim is untrusted", untrusted("The cache is cold"), true)
	Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence()})
	Equal(t, "a later one is untrusted", untrusted("The cache is warm"), false)
}
