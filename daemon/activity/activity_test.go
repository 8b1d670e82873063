package activity_test

import (
	"slices"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestSeriesFollowTheWork(t *testing.T) {
	d := Start(t)
	worker := d.Worker("api-1")
	reviewed := func(f *protocol.TaskFields) { f.Review = true }
	accepted, rejected := d.Operator.NewTask("accepted", reviewed), d.Operator.NewTask("rejected", reviewed)
	dropped, deleted := d.Operator.NewTask("dropped"), d.Operator.NewTask("deleted")

	d.Advance(20 * time.Minute)
	for _, task := range []protocol.Task{accepted, rejected} {
		held := worker.Claim(task)
		Call(worker, protocol.TasksComplete, protocol.Completion{Fence: held.Fence()})
	}
	Call(worker, protocol.ConversationsOpen, protocol.NewConversation{Key: "one", Title: "A talk"})
	worker.Claim(dropped)

	d.Advance(20 * time.Minute)
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: accepted.ID, Verdict: protocol.Accept})
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: rejected.ID, Verdict: protocol.Reject, Note: "again"})

	d.Advance(20 * time.Minute)
	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: deleted.ID})
	worker.Claim(rejected)

	got := Call(d.Operator, protocol.ActivityGet, protocol.None{})
	finished := make([]int, protocol.ActivitySteps)
	finished[20] = 2
	Equal(t, "the span", got.To.Sub(got.From), time.Hour)
	Equal(t, "finished", got.Finished, finished)
	Equal(t, "depth", got.Depth, slices.Concat(slices.Repeat([]int{4}, 20), slices.Repeat([]int{2}, 20), slices.Repeat([]int{3}, 19), []int{2}))
	Equal(t, "agents", got.Agents, []protocol.AgentActivity{{ID: worker.ID, Finished: finished, Failed: 1, SentBack: 1}})
	Equal(t, "the next silence", got.NextSilence, d.Now().Add(protocol.SilentAfter))
}
