package protocol

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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

// Upkeep is what rules, ingress sources and recurrences have in common.
type Upkeep struct {
	ID        ID    `json:"id"`
	Active    bool  `json:"active"`
	CreatedBy Actor `json:"created_by"`
	Protected bool  `json:"protected"` // a person made or changed it, so no key can
	CreatedAt Time  `json:"created_at"`
	UpdatedAt Time  `json:"updated_at"`
}

// Rule reacts to an event about a task.
type Rule struct {
	Upkeep
	Name string `json:"name"`
	RuleLogic
	Summary      string `json:"summary"` // the logic on one line, with names in place of ids
	RunCount     int64  `json:"run_count"`
	FailureCount int    `json:"failure_count"` // in a row
	LastRunAt    Time   `json:"last_run_at"`
}

// RuleLogic says when a rule runs and what it does. All conditions must hold, and actions run in order.
type RuleLogic struct {
	Event      EventType   `json:"event"`
	Conditions []Condition `json:"conditions"`
	Actions    []Action    `json:"actions"`
}

// Validate implements [Validator].
func (l RuleLogic) Validate() error {
	if len(l.Actions) == 0 {
		return Invalid.Errorf("actions is required; give 1 to %d", MaxActions)
	}
	return cmp.Or(
		RequireOneOf("event", l.Event, RuleEvents...),
		checkEach("conditions", l.Conditions, MaxConditions),
		checkEach("actions", l.Actions, MaxActions),
	)
}

