package protocol

// ActivityGet feeds the console's charts.
var ActivityGet = declare[None, Activity](Spec{Name: "activity.get", Route: "GET /activity", Role: Operator,
	Help: "Chart throughput, queue depth and each agent's results over the recent history."})

// ActivitySteps is the number of equal steps in an [Activity].
const ActivitySteps = 60

// Activity holds series with one value for each step between From and To. They span whole hours: as many as the
// history needs, up to a day.
type Activity struct {
	From Time `json:"from"`
	To   Time `json:"to"` // the end of the present minute
	// CountedFrom is set while the history before it is still to be counted. Each call counts further back.
	CountedFrom Time `json:"counted_from"`
	// Finished counts as [Stats] does: the tasks that are done now, each at the time when it was handed in.
	Finished []int           `json:"finished"`
	Depth    []int           `json:"depth"`  // unfinished tasks, at the step's end
	Agents   []AgentActivity `json:"agents"` // those with a result in this time
	// FinishedToday is that of [Stats], from the same moment as the series.
	FinishedToday int `json:"finished_today"`
	// TodayEnds is the next midnight in the daemon's time zone, when FinishedToday starts again.
	TodayEnds Time `json:"today_ends"`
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
