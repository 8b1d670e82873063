package protocol

// Operations that sum things up.
var (
	FleetAttention = declare[None, Attention](Spec{Name: "fleet.attention", Route: "GET /fleet/attention", Role: Worker,
		Help: "List unfinished tasks that look stuck. A worker sees only its own."})
	FiguresStats = declare[None, Stats](Spec{Name: "stats", Route: "GET /stats", Role: Worker,
		Help: "Count tasks. A worker's counts cover only its own."})
	FiguresUsage = declare[None, Usage](Spec{Name: "usage", Route: "GET /usage", Role: Worker,
		Help: "Report usage in the form that Delega's clients read. Delta sets no quotas."})
	HealthCheck = declare[None, Health](Spec{Name: "health", Route: "GET /health", Role: Anyone,
		Help: "Say that the daemon is up."})
)

// Attention holds up to 500 tasks in each bucket.
type Attention struct {
	Count   int     `json:"count"`
	Buckets Buckets `json:"buckets"`
}

// Buckets sort stuck tasks by symptom.
type Buckets struct {
	AbandonedClaims []Task `json:"abandoned_claims"`
	SilentHolders   []Task `json:"silent_holders"`
	Errored         []Task `json:"errored"`
	WaitingInput    []Task `json:"waiting_input"`
	Overdue         []Task `json:"overdue"`
	Looping         []Task `json:"looping"`
}

// Stats counts tasks and agents. Days are those of the daemon's time zone.
type Stats struct {
	Total          int            `json:"total"`
	TotalTasks     int            `json:"total_tasks"`
	CompletedTasks int            `json:"completed_tasks"`
	PendingTasks   int            `json:"pending_tasks"`
	CompletedToday int            `json:"completed_today"`
	DueToday       int            `json:"due_today"`
	Overdue        int            `json:"overdue"`
	ByProject      map[string]int `json:"by_project"` // unfinished tasks, by the project's name
	ByStatus       map[Status]int `json:"by_status"`
	TotalAgents    int            `json:"total_agents"`
	ActiveAgents   int            `json:"active_agents"`
}

// Usage reports counts beside limits, which are all null.
type Usage struct {
	Plan            string `json:"plan"`
	TaskCountMonth  int    `json:"task_count_month"`
	TaskLimit       *int   `json:"task_limit"`
	ResetDate       Time   `json:"reset_date"`
	AgentCount      int    `json:"agent_count"`
	AgentLimit      *int   `json:"agent_limit"`
	WebhookCount    int    `json:"webhook_count"`
	WebhookLimit    *int   `json:"webhook_limit"`
	ProjectCount    int    `json:"project_count"`
	ProjectLimit    *int   `json:"project_limit"`
	RateLimitRPM    int    `json:"rate_limit_rpm,omitzero"`
	MaxContentChars int    `json:"max_content_chars"`
}

// Health says that the daemon answers.
type Health struct {
	Status    string `json:"status"`
	Version   string `json:"version"`
	Timestamp Time   `json:"timestamp"`
}
