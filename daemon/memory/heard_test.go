package memory_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestAnUpdateCanLeaveOutWhatTheModelHasHeard(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	held := agent.Claim(d.Operator.NewTask("work"))
	fence := held.Fence()
	first := Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: fence.ID})
	comment := func(text string) protocol.ID {
		return Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: fence.ID}, Content: text}).ID
	}
	question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: fence, Question: "Which region?"})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "Frankfurt"})
	Call(agent, protocol.WordsHeard, protocol.HeardWords{Fence: fence, IDs: []protocol.ID{question.ID, comment("Mind the gap")}})
	comment("And hurry")

	update := Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: fence.ID, Seen: &first.Seen, SkipHeard: true}).Text
	Contains(t, update, "And hurry")
	Lacks(t, update, "Mind the gap", "Frankfurt")
	Contains(t, Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: fence.ID, SkipHeard: true}).Text, "Mind the gap", "Frankfurt")
}
