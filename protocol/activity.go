package protocol

// ActivityGet feeds the console's charts.
var ActivityGet = declare[None, Activity](Spec{Name: "activity.get", Route: "GET /activity", Role: Operator,
	Help: "Chart throughput, queue depth and each agent's results over the recent history."})

// An [Activity] covers the last ActivityEvents events, or the last day if that is less, in ActivitySteps equal steps.
const (
	ActivityEvents = 10000
	ActivitySteps  = 60
)

// Activity holds series with one value for each step between From and To.
type Activity struct {
	From     Time            `json:"from"`
	To       Time            `json:"to"`
	Finished []int           `json:"finished"` // tasks completed or handed in
	Depth    []int           `json:"depth"`    // tasks still to be worked on or in hand, at the step's end
	Agents   []AgentActivity `json:"agents"`   // those with a result in this time
	// NextSilence is when the next holder turns silent, unless it shows life first. No event announces that.
	NextSilence Time `json:"next_silence"`
}

// AgentActivity is how an agent's work ended.
type AgentActivity struct {
	ID       ID    `json:"id"`
	Finished []int `json:"finished"`
	Failed   int   `json:"failed"` // leases that expired, or were given up in error
	SentBack int   `json:"sent_back"`
}
