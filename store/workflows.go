package store

import "delta/protocol"

// WorkflowRun is how far a task's workflow has come.
type WorkflowRun struct {
	Task        int64
	Round       int
	Workflow    string
	Input       string
	Checkpoints []protocol.Checkpoint
}

const workflowRunColumns = "task, round, workflow, input, checkpoints"

func (w *WorkflowRun) fields() []any {
	return []any{&w.Task, &w.Round, &w.Workflow, &w.Input, asJSON(&w.Checkpoints)}
}

// WorkflowRun returns the workflow that was started since the task was last handed in, or nil.
func (r *Reader) WorkflowRun(t *Task) (*WorkflowRun, error) {
	return first(r, (*WorkflowRun).fields, "SELECT "+workflowRunColumns+" FROM workflow_runs WHERE task = ? AND round = ?", t.Number, t.Completions)
}

// SaveWorkflowRun replaces a task's workflow run.
func (tx *Tx) SaveWorkflowRun(w *WorkflowRun) error {
	return tx.exec("INSERT INTO workflow_runs ("+workflowRunColumns+") VALUES ("+marks(5)+") ON CONFLICT (task) DO UPDATE SET "+
		"round = excluded.round, workflow = excluded.workflow, input = excluded.input, checkpoints = excluded.checkpoints", w.fields()...)
}

// DeleteWorkflowRun removes a task's workflow run.
func (tx *Tx) DeleteWorkflowRun(task int64) error {
	return tx.exec("DELETE FROM workflow_runs WHERE task = ?", task)
}
