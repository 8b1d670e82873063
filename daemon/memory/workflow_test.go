package memory_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func begin(w *Caller, task protocol.Task) protocol.Task {
	held := w.Claim(task)
	Call(w, protocol.WorkflowsStart, protocol.WorkflowStart{Fence: held.Fence(), Workflow: "refund", Input: []byte(`{"order":1042}`)})
	Call(w, protocol.WorkflowsCheckpoint, protocol.NewCheckpoint{Fence: held.Fence(), Checkpoint: protocol.Checkpoint{Step: "pay", Result: "paid"}})
	return held
}

func closing(task protocol.Task) protocol.WorkflowClosing {
	return protocol.WorkflowClosing{Completion: protocol.Completion{Fence: task.Fence()}, Notes: "Refunded order 1042"}
}

func commits(d *Daemon) []protocol.Commit {
	return Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{})
}

func TestOneHolder_CheckpointsPassToTheNextAndCloseOnce(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		first, second := d.Worker("first"), d.Worker("second")
		old := begin(first, d.Operator.NewTask("refund"))
		Call(first, protocol.TasksRelease, protocol.Release{Fence: old.Fence()})
		Refused(second, protocol.WorkflowsGet, protocol.ByID{ID: old.ID}, protocol.ClaimRequired)
		d.Restart()

		task := second.Claim(old)
		Equal(t, "progress", Call(second, protocol.WorkflowsGet, protocol.ByID{ID: task.ID}), protocol.WorkflowProgress{
			Workflow: "refund", Input: []byte(`{"order":1042}`), Checkpoints: []protocol.Checkpoint{{Step: "pay", Result: "paid"}},
		})
		Refused(second, protocol.WorkflowsStart, protocol.WorkflowStart{Fence: task.Fence(), Workflow: "other"}, protocol.Conflict)
		Refused(first, protocol.WorkflowsCheckpoint, protocol.NewCheckpoint{Fence: old.Fence(), Checkpoint: protocol.Checkpoint{Step: "late"}}, protocol.LeaseLost)
		Refused(first, protocol.WorkflowsClose, closing(old), protocol.LeaseLost)

		Equal(t, "status", Call(second, protocol.WorkflowsClose, closing(task)).Status, protocol.Completed)
		Refused(second, protocol.WorkflowsClose, closing(task), protocol.LeaseLost)
		made := commits(d)
		Equal(t, "commits", len(made), 1)
		Equal(t, "the commit", []protocol.Text{made[0].Workflow, made[0].Checkpoint, made[0].Notes}, []protocol.Text{"refund", "pay", "Refunded order 1042"})
	})
}

func TestARefusedCompletionLeavesNoCommit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	w := d.Worker("w")
	task := begin(w, d.Operator.NewTask("refund", func(f *protocol.TaskFields) { f.EvidencePolicy = protocol.EvidenceRequired }))
	Refused(w, protocol.WorkflowsClose, closing(task), protocol.MissingEvidence)
	Equal(t, "commits", commits(d), nil)
	Equal(t, "checkpoints", len(Call(w, protocol.WorkflowsGet, protocol.ByID{ID: task.ID}).Checkpoints), 1)
}

func TestWorkThatIsSentBackStartsAfresh(t *testing.T) {
	t.Parallel()
	d := Start(t)
	w := d.Worker("w")
	task := begin(w, d.Operator.NewTask("refund", func(f *protocol.TaskFields) { f.Review = true }))
	Call(w, protocol.TasksComplete, protocol.Completion{Fence: task.Fence()})
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "wrong amount"})

	task = begin(w, task)
	Equal(t, "checkpoints", len(Call(w, protocol.WorkflowsGet, protocol.ByID{ID: task.ID}).Checkpoints), 1)
	Equal(t, "status", Call(w, protocol.WorkflowsClose, closing(task)).Status, protocol.InReview)
}