func checkEach[T Validator](field string, items []T, most int) error {
	if err := CheckCount(field, len(items), most); err != nil {
		return err
	}
	for i, item := range items {
		if err := item.Validate(); err != nil {
			return Invalid.Errorf("%s.%d: %v", field, i, err)
		}
	}
	return nil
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

// Field is what a condition looks at.
type Field string

// The fields.
const (
	FieldLabel    Field = "label"
	FieldPriority Field = "priority"
	FieldProject  Field = "project_id"
	FieldAssignee Field = "assigned_to_agent_id"
	FieldCreator  Field = "created_by_agent_id"
	FieldSource   Field = "source"
)

// Comparison is the operator of a condition or a filter.
type Comparison string

// The comparisons.
const (
	Has       Comparison = "has"
	NotHas    Comparison = "not_has"
	Eq        Comparison = "eq"
	Neq       Comparison = "neq"
	Gte       Comparison = "gte"
	Lte       Comparison = "lte"
	IsNull    Comparison = "is_null"
	NotNull   Comparison = "not_null"
	Exists    Comparison = "exists"
	NotExists Comparison = "not_exists"
)

// check refuses a comparison outside a vocabulary, and a value that is missing or has no place.
func (c Comparison) check(value Value, allowed ...Comparison) error {
	takesValue := !slices.Contains([]Comparison{IsNull, NotNull, Exists, NotExists}, c)
	switch err := RequireOneOf("op", c, allowed...); {
	case err != nil:
		return err
	case takesValue && value.IsZero():
		return Invalid.Errorf("%s needs a value", c)
	case !takesValue && !value.IsZero():
		return Invalid.Errorf("%s takes no value", c)
	}
	return CheckText("value", value.Text, MaxNote)
}

// Condition is one test of a task.
type Condition struct {
	Field Field      `json:"field"`
	Op    Comparison `json:"op"`
	Value Value      `json:"value,omitzero"`
}

// Validate implements [Validator].
func (c Condition) Validate() error {
	switch c.Field {
	case FieldLabel:
		return cmp.Or(c.Op.check(c.Value, Has, NotHas), RequireLine("value", c.Value.Text, MaxName))
	case FieldPriority:
		priority, err := strconv.Atoi(c.Value.Text)
		if err != nil || priority < FirstPriority || priority > LastPriority {
			return Invalid.Errorf("a priority is a whole number from %d to %d, not %.40q", FirstPriority, LastPriority, c.Value.Text)
		}
		return c.Op.check(c.Value, Eq, Neq, Gte, Lte)
	case FieldSource:
		return cmp.Or(c.Op.check(c.Value, Eq, Neq), RequireOneOf("value", c.Value.Text, IngressLabel))
	case FieldProject, FieldAssignee, FieldCreator:
		if c.Value == StringValue("") {
			return Invalid.Errorf("value must not be empty; is_null and not_null test for no %s", c.Field)
		}
		return c.Op.check(c.Value, Eq, Neq, IsNull, NotNull)
	}
	return RequireOneOf("field", c.Field, FieldLabel, FieldPriority, FieldProject, FieldAssignee, FieldCreator, FieldSource)
}

// ActionType says what an action does.
type ActionType string

// The types of action.
const (
	DoAssign          ActionType = "assign"
	DoSetPriority     ActionType = "set_priority"
	DoAddLabel        ActionType = "add_label"
	DoAddComment      ActionType = "add_comment"
	DoCreateTask      ActionType = "create_task"
	DoDelegate        ActionType = "delegate"
	DoRequireEvidence ActionType = "set_evidence_policy"
	DoRequireReview   ActionType = "require_review"
)

// ActionTypes lists the types of action.
var ActionTypes = []ActionType{DoAssign, DoSetPriority, DoAddLabel, DoAddComment, DoCreateTask, DoDelegate, DoRequireEvidence, DoRequireReview}

// Action is one step of a rule. Each type reads the fields that concern it.
type Action struct {
	Type        ActionType `json:"type"`
	AgentID     ID         `json:"agent_id,omitzero"`
	Priority    *int       `json:"priority,omitzero"`
	Label       string     `json:"label,omitzero"`
	Content     Template   `json:"content,omitzero"`
	Description Template   `json:"description,omitzero"`
	Labels      []string   `json:"labels,omitzero"`
	ProjectID   ID         `json:"project_id,omitzero"`
	AssignedTo  ID         `json:"assigned_to_agent_id,omitzero"`
	Review      bool       `json:"review,omitzero"`
	Policy      string     `json:"policy,omitzero"`
}

// Agent is the agent to which the action gives work, if any.
func (a Action) Agent() ID { return cmp.Or(a.AgentID, a.AssignedTo) }

// NewTask returns the fields of the task that the action makes, with its templates not yet filled in.
func (a Action) NewTask() TaskFields {
	return TaskFields{
		Content: string(a.Content), Description: string(a.Description), Priority: a.Priority, Labels: a.Labels,
		ProjectID: a.ProjectID, AssignedTo: cmp.Or(a.AgentID, a.AssignedTo), Review: a.Review,
	}
}

// Validate implements [Validator].
func (a Action) Validate() error {
	if slices.ContainsFunc(append([]string{a.Label}, a.Labels...), IsIngressLabel) {
		return Invalid.Errorf("only the daemon sets the label %q, on what came from outside; leave it out", IngressLabel)
	}
	for _, name := range slices.Concat(a.Content.Names(), a.Description.Names()) {
		if err := RequireOneOf("a placeholder", name, RulePlaceholders...); err != nil {
			return err
		}
	}
	switch a.Type {
	case DoAssign:
		return RequireText("agent_id", a.AgentID, MaxName)
	case DoSetPriority:
		if a.Priority == nil {
			return Invalid.Errorf("priority is required")
		}
		return CheckRange("priority", *a.Priority, FirstPriority, LastPriority)
	case DoAddLabel:
		return RequireLine("label", a.Label, MaxName)
	case DoAddComment:
		return RequireText("content", a.Content, MaxComment)
	case DoCreateTask:
		return a.NewTask().Validate()
	case DoDelegate:
		return cmp.Or(RequireText("agent_id", a.AgentID, MaxName), a.NewTask().Validate())
	case DoRequireEvidence:
		return RequireOneOf("policy", a.Policy, EvidenceRequired)
	default:
		return RequireOneOf("type", a.Type, ActionTypes...)
	}
}

// IsIngressLabel reports whether a label is, in any spelling, the one that only the daemon sets.
func IsIngressLabel(label string) bool {
	return strings.EqualFold(strings.TrimSpace(label), IngressLabel)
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

// LogPage selects part of the log of a rule or an ingress source.
type LogPage struct {
	ID ID `json:"id"`
	Paging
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
