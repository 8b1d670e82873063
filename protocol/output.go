package protocol

// Operations on what a holder's program is printing. It is shown live, and never stored.
var (
	OutputShow = declare[NewOutput, OK](Spec{Name: "output.show", Route: "PUT /tasks/{id}/output", Role: Worker,
		Help: "Replace the last lines of output that are shown for a held task."})
	OutputGet = declare[ByID, Output](Spec{Name: "output.get", Route: "GET /tasks/{id}/output", Role: Coordinator,
		Help: "Read the last lines of output of a task's live lease."})
)

// OutputShown carries an [Output], which replaces the one before.
const OutputShown SignalType = "output.shown"

// The daemon keeps this much of the end of what it is sent.
const (
	MaxOutputLines = 20
	MaxOutputLine  = 200
)

// Output is the end of what a holder's program has printed. It is the agent's text.
type Output struct {
	Generation int64    `json:"claim_generation"`
	Lines      []string `json:"lines"` // oldest first
	At         Time     `json:"at"`
}

// NewOutput shows lines for the fenced task.
type NewOutput struct {
	Fence
	Lines []string `json:"lines"`
}
