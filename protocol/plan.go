package protocol

import "cmp"

// Operations on plans and drafts.
var (
	PlansCreate = declare[NewPlan, Task](Spec{Name: "plans.create", Route: "POST /plans", Role: Worker, Creates: true,
		MaxBytes: 3 * MaxPlanBytes, // with room for escapes
		Help:     "Make a parent task and its parts from Markdown, all or nothing, as drafts until a person approves them."})
	PlansGet = declare[ByID, Plan](Spec{Name: "plans.get", Route: "GET /tasks/{id}/plan", Role: Worker,
		Help: "Read the plan that a task belongs to, with what each part waits for."})
	PlansApprove = declare[Approval, Task](Spec{Name: "plans.approve", Route: "POST /tasks/{id}/approve", Role: Operator,
		Help: "Put a draft, and all its parts, into the queue."})
)

// Events about drafts carry a [TaskChange], and are on the plan's parent alone. Each task's [TaskCreated] follows the
// approval, so no rule or webhook takes a draft for work.
const (
	TaskDrafted  EventType = "task.drafted"
	TaskApproved EventType = "task.approved"
)

// Limits of a plan.
const (
	MaxPlanBytes = 4 << 20
	MaxPlanParts = 5000
)

// NewPlan asks for a plan.
type NewPlan struct {
	Markdown  string `json:"markdown"`
	Title     string `json:"title,omitzero"` // for Markdown that has none
	ProjectID ID     `json:"project_id,omitzero"`
	Approve   bool   `json:"approve,omitzero"` // operators only
	Under     *Fence `json:"under,omitzero"`   // see [NewTask]
}

// Validate implements [Validator].
func (p NewPlan) Validate() error {
	if len(p.Markdown) > MaxPlanBytes {
		return TooLarge.Errorf("the plan is larger than the limit of %d bytes; split it", MaxPlanBytes)
	}
	return cmp.Or(RequireText("the plan", p.Markdown, MaxPlanBytes), CheckText("title", p.Title, MaxContent))
}

// Plan is a task with all that lies below it. A draft that was made alone is a plan with no parts.
type Plan struct {
	PlanTask
	Parts []PlanTask `json:"parts"` // those that the caller may read, in the order in which they were written
	// Outside lists the tasks beyond the plan that it waits for.
	Outside []TaskSummary `json:"outside"`
	// Version changes whenever a task of the plan is edited, added or dropped. See [Approval].
	Version string `json:"version"`
}

// PlanTask is a task of a plan.
type PlanTask struct {
	Task
	After []int64 `json:"after"` // the numbers of the tasks that it depends on
}

// Approval approves a draft.
type Approval struct {
	ID ID `json:"id"`
	// Version, if given, binds the approval to the [Plan] that the person read. No key can change a draft in any case.
	Version string `json:"version,omitzero"`
}
