package protocol

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// Operations on one task.
var (
	TasksCreate = declare[NewTask, Task](Spec{Name: "tasks.create", Route: "POST /tasks", Role: Worker, Creates: true,
		Help: "Add a task to the queue."})
	TasksGet = declare[ByID, TaskDetail](Spec{Name: "tasks.get", Route: "GET /tasks/{id}", Role: Worker,
		Help: "Read a task with its comments, questions and dependencies."})
	TasksUpdate = declare[TaskEdit, Task](Spec{Name: "tasks.update", Route: "PUT /tasks/{id}", Role: Worker,
		Help: "Change a task. An absent field is kept, and null clears one."})
	TasksDelete = declare[Fence, OK](Spec{Name: "tasks.delete", Route: "DELETE /tasks/{id}", Role: Worker,
		Help: "Delete a task. Its history stays."})
	TasksDelegate = declare[Delegation, Task](Spec{Name: "tasks.delegate", Route: "POST /tasks/{id}/delegate", Role: Worker, Creates: true,
		Help: "Make a child task. The parent's lease ends, and it opens again when its children are done."})
	TasksChain = declare[ByID, Chain](Spec{Name: "tasks.chain", Route: "GET /tasks/{id}/chain", Role: Worker,
		Help: "List the root of a task's delegation and all its descendants."})
	TasksChildren = declare[ByID, []Task](Spec{Name: "tasks.children", Route: "GET /tasks/{id}/children", Role: Worker,
		Help: "List a task's direct children."})
)

// Status is where a task is in its life.
type Status string

// The statuses of a task.
const (
	Open      Status = "open"
	Claimed   Status = "claimed"
	Delegated Status = "delegated"
	InReview  Status = "in_review"
	Completed Status = "completed"
)

// Stage is the part of the queue that a task is in. It says more than the status: why an open task cannot be claimed.
type Stage string

// The stages. The first six are those of an open task.
const (
	StageDraft        Stage = "draft"    // it waits for a person to approve it
	StageReady        Stage = "ready"    // anyone may claim it
	StageReserved     Stage = "reserved" // its assignee may claim it
	StageBlocked      Stage = "blocked"  // it waits for a dependency
	StageAsking       Stage = "asking"   // it waits for a person's answer, and perhaps a dependency too
	StageParked       Stage = "parked"   // it waits for a person to let it go on, whatever else it waits for
	StageClaimed      Stage = "claimed"
	StageDelegated    Stage = "delegated"
	StageInReview     Stage = "in_review"
	StageLanding      Stage = "landing" // it is completed, and its change has yet to reach the base branch
	StageCompleted    Stage = "completed"
	StageConversation Stage = "conversation"
	StageDeleted      Stage = "deleted"
)

// Task conventions.
const (
	FirstPriority    = 1
	DefaultPriority  = 3
	LastPriority     = 4
	IngressLabel     = "ingress"
	EvidenceRequired = "required"
)

