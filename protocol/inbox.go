package protocol

// InboxList answers "what needs me?".
var InboxList = declare[None, []InboxItem](Spec{Name: "inbox.list", Route: "GET /inbox", Role: Operator,
	Help: "List what needs a person, most urgent first."})

// InboxKind says what an item asks of a person.
type InboxKind string

// The kinds of item. The comment names what an item's Ref is.
const (
	InboxQuestion     InboxKind = "question"              // the decision's id
	InboxOutage       InboxKind = "outage"                // the agent's id
	InboxBudget       InboxKind = "budget"                // the project's id, or nothing for a task's budget
	InboxContradicted InboxKind = "contradicted_evidence" // nothing
	InboxReview       InboxKind = "review"                // nothing
	InboxDraft        InboxKind = "draft"                 // nothing
	InboxLanding      InboxKind = "landing"               // why the change waits
	InboxDispute      InboxKind = "dispute"               // the context key
	InboxParked       InboxKind = "parked"                // the name of the person who put it on hold, if one did
	InboxSilent       InboxKind = "silent_holder"         // nothing
	InboxDisabledRule InboxKind = "disabled_rule"         // the rule's id
	InboxChannel      InboxKind = "failing_channel"       // the channel's id
	InboxWebhook      InboxKind = "failing_webhook"       // the webhook's id
	InboxExposedKey   InboxKind = "exposed_key"           // the id of the agent, or operator, whose key it is
	InboxRefusal      InboxKind = "refused_attempt"       // the agent's id
)

// InboxOrder lists the kinds from most to least urgent.
var InboxOrder = []InboxKind{
	InboxExposedKey, InboxQuestion, InboxOutage, InboxBudget, InboxContradicted, InboxReview, InboxDraft, InboxLanding, InboxDispute, InboxParked, InboxSilent,
	InboxDisabledRule, InboxChannel, InboxWebhook, InboxRefusal,
}

// MaxInboxItems is how many items of one kind the inbox shows at a time.
const MaxInboxItems = 200

// InboxItem is one thing that needs a person.
type InboxItem struct {
	Kind       InboxKind `json:"kind"`
	Ref        Text      `json:"ref"`
	Title      string    `json:"title"`
	TaskID     ID        `json:"task_id"`
	TaskNumber int64     `json:"task_number,omitzero"`
	Priority   int       `json:"priority,omitzero"`
	Generation int64     `json:"claim_generation,omitzero"`
	Agent      Text      `json:"agent"` // the name of the agent concerned
	Since      Time      `json:"since"`
	Waiting    int       `json:"waiting"` // unfinished tasks that wait directly on this one
	Untrusted  bool      `json:"untrusted"`
}

// Key identifies the item for as long as it is in the inbox.
func (i InboxItem) Key() string { return string(i.Kind) + "/" + string(i.TaskID) + "/" + string(i.Ref) }
