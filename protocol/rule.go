package protocol

import (
	"cmp"
)

// Operations on rules. A rule's name, or the first eight digits of its id, works wherever its id does.
var (
	RulesList = declare[None, []Rule](Spec{Name: "rules.list", Route: "GET /automations", Role: Admin,
		Help: "List rules, in the order in which they run."})
	RulesGet = declare[ByID, Rule](Spec{Name: "rules.get", Route: "GET /automations/{id}", Role: Admin,
		Help: "Read a rule."})
	RulesCreate = declare[NewRule, Rule](Spec{Name: "rules.create", Route: "POST /automations", Role: Admin, Creates: true,
		Help: "Add a rule. It reacts to events from now on."})
	RulesUpdate = declare[RuleEdit, Rule](Spec{Name: "rules.update", Route: "PUT /automations/{id}", Role: Admin,
		Help: "Change a rule. Setting active to true also forgets its failures."})
	RulesDelete = declare[ByID, OK](Spec{Name: "rules.delete", Route: "DELETE /automations/{id}", Role: Admin,
		Help: "Remove a rule and its runs."})
	RulesRuns = declare[LogPage, []RuleRun](Spec{Name: "rules.runs", Route: "GET /automations/{id}/runs", Role: Admin,
		Help: "List a rule's runs, newest first."})
	RulesTest = declare[RuleTest, RuleReplay](Spec{Name: "rules.test", Route: "POST /automations/test", Role: Admin, ReadOnly: true,
		Help: "Replay past events through a rule or a draft, and say what it would have done. Nothing changes."})
	TasksOrigin = declare[ByID, TaskOrigin](Spec{Name: "tasks.origin", Route: "GET /tasks/{id}/origin", Role: Worker,
		Help: "Say who or what made a task: a caller, an ingress source, a recurrence, or a rule and its event."})
)

// Events about rules carry a [Subject].
const (
	RuleCreated  EventType = "rule.created"
	RuleUpdated  EventType = "rule.updated"
	RuleDeleted  EventType = "rule.deleted"
	RuleDisabled EventType = "rule.disabled" // by its failures; the note is the last of them
	RuleRan      EventType = "rule.ran"      // on the task; the note is the run's status
)

// Limits on automation.
const (
	MaxSetupName      = 80   // of a rule or an ingress source
	MaxSetups         = 1000 // rules; ingress sources; one creator's recurrences
	MaxConditions     = 10
	MaxActions        = 5
	MaxCascadeDepth   = 3
	MaxCascadeActions = 25
	FailuresToDisable = 10
)

// RuleEvents lists the events that a rule can react to.
var RuleEvents = []EventType{
	TaskCreated, TaskUpdated, TaskCompleted, TaskDeleted, TaskAssigned, TaskDelegated, TaskCommented, TaskClaimed,
	TaskReleased, TaskStateChanged, TaskLinked, TaskLeaseExpired, TaskRejected, EvidenceContradicted,
}

// RulePlaceholders lists what an action's content and description can expand.
var RulePlaceholders = []string{
	"event", "task.id", "task.number", "task.content", "task.priority", "task.project_id", "task.labels", "task.due_date",
}

// Rule reacts to an event about a task.
type Rule struct {
	Resource
	Name string `json:"name"`
	RuleLogic
	Summary      string `json:"summary"` // the logic on one line, with names in place of ids
	RunCount     int64  `json:"run_count"`
	FailureCount int    `json:"failure_count"` // in a row
	LastRunAt    Time   `json:"last_run_at"`
	Masking
}

// NewRule asks for a rule.
type NewRule struct {
	Name string `json:"name"`
	RuleLogic
	Active *bool `json:"active,omitzero"`
}

// Validate implements [Validator].
func (r NewRule) Validate() error {
	return cmp.Or(RequireLine("name", r.Name, MaxSetupName), r.RuleLogic.Validate())
}

// RuleEdit changes the fields that are present. A list is replaced whole.
type RuleEdit struct {
	ID         ID               `json:"id"`
	Name       Opt[string]      `json:"name,omitzero"`
	Event      Opt[EventType]   `json:"event,omitzero"`
	Conditions Opt[[]Condition] `json:"conditions,omitzero"`
	Actions    Opt[[]Action]    `json:"actions,omitzero"`
	Active     *bool            `json:"active,omitzero"`
}

// RunStatus is how a run, or one action of it, ended.
type RunStatus string

// The statuses, from best to worst. A run has the worst of its actions'.
const (
	RunSucceeded      RunStatus = "success"
	RunSkippedClaimed RunStatus = "skipped_claimed"
	RunSkippedLimit   RunStatus = "skipped_limit"
	RunFailed         RunStatus = "failed"
)

// RuleRun is one reaction of a rule.
type RuleRun struct {
	ID         ID             `json:"id"`
	RuleID     ID             `json:"automation_id"`
	Event      EventType      `json:"event"`
	EventSeq   int64          `json:"event_seq"`
	OriginSeq  int64          `json:"origin_seq"` // the event that began the cascade
	TaskID     ID             `json:"task_id"`
	TaskNumber int64          `json:"task_number"`
	Depth      int            `json:"depth"` // 1 for a reaction to the event that began it
	Status     RunStatus      `json:"status"`
	Actions    []ActionResult `json:"actions"`
	CreatedAt  Time           `json:"created_at"`
}

// ActionResult says what one action did, or why it did nothing.
type ActionResult struct {
	Type   ActionType `json:"type"`
	Status RunStatus  `json:"status"`
	Detail string     `json:"detail"`
}

// RuleTest names a stored rule, or gives the logic of a draft.
type RuleTest struct {
	ID ID `json:"id,omitzero"`
	RuleLogic
	Limit int `json:"limit,omitzero"` // how many of the latest events of the rule's type to replay
}

// Validate implements [Validator].
func (t RuleTest) Validate() error {
	if t.ID != "" {
		return Paging{Limit: t.Limit}.Validate()
	}
	return cmp.Or(Paging{Limit: t.Limit}.Validate(), t.RuleLogic.Validate())
}

// RuleReplay is what a rule would have done. Conditions are tested against tasks as they are now.
type RuleReplay struct {
	Summary    string        `json:"summary"`
	Replayed   int           `json:"replayed"`    // events of the rule's type
	PassedOver int           `json:"passed_over"` // of those, ingress tasks that would match if the rule opted in
	Runs       []ReplayedRun `json:"runs"`        // newest first
}

// ReplayedRun is a run that did not happen. Its time is the event's, and its details may quote the task.
type ReplayedRun struct {
	RuleRun
	Content   string `json:"content"` // of the task
	Untrusted bool   `json:"untrusted"`
}

// TaskOrigin says where a task came from. A name is null once what it named has been removed.
type TaskOrigin struct {
	TaskID     ID     `json:"task_id"`
	TaskNumber int64  `json:"task_number"`
	CreatedAt  Time   `json:"created_at"`
	CreatedBy  Actor  `json:"created_by"`
	SourceID   ID     `json:"source_ingress_id"`
	SourceName Text   `json:"source_name"`
	Recurrence ID     `json:"source_recurrence_id"`
	Cause      *Cause `json:"cause"`
	RuleName   Text   `json:"rule_name"`
	// The event that the rule reacted to, and its task.
	Event           Text  `json:"event"`
	EventTaskNumber int64 `json:"event_task_number,omitzero"`
}