// Task is a unit of work.
type Task struct {
	ID          ID       `json:"id"`
	Number      int64    `json:"number"`
	Content     string   `json:"content"`
	Description Text     `json:"description"`
	Priority    int      `json:"priority"`
	Labels      []string `json:"labels"`
	DueDate     Text     `json:"due_date"`
	ProjectID   ID       `json:"project_id"`
	ProjectName Text     `json:"project_name"`
	Status      Status   `json:"status"`
	Stage       Stage    `json:"stage"`
	CreatedAt   Time     `json:"created_at"`
	UpdatedAt   Time     `json:"updated_at"`
	Revision    int64    `json:"revision"`

	CreatedBy   ID `json:"created_by_agent_id"`
	AssignedTo  ID `json:"assigned_to_agent_id"`
	Accountable ID `json:"accountable_agent_id"`
	// CreatedByOperator is set instead of CreatedBy when a person made the task.
	CreatedByOperator ID `json:"created_by_operator_id,omitzero"`

	ParentTaskID    ID  `json:"parent_task_id"`
	ParentID        ID  `json:"parent_id"`
	DelegatedFrom   ID  `json:"delegated_from_task_id"`
	RootTaskID      ID  `json:"root_task_id"`
	DelegationDepth int `json:"delegation_depth"`
	DelegatedBy     ID  `json:"delegated_by_agent_id"`
	// Plan marks the parent of a plan, which is never claimed, and is completed with its last part.
	Plan       bool   `json:"plan,omitzero"`
	ApprovedBy string `json:"approved_by,omitzero"` // an operator's name, where the task was a draft

	ClaimedBy       ID    `json:"claimed_by_agent_id"`
	ClaimedAt       Time  `json:"claimed_at"`
	LeaseExpiresAt  Time  `json:"lease_expires_at"`
	LeaseSeconds    int   `json:"lease_seconds,omitzero"`
	LastActivityAt  Time  `json:"last_activity_at,omitzero"`
	ClaimGeneration int64 `json:"claim_generation"`
	SessionState    State `json:"session_state"`
	SessionDetail   Text  `json:"session_state_detail"`
	HandoffNote     Text  `json:"handoff_note"`
	HandoffState    State `json:"handoff_state"`
	HandoffBy       ID    `json:"handoff_by_agent_id"`
	// HandoffByOperator is a name, set instead of HandoffBy when the note is a person's.
	HandoffByOperator string `json:"handoff_by_operator,omitzero"`
	ReopenCount       int    `json:"reopen_count"`

	Completed      bool      `json:"completed"`
	CompletedAt    Time      `json:"completed_at"`
	CompletedBy    ID        `json:"completed_by_agent_id"`
	EvidencePolicy Text      `json:"evidence_policy"`
	Evidence       Evidences `json:"completion_evidence"`
	Review         bool      `json:"review"`
	AcceptedBy     string    `json:"accepted_by,omitzero"` // an operator's name
	// Landing is waiting or landed where an accepted change goes to a base branch. [LandingsList] says more.
	Landing LandingStatus `json:"landing,omitzero"`

	// Why an open task cannot be claimed.
	Blockers         int  `json:"blockers,omitzero"`
	PendingDecisions int  `json:"pending_decisions,omitzero"`
	Parked           bool `json:"parked,omitzero"`
	Failures         int  `json:"failures,omitzero"`
	// ParkedBy is the name of the operator who has put the task on hold.
	ParkedBy string `json:"parked_by,omitzero"`

	Context        jsontext.Value `json:"context"`
	ContextVersion int64          `json:"context_version"`
	// The source of each key of Context, and the flags of those that have any.
	ContextSources map[string]FactSource `json:"context_sources,omitzero"`
	ContextFlags   map[string][]string   `json:"context_flags,omitzero"`

	// SourceIngress marks the task's text as untrusted, for good.
	SourceIngress    ID `json:"source_ingress_id"`
	SourceRecurrence ID `json:"source_recurrence_id"`
	// Conversation marks the task that stands for an agent's conversation. It is never in the queue.
	Conversation bool `json:"conversation,omitzero"`

	// Decisions holds the task's questions and answers, on a claim, a report of waiting_input and a read of the one task.
	Decisions []Decision `json:"decisions,omitzero"`
	Masking
}

// Untrusted reports whether the task's text may have come from outside.
func (t *Task) Untrusted() bool { return t.SourceIngress != "" }

// MarkFact notes the source and flags of a key of the task's context.
func (t *Task) MarkFact(key string, p Provenance) {
	if t.ContextSources == nil {
		t.ContextSources = map[string]FactSource{}
	}
	t.ContextSources[key] = p.Source
	if flags := p.Flags(); flags != nil {
		if t.ContextFlags == nil {
			t.ContextFlags = map[string][]string{}
		}
		t.ContextFlags[key] = flags
	}
}

// Fence names the task and the claim under which it was read.
func (t *Task) Fence() Fence { return Fence{ID: t.ID, Generation: new(t.ClaimGeneration)} }

// Fence names the task that a write changes. With a generation, the write is refused unless that claim is live.
type Fence struct {
	ID         ID     `json:"id"`
	Generation *int64 `json:"claim_generation,omitzero"`
}

// Fenced returns the fence of any input that embeds one.
func (f *Fence) Fenced() *Fence { return f }

// NoClaim is the generation that a process names when it holds no claim on the task. The write is then refused if the
// caller's key holds one, because that claim is another process's.
const NoClaim int64 = -1

