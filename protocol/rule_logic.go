package protocol

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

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
	OneOf     Comparison = "in" // a filter's; its value lists values, with commas between them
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
		ProjectID: a.ProjectID, AssignedTo: a.Agent(), Review: a.Review,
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
