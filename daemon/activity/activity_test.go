package activity_test

import (
	"fmt"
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

	d.Advance(19 * time.Minute)
	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: deleted.ID})
	worker.Claim(rejected)

	got := Call(d.Operator, protocol.ActivityGet, protocol.None{})
	finished := make([]int, protocol.ActivitySteps)
	finished[20] = 1
	Equal(t, "the span", got.To.Sub(got.From), time.Hour)
	Equal(t, "finished", got.Finished, finished)
	Equal(t, "depth", got.Depth, slices.Concat(slices.Repeat([]int{4}, 40), slices.Repeat([]int{3}, 19), []int{2}))
	Equal(t, "agents", got.Agents, []protocol.AgentActivity{{ID: worker.ID, Finished: finished, Failed: 1, SentBack: 1}})
	Equal(t, "the next silence", got.NextSilence, d.Now().Add(protocol.SilentAfter))
}

func total(counts []int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

func TestFinishedAgreesWithTheStats(t *testing.T) {
	d := Start(t)
	boss, worker := d.Operator, d.Worker("api-1")
	task := boss.NewTask("Back and forth")
	complete := func(review bool) func() {
		return func() {
			Call(worker, protocol.TasksComplete, protocol.Completion{Fence: new(worker.Claim(task)).Fence(), Review: review})
		}
	}
	judge := func(verdict protocol.Verdict) func() {
		return func() { Call(boss, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: verdict, Note: "seen"}) }
	}
	reopen := func() { Call(boss, protocol.TasksUncomplete, protocol.Fence{ID: task.ID}) }
	remove := func() { Call(boss, protocol.TasksDelete, protocol.Fence{ID: task.ID}) }
	accept, reject := judge(protocol.Accept), judge(protocol.Reject)

	var kept protocol.Activity
	for i, step := range []func(){
		complete(false), accept, reopen, complete(true), reopen, complete(true), accept, reject, complete(false), reject, complete(true), accept, remove,
	} {
		d.Advance(time.Minute)
		step()
		kept = Call(boss, protocol.ActivityGet, protocol.None{})
		stats := Call(boss, protocol.FiguresStats, protocol.None{})
		Equal(t, fmt.Sprint("finished after step ", i), []int{total(kept.Finished), kept.FinishedToday}, []int{stats.CompletedToday, stats.CompletedToday})
		Equal(t, fmt.Sprint("the depth before the task, after step ", i), kept.Depth[0], 0)
	}
	d.Restart()
	Equal(t, "what is counted afresh", Call(d.Operator, protocol.ActivityGet, protocol.None{}), kept)
}

func TestALongHistoryIsCountedInStrides(t *testing.T) {
	d := Start(t)
	finish := func() {
		Call(d.Operator, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: d.Operator.NewTask("Done").ID}})
	}
	finish()
	d.Advance(150 * time.Minute)
	busyFrom := d.Now()
	d.FillLog(21_000)
	finish()

	first := Call(d.Operator, protocol.ActivityGet, protocol.None{})
	Equal(t, "how far the first call counts", first.CountedFrom, busyFrom)
	Equal(t, "finished since then", total(first.Finished), 1)

	finish()
	second := Call(d.Operator, protocol.ActivityGet, protocol.None{})
	Equal(t, "what is left to count", second.CountedFrom, 0)
	Equal(t, "the span", second.To.Sub(second.From), 3*time.Hour)
	Equal(t, "finished in all", total(second.Finished), 3)

	d.Advance(22 * time.Hour)
	later := Call(d.SignIn(d.Operator.Name, Passphrase), protocol.ActivityGet, protocol.None{})
	Equal(t, "the longest span", later.To.Sub(later.From), 24*time.Hour)
	Equal(t, "finished in the last day", total(later.Finished), 2)
}
