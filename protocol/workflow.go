package protocol

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// Operations on the workflow that a task's holder is running.
var (
	WorkflowsGet = declare[ByID, WorkflowProgress](Spec{Name: "workflows.get", Route: "GET /tasks/{id}/workflow", Role: Worker,
		Help: "Read how far a task's workflow has come."})
	WorkflowsStart = declare[WorkflowStart, OK](Spec{Name: "workflows.start", Route: "POST /tasks/{id}/workflow", Role: Worker, Creates: true,
		Help: "Start a workflow on a task that the caller holds."})
	WorkflowsCheckpoint = declare[NewCheckpoint, OK](Spec{Name: "workflows.checkpoint", Route: "POST /tasks/{id}/workflow/checkpoints", Role: Worker, Creates: true,
		Help: "Record a finished step, so that the next holder resumes after it."})
	WorkflowsClose = declare[WorkflowClosing, Task](Spec{Name: "workflows.close", Route: "POST /tasks/{id}/workflow/close", Role: Worker,
		Help: "Write the workflow's commit and complete its task: both or neither."})
)

// Events about workflows carry a [WorkflowChange].
const (
	WorkflowStarted      EventType = "workflow.started"
	WorkflowCheckpointed EventType = "workflow.checkpointed"
)

// Limits on workflows.
const (
	MaxWorkflowSteps      = 50
	MaxWorkflowInputBytes = 64 << 10
	MaxStepResult         = 5000
)

// WorkflowChange is the data of an event about a workflow.
type WorkflowChange struct {
	Workflow string `json:"workflow"`
	Step     string `json:"step,omitzero"`
}

// WorkflowProgress is what a task's holders have done of a workflow. It lasts until the task is handed in.
type WorkflowProgress struct {
	Workflow    Text           `json:"workflow"` // null if none has been started
	Input       jsontext.Value `json:"input"`
	Checkpoints []Checkpoint   `json:"checkpoints"`
}

// Checkpoint is a finished step.
type Checkpoint struct {
	Step     string     `json:"step"`
	Result   string     `json:"result,omitzero"`
	Evidence []Evidence `json:"evidence,omitzero"`
}

// WorkflowStart starts a workflow on the fenced task.
type WorkflowStart struct {
	Fence
	Workflow string         `json:"workflow"`
	Input    jsontext.Value `json:"input,omitzero"`
}

// Validate implements [Validator].
func (s WorkflowStart) Validate() error {
	if len(s.Input) > MaxWorkflowInputBytes {
		return Invalid.Errorf("input has %d bytes; at most %d are allowed", len(s.Input), MaxWorkflowInputBytes)
	}
	return RequireLine("workflow", s.Workflow, MaxName)
}

// NewCheckpoint records the next step of the fenced task's workflow.
type NewCheckpoint struct {
	Fence
	Checkpoint
}

// Validate implements [Validator].
func (c NewCheckpoint) Validate() error {
	return cmp.Or(RequireLine("step", c.Step, MaxName), CheckText("result", c.Result, MaxStepResult), Completion{Evidence: c.Evidence}.Validate())
}

// WorkflowClosing ends the fenced task's workflow.
type WorkflowClosing struct {
	Completion
	Notes string `json:"notes,omitzero" mask:"all"` // of the commit
}

// Validate implements [Validator].
func (c WorkflowClosing) Validate() error {
	return cmp.Or(c.Completion.Validate(), CheckText("notes", c.Notes, MaxCommitNotes))
}
