package protocol

// Operations on what runs have used.
var (
	CostsList = declare[CostQuery, Costs](Spec{Name: "costs.list", Route: "GET /costs", Role: Coordinator,
		Help: "Add up the tokens and cost of a period, by task, plan, agent, project or day."})
	CostsOfTask = declare[ByID, TaskCost](Spec{Name: "costs.of_task", Route: "GET /tasks/{id}/cost", Role: Coordinator,
		Help: "Add up all that a task has used, alone and with its descendants."})
)

// Spent is the usage of any number of runs. A figure that none of them reported is null.
type Spent struct {
	RunUsage
	// UnpricedTokens are those of the runs that reported no price, and so are not in the cost.
	UnpricedTokens int64 `json:"unpriced_tokens"`
}

// Words is the sum in short, and says where the cost leaves tokens out.
func (s Spent) Words() string {
	if s.CostUSD == nil || s.UnpricedTokens == 0 {
		return s.RunUsage.Words()
	}
	return s.RunUsage.Words() + " (" + TokenCount(s.UnpricedTokens) + " with no price)"
}

// CostGroup is what the rows of [Costs] stand for.
type CostGroup string

// The groups.
const (
	PerTask    CostGroup = "task"
	PerPlan    CostGroup = "plan" // a task that has no parent, with all its descendants
	PerAgent   CostGroup = "agent"
	PerProject CostGroup = "project"
	PerDay     CostGroup = "day" // in the daemon's time zone
)

// CostGroups lists the groups.
var CostGroups = []CostGroup{PerDay, PerProject, PerAgent, PerPlan, PerTask}

// CostQuery selects a period, which is widened to whole quarters of an hour.
type CostQuery struct {
	Since     Time      `json:"since,omitzero"` // by default, the start of the last [DefaultCostDays] days
	Until     Time      `json:"until,omitzero"` // by default, now
	ProjectID ID        `json:"project_id,omitzero"`
	By        CostGroup `json:"by,omitzero"` // with none, there is only the total
}

// DefaultCostDays is the length of a period that has no start.
const DefaultCostDays = 30

// Validate implements [Validator].
func (q CostQuery) Validate() error {
	if q.Until != 0 && q.Until < q.Since {
		return Invalid.Errorf("until must not be before since")
	}
	return CheckOneOf("by", q.By, CostGroups...)
}

// Costs is what was used in a period.
type Costs struct {
	Since Time  `json:"since"`
	Total Spent `json:"total"`
	// Rows are the latest days, or else the dearest, at most [MaxPage] of them.
	Rows []CostRow `json:"rows"`
}

// CostRow is what one of a group used.
type CostRow struct {
	Name       string `json:"name"` // a date, a name or a task's content; empty for the tasks of no project
	TaskID     ID     `json:"task_id,omitzero"`
	TaskNumber int64  `json:"task_number,omitzero"`
	Untrusted  bool   `json:"untrusted,omitzero"`
	Spent
}

// TaskCost is all that a task has used.
type TaskCost struct {
	Own             Spent   `json:"own"`
	WithDescendants Spent   `json:"with_descendants"`
	Budget          *Budget `json:"budget"`
}