// TaskDetail is a task with all that hangs on it.
type TaskDetail struct {
	Task
	Comments   []Comment     `json:"comments"`
	Subtasks   []Task        `json:"subtasks"` // always empty: Delta has child tasks instead
	DependsOn  []ID          `json:"depends_on"`
	Requires   []TaskSummary `json:"requires"`   // the tasks in DependsOn
	Dependents []TaskSummary `json:"dependents"` // the first 500
	NotReady   Text          `json:"not_ready"`  // why it cannot be claimed now
}

// TaskSummary points at a task. Content is empty where the caller may not read that task.
type TaskSummary struct {
	ID        ID     `json:"id"`
	Number    int64  `json:"number"`
	Content   Text   `json:"content"`
	Status    Status `json:"status"`
	Untrusted bool   `json:"untrusted"`
}

// TaskFields are the fields that a caller gives a new task.
type TaskFields struct {
	Content        string   `json:"content"`
	Description    string   `json:"description,omitzero"`
	Priority       *int     `json:"priority,omitzero"`
	Labels         []string `json:"labels,omitzero"`
	DueDate        string   `json:"due_date,omitzero"`
	ProjectID      ID       `json:"project_id,omitzero"`
	AssignedTo     ID       `json:"assigned_to_agent_id,omitzero"`
	EvidencePolicy string   `json:"evidence_policy,omitzero"`
	DependsOn      []ID     `json:"depends_on,omitzero"`
	Review         bool     `json:"review,omitzero"`
}

// Validate implements [Validator].
func (f TaskFields) Validate() error {
	return cmp.Or(
		RequireText("content", f.Content, MaxContent),
		CheckText("description", f.Description, MaxDescription),
		CheckGivenRange("priority", f.Priority, FirstPriority, LastPriority),
		CheckLabels(f.Labels),
		CheckDate("due_date", f.DueDate),
		CheckOneOf("evidence_policy", f.EvidencePolicy, EvidenceRequired),
		CheckCount("depends_on", len(f.DependsOn), MaxDependencies),
	)
}

// NewTask asks for a task.
type NewTask struct {
	TaskFields
	// Under names the claim that the caller is working under. An agent that holds ingress work needs a clean one to
	// make a task that is trusted. With no generation it may name ingress work that the caller has held.
	Under *Fence `json:"under,omitzero"`
	// Draft keeps the task out of the queue until a person approves it. The daemon may set it for a run's command.
	Draft bool `json:"draft,omitzero"`
}

// Delegation asks for a child of the fenced task.
type Delegation struct {
	Fence
	TaskFields
}

// TaskEdit changes the fields that are present.
type TaskEdit struct {
	Fence
	ExpectedRevision *int64        `json:"expected_revision,omitzero"`
	Content          Opt[string]   `json:"content,omitzero"`
	Description      Opt[string]   `json:"description,omitzero"`
	Priority         Opt[*int]     `json:"priority,omitzero"`
	Labels           Opt[[]string] `json:"labels,omitzero"`
	DueDate          Opt[string]   `json:"due_date,omitzero"`
	ProjectID        Opt[ID]       `json:"project_id,omitzero"`
	AssignedTo       Opt[ID]       `json:"assigned_to_agent_id,omitzero"`
	EvidencePolicy   Opt[string]   `json:"evidence_policy,omitzero"`
	DependsOn        Opt[[]ID]     `json:"depends_on,omitzero"`
	Review           Opt[bool]     `json:"review,omitzero"`
}

// Validate implements [Validator].
func (e TaskEdit) Validate() error {
	return TaskFields{
		Content: e.Content.Or("unchanged"), Description: e.Description.Value, Priority: e.Priority.Value,
		Labels: e.Labels.Value, DueDate: e.DueDate.Value, EvidencePolicy: e.EvidencePolicy.Value, DependsOn: e.DependsOn.Value,
	}.Validate()
}

// Chain is a delegation tree, by depth and then age. The counts include tasks that the caller may not read.
type Chain struct {
	RootID         ID     `json:"root_id"`
	Chain          []Task `json:"chain"`
	Depth          int    `json:"depth"`
	CompletedCount int    `json:"completed_count"`
	TotalCount     int    `json:"total_count"`
}
