package protocol

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Operations on the history.
var (
	EventsList = declare[EventFilter, []Event](Spec{Name: "events.list", Route: "GET /events", Role: Worker,
		Help: "List the events that the caller may see, oldest first."})
)

// EventType is a subject and what happened to it. The subject decides who may see the event.
type EventType string

// Events about tasks carry a [TaskChange].
const (
	TaskCreated      EventType = "task.created"
	TaskUpdated      EventType = "task.updated"
	TaskAssigned     EventType = "task.assigned"
	TaskDeleted      EventType = "task.deleted"
	TaskDelegated    EventType = "task.delegated" // on the child
	TaskCommented    EventType = "task.commented"
	TaskLinked       EventType = "task.linked"
	TaskUnlinked     EventType = "task.unlinked"
	TaskClaimed      EventType = "task.claimed"
	TaskReleased     EventType = "task.released"
	TaskStateChanged EventType = "task.state_changed"
	TaskLeaseExpired EventType = "task.lease_expired"
	TaskLeaseGraced  EventType = "task.lease_graced"
	TaskParked       EventType = "task.parked"
	TaskUnparked     EventType = "task.unparked"
	TaskBlocked      EventType = "task.blocked"   // a dependency or child is unfinished
	TaskUnblocked    EventType = "task.unblocked" // the last one finished
	TaskHandedIn     EventType = "task.in_review"
	TaskCompleted    EventType = "task.completed"
	TaskAccepted     EventType = "task.review_accepted"
	TaskRejected     EventType = "task.review_rejected"
	TaskReopened     EventType = "task.reopened"
	// IngressTextReplaced holds what an edit replaced in a task from outside. It has an audience of its own, because a
	// worker that may read such a task's history may not read its description.
	IngressTextReplaced EventType = "ingress.text_replaced"
)

// Events about decisions carry a [DecisionChange].
const (
	DecisionAsked     EventType = "decision.asked"
	DecisionAnswered  EventType = "decision.answered"
	DecisionWithdrawn EventType = "decision.withdrawn"
)

// These events carry a [Subject].
const (
	ClaimsPaused            EventType = "claims.paused"
	ClaimsResumed           EventType = "claims.resumed"
	ProjectCreated          EventType = "project.created"
	ProjectUpdated          EventType = "project.updated"
	ProjectDeleted          EventType = "project.deleted"
	AgentCreated            EventType = "agent.created"
	AgentUpdated            EventType = "agent.updated"
	AgentKeyRotated         EventType = "agent.key_rotated"
	AgentKeyExposed         EventType = "agent.key_exposed" // it was written into a text
	AgentDeleted            EventType = "agent.deleted"
	OperatorCreated         EventType = "operator.created"
	OperatorDeleted         EventType = "operator.deleted"
	OperatorSignedIn        EventType = "operator.signed_in"
	OperatorSignedOut       EventType = "operator.signed_out"
	OperatorTokenExposed    EventType = "operator.token_exposed"
	OperatorPassphrase      EventType = "operator.passphrase_changed"
	OperatorPassphraseReset EventType = "operator.passphrase_reset"
)

// Subject is the part of the type before the dot.
func (t EventType) Subject() string {
	subject, _, _ := strings.Cut(string(t), ".")
	return subject
}

// IsSignIn reports whether the event only says that an operator signed in or out.
func (t EventType) IsSignIn() bool { return t == OperatorSignedIn || t == OperatorSignedOut }

// Audience is who may see an event. Operators see all.
type Audience int

// The audiences.
const (
	OperatorsOnly Audience = iota
	ItsActor
	Admins
	TaskReaders
	Everyone
)

// PublicSubjects are those of the events that everyone may see. Such an event is on no task.
var PublicSubjects = []string{"project", "claims"}

// Audience says who may see events of this type. A subject that is not named here is for operators only.
func (t EventType) Audience() Audience {
	if slices.Contains(PublicSubjects, t.Subject()) {
		return Everyone
	}
	switch t.Subject() {
	case "task", "decision", "context", "evidence", "reservation", "run":
		return TaskReaders
	case "memory", "commit", "workflow", "conversation":
		return ItsActor
	case "agent", "rule", "ingress", "webhook", "recurrence":
		return Admins
	default:
		return OperatorsOnly
	}
}

// Event is one entry of the history.
type Event struct {
	Seq        int64          `json:"seq"`
	Type       EventType      `json:"type"`
	At         Time           `json:"at"`
	Actor      Actor          `json:"actor"`
	TaskID     ID             `json:"task_id"`
	TaskNumber int64          `json:"task_number,omitzero"`
	Data       jsontext.Value `json:"data"`
	Cause      *Cause         `json:"cause,omitzero"`
}

// Cause says which rule brought an event about, and in answer to what.
type Cause struct {
	Rule   ID    `json:"rule_id"`
	Event  int64 `json:"event_seq"`  // the event that the rule reacted to
	Origin int64 `json:"origin_seq"` // the event that began the cascade
	Depth  int   `json:"depth"`
}

// TaskChange is the data of an event about a task. Each type fills the fields that concern it.
type TaskChange struct {
	Content    string       `json:"content,omitzero"`
	Untrusted  bool         `json:"untrusted,omitzero"` // Content or Note may have come from outside
	Fields     []string     `json:"fields,omitzero"`    // the names of those that were edited
	Status     Status       `json:"status,omitzero"`
	State      State        `json:"state,omitzero"`
	Note       string       `json:"note,omitzero"`
	Agent      string       `json:"agent,omitzero"` // the name of an assignee, or of a holder that lost its lease
	Generation int64        `json:"claim_generation,omitzero"`
	Failures   int          `json:"failures,omitzero"`
	Evidence   Evidences    `json:"evidence,omitzero"`
	Ref        ID           `json:"ref,omitzero"` // the comment, link or related task
	Previous   *Overwritten `json:"previous,omitzero"`
}

// Overwritten is the text that an edit of a task replaced. It lacks a field that was not edited, or was empty.
type Overwritten struct {
	Content     string   `json:"content,omitzero"`
	Description string   `json:"description,omitzero"`
	Labels      []string `json:"labels,omitzero"` // those that were removed
	DueDate     string   `json:"due_date,omitzero"`
}

// DecisionChange is the data of an event about a decision.
type DecisionChange struct {
	ID        ID       `json:"id"`
	Question  string   `json:"question,omitzero"`
	Options   []string `json:"options,omitzero"`
	Answer    string   `json:"answer,omitzero"`
	Untrusted bool     `json:"untrusted,omitzero"`
	AskedAt   Time     `json:"asked_at,omitzero"`
}

// Subject is the data of an event about a named thing.
type Subject struct {
	ID     ID       `json:"id,omitzero"`
	Name   string   `json:"name,omitzero"`
	Fields []string `json:"fields,omitzero"` // the names of those that were edited
	Note   string   `json:"note,omitzero"`
}

// EventFilter selects events.
type EventFilter struct {
	After  int64 `json:"after,omitzero"`
	Before int64 `json:"before,omitzero"`
	Latest bool  `json:"latest,omitzero"` // the last Limit events that match, not the first
	TaskID ID    `json:"task_id,omitzero"`
	Limit  int   `json:"limit,omitzero"`
	// NoSignIns leaves out operators' signing in and out.
	NoSignIns bool `json:"no_sign_ins,omitzero"`
}

// Validate implements [Validator].
func (f EventFilter) Validate() error {
	if f.After < 0 || f.Before < 0 {
		return Invalid.Errorf("after and before must not be negative")
	}
	return Paging{Limit: f.Limit}.Validate()
}
