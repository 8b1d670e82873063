package protocol

// Operations on refused attempts.
var (
	RefusalsList = declare[RefusalFilter, []RefusedAttempt](Spec{Name: "refusals.list", Route: "GET /refusals", Role: Operator,
		Help: "List refused attempts to speak as a person or to reach a credential, newest first."})
	RefusalsDismiss = declare[Dismissal, OK](Spec{Name: "refusals.dismiss", Route: "POST /refusals/dismiss", Role: Operator,
		Help: "Take an agent's refused attempts out of the inbox. They stay in the list."})
)

// Events about refused attempts carry a [Subject]: the agent, and as the note what it tried.
const (
	RefusalRecorded   EventType = "refusal.recorded"
	RefusalsDismissed EventType = "refusal.dismissed"
)

// RefusedAttempt records a call that was refused. It holds nothing that the caller sent.
type RefusedAttempt struct {
	AgentID   ID     `json:"agent_id"` // null for a caller with no key
	Agent     Text   `json:"agent"`
	Operation string `json:"operation"`
	Tried     string `json:"tried"` // such as "to answer a question"
	// Unrecorded counts the caller's attempts since its last record that came too fast to be recorded.
	Unrecorded int  `json:"unrecorded"`
	Dismissed  bool `json:"dismissed"`
	CreatedAt  Time `json:"created_at"`
}

// RefusalFilter selects refused attempts.
type RefusalFilter struct {
	Paging
	AgentID ID `json:"agent_id,omitzero"`
}

// Dismissal names an agent. With none, it stands for the callers that had no key.
type Dismissal struct {
	AgentID ID `json:"agent_id,omitzero"`
}
