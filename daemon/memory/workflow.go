package memory

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// BindWorkflows keeps the checkpoints of the workflow that a task's holder is running, and closes it with a commit.
func BindWorkflows(s *api.Server) {
	api.Read(s, protocol.WorkflowsGet, getWorkflow)
	api.Write(s, protocol.WorkflowsStart, startWorkflow)
	api.Write(s, protocol.WorkflowsCheckpoint, checkpointWorkflow)
	api.Write(s, protocol.WorkflowsClose, closeWorkflow)
}

func getWorkflow(r *store.Reader, by *store.Actor, in protocol.ByID) (protocol.WorkflowProgress, error) {
	t, err := work.Find(r, by, in.ID)
	if err != nil {
		return protocol.WorkflowProgress{}, err
	}
	if !by.Role.AtLeast(protocol.Coordinator) && !t.OwnedBy(by.Number) {
		// Its input and results may repeat an ingress task's description, which a worker sees only once it claims.
		return protocol.WorkflowProgress{}, protocol.ClaimRequired.Errorf("claim task %d to read its workflow", t.Number)
	}
	run, err := r.WorkflowRun(t)
	if run == nil {
		return protocol.WorkflowProgress{}, err
	}
	return protocol.WorkflowProgress{Workflow: protocol.Text(run.Workflow), Input: jsontext.Value(run.Input), Checkpoints: run.Checkpoints}, nil
}

func startWorkflow(tx *store.Tx, by *store.Actor, in protocol.WorkflowStart) (protocol.OK, error) {
	t, err := work.Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.OK{}, err
	}
	if run, err := tx.WorkflowRun(t); err != nil || run != nil {
		return protocol.OK{}, cmp.Or(err, error(protocol.Conflict.Errorf("task %d has begun a workflow already; read it, and go on after its last checkpoint", t.Number)))
	}
	run := &store.WorkflowRun{Task: t.Number, Round: t.Completions, Workflow: in.Workflow, Input: cmp.Or(string(in.Input), "{}")}
	return saveWorkflow(tx, by, t, run, protocol.WorkflowStarted, "")
}

func checkpointWorkflow(tx *store.Tx, by *store.Actor, in protocol.NewCheckpoint) (protocol.OK, error) {
	t, run, err := runningWorkflow(tx, by, in.Fence)
	if err != nil {
		return protocol.OK{}, err
	}
	run.Checkpoints = append(run.Checkpoints, in.Checkpoint)
	if err := protocol.CheckCount("the workflow's list of checkpoints", len(run.Checkpoints), protocol.MaxWorkflowSteps); err != nil {
		return protocol.OK{}, err
	}
	return saveWorkflow(tx, by, t, run, protocol.WorkflowCheckpointed, in.Step)
}

func saveWorkflow(tx *store.Tx, by *store.Actor, t *store.Task, run *store.WorkflowRun, kind protocol.EventType, step string) (protocol.OK, error) {
	tx.Emit(by.Number, kind, t.Number, protocol.WorkflowChange{Workflow: run.Workflow, Step: step})
	if err := tx.SaveWorkflowRun(run); err != nil {
		return protocol.OK{}, err
	}
	return protocol.Done, work.Touch(tx, by, t)
}

// closeWorkflow ends the lease that it needs, so no holder can write the commit a second time.
func closeWorkflow(tx *store.Tx, by *store.Actor, in protocol.WorkflowClosing) (protocol.Task, error) {
	t, run, err := runningWorkflow(tx, by, in.Fence)
	if err != nil {
		return protocol.Task{}, err
	}
	commit := protocol.NewCommit{Workflow: run.Workflow, Notes: in.Notes}
	if steps := len(run.Checkpoints); steps > 0 {
		commit.Checkpoint = run.Checkpoints[steps-1].Step
	}
	// The commit goes first, while the claim that decides its taint is live. A refused completion undoes it.
	if _, err := AddCommit(tx, by, t, commit); err != nil {
		return protocol.Task{}, err
	}
	if err := work.Complete(tx, by, t, in.Completion); err != nil {
		return protocol.Task{}, err
	}
	if err := tx.DeleteWorkflowRun(t.Number); err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

func runningWorkflow(tx *store.Tx, by *store.Actor, fence protocol.Fence) (*store.Task, *store.WorkflowRun, error) {
	t, err := work.Held(&tx.Reader, by, fence)
	if err != nil {
		return nil, nil, err
	}
	run, err := tx.WorkflowRun(t)
	if err == nil && run == nil {
		err = protocol.Conflict.Errorf("task %d has no workflow; start one first", t.Number)
	}
	return t, run, err
}
