package work_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestABatchIsCreatedWholeOrNotAtAll(t *testing.T) {
	d := Start(t)
	worker := d.Worker("worker")
	batch := protocol.NewTasks{Tasks: []protocol.TaskFields{{Content: "first"}, {Content: "second", ProjectID: "absent"}}}
	Refused(worker, protocol.TasksCreateMany, batch, protocol.Invalid, "tasks[1]", "absent")
	Equal(t, "the tasks", Call(worker, protocol.FiguresStats, protocol.None{}).Total, 0)
	batch.Tasks[1].ProjectID = ""
	created := Call(worker, protocol.TasksCreateMany, batch).Tasks
	Equal(t, "the second", worker.Get(created[1].ID).Content, "second")
	Refused(worker, protocol.TasksCreateMany, protocol.NewTasks{Tasks: make([]protocol.TaskFields, protocol.MaxBatch+1)}, protocol.Invalid, "at most 100")
}

func TestCompleteAndClaimTakesWhatItUnblocked(t *testing.T) {
	d := Start(t)
	worker := d.Worker("worker")
	first := worker.Claim(d.Operator.NewTask("first"))
	second := d.Operator.NewTask("second", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{first.ID} })
	both := protocol.CompleteAndClaim{Completion: protocol.Completion{Fence: first.Fence()}, Next: protocol.ClaimNext{ProjectID: "absent"}}
	Refused(worker, protocol.TasksCompleteAndClaim, both, protocol.Invalid, "absent")
	Equal(t, "the first, after a refusal", worker.Get(first.ID).Status, protocol.Claimed)

	both.Next = protocol.ClaimNext{}
	claimed := Call(worker, protocol.TasksCompleteAndClaim, both).Task
	Equal(t, "the claim", claimed.ID, second.ID)
	both.Fence = claimed.Fence()
	Equal(t, "there is a third", Call(worker, protocol.TasksCompleteAndClaim, both).Task != nil, false)
	Equal(t, "the second", worker.Get(second.ID).Status, protocol.Completed)
}
