package protocol

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// Operations on runs. A run is one attempt at a task: one command on one claim.
var (
	RunsStart = declare[NewRun, Run](Spec{Name: "runs.start", Route: "POST /tasks/{id}/runs", Role: Worker, Creates: true,
		Help: "Begin the record of a run on a held task."})
	RunsList = declare[ByID, []Run](Spec{Name: "runs.list", Route: "GET /tasks/{id}/runs", Role: Worker,
		Help: "List a task's runs, oldest first."})
	RunsGet = declare[AwaitRun, Run](Spec{Name: "runs.get", Route: "GET /tasks/{id}/runs/{run}", Role: Worker,
		Help: "Read a run, waiting for an interruption or a request for the hand-in if asked to."})
	RunsLive = declare[None, []Run](Spec{Name: "runs.live", Route: "GET /runs", Role: Coordinator,
		Help: "List the runs that are going on, without their summaries."})
	RunsUpdate = declare[RunProgress, Run](Spec{Name: "runs.update", Route: "PUT /tasks/{id}/runs/{run}", Role: Worker,
		Help: "Store what one of the caller's runs has used and said so far."})
	RunsFinish = declare[RunEnding, Run](Spec{Name: "runs.finish", Route: "POST /tasks/{id}/runs/{run}/finish", Role: Worker,
		Help: "End one of the caller's runs, and with it the claim, if that is still live."})
	RunsExcuse = declare[RunRef, Run](Spec{Name: "runs.excuse", Route: "POST /tasks/{id}/runs/{run}/excuse", Role: Worker,
		Help: "Take back the failure of one of the caller's runs, which turned out to be an outage."})
	RunsAppendLog = declare[LogPiece, OK](Spec{Name: "runs.append_log", Route: "POST /tasks/{id}/runs/{run}/log", Role: Worker,
		MaxBytes: 7 * MaxLogPiece, // every byte may be escaped
		Help:     "Add a piece to the log of one of the caller's runs."})
	RunsLog = declare[LogQuery, RunLog](Spec{Name: "runs.log", Route: "GET /tasks/{id}/runs/{run}/log", Role: Worker,
		Help: "Read a run's log a page at a time, waiting for more if asked to."})
	RunsPrivatePaths = declare[None, []string](Spec{Name: "runs.private_paths", Route: "GET /private-paths", Role: Worker,
		Help: "List the daemon's own files and folders, which a runner on its machine hides from its commands."})
	OutagesDismiss = declare[ByID, OK](Spec{Name: "outages.dismiss", Route: "DELETE /outages/{id}", Role: Operator,
		Help: "Take an agent's outage out of the inbox."})
)

// Events about runs carry a [RunChange].
const (
	RunStarted     EventType = "run.started"
	RunAskedHandIn EventType = "run.asked_hand_in"
	RunFinished    EventType = "run.finished"
	RunExcused     EventType = "run.excused"
)

// OutageDismissed carries a [Subject].
const OutageDismissed EventType = "outage.dismissed"

// RunUpdated says that a run's log, usage or summary has grown. It carries a [RunChange].
const RunUpdated SignalType = "run.updated"

// Limits on runs.
const (
	MaxSummary  = 20000 // characters
	MaxLogPiece = 256 << 10
	// A log of more than MaxLogBytes keeps its first LogHeadBytes, and the rest from its end.
	MaxLogBytes  = 128 << 20
	LogHeadBytes = 16 << 20
)

// RunKeySeparator stands between a key and the claim that it is narrowed to.
const RunKeySeparator = ";run="

// RunKey narrows an agent's key to what a run's command may do for one claim. The runner adds it to the command's
// requests. It travels as part of the key, so nothing on the way can drop the limit and leave the key.
func RunKey(key string, task ID, generation int64) string {
	return fmt.Sprintf("%s%s%s:%d", key, RunKeySeparator, task, generation)
}

// Outcome is how a run ended.
type Outcome string

// The outcomes.
const (
	OutcomeRunning   Outcome = "running" // not an end
	OutcomeCompleted Outcome = "completed"
	OutcomeInReview  Outcome = "in_review"
	OutcomeWaiting   Outcome = "waiting"  // for the answer to a question
	OutcomeGivenUp   Outcome = "given_up" // the command released or delegated the task
	OutcomeFailed    Outcome = "failed"
	OutcomeParked    Outcome = "parked"
	OutcomeOutage    Outcome = "outage"  // it failed for a reason that is not the task's
	OutcomeLost      Outcome = "lost"    // the lease expired or was taken away
	OutcomeStopped   Outcome = "stopped" // the runner was

	// The daemon alone gives these.
	OutcomeHeld       Outcome = "held"        // a person put the task on hold
	OutcomeRestarted  Outcome = "restarted"   // a person started the task again
	OutcomeOverBudget Outcome = "over_budget" // a budget was used up
)

// Steered reports whether a person, or a person's budget, ended the run.
func (o Outcome) Steered() bool {
	return o == OutcomeHeld || o == OutcomeRestarted || o == OutcomeOverBudget
}

// Outcomes lists the ways in which a runner may end a run.
var Outcomes = []Outcome{OutcomeCompleted, OutcomeInReview, OutcomeWaiting, OutcomeGivenUp, OutcomeFailed, OutcomeParked, OutcomeOutage, OutcomeLost, OutcomeStopped}

// RunChange is the data of an event or signal about a run.
type RunChange struct {
	Run     int     `json:"run"`
	Harness string  `json:"harness,omitzero"`
	Outcome Outcome `json:"outcome,omitzero"`
}

// RunUsage is what a harness reported. A figure that it did not report is null.
type RunUsage struct {
	InputTokens  *int64   `json:"input_tokens"`
	OutputTokens *int64   `json:"output_tokens"`
	CostUSD      *float64 `json:"cost_usd"`
}

// Plus adds two usages. A figure stays null only if both lack it.
func (u RunUsage) Plus(other RunUsage) RunUsage {
	return RunUsage{
		InputTokens:  addReported(u.InputTokens, other.InputTokens),
		OutputTokens: addReported(u.OutputTokens, other.OutputTokens),
		CostUSD:      addReported(u.CostUSD, other.CostUSD),
	}
}

// Words is the usage in short, such as "$0.42, 31k tokens". It is empty if nothing was reported.
func (u RunUsage) Words() string {
	var parts []string
	if u.CostUSD != nil {
		parts = append(parts, Dollars(*u.CostUSD))
	}
	if u.InputTokens != nil || u.OutputTokens != nil {
		parts = append(parts, TokenCount(u.Tokens())+" tokens")
	}
	return strings.Join(parts, ", ")
}

// Tokens counts input and output together.
func (u RunUsage) Tokens() int64 {
	return *cmp.Or(addReported(u.InputTokens, u.OutputTokens), new(int64))
}

// TokenCount writes a number of tokens in short, such as "31.5k".
func TokenCount(tokens int64) string {
	return strings.ReplaceAll(humanize.SIWithDigits(float64(tokens), 1, ""), " ", "")
}

// Dollars writes a cost. One that is not zero never looks it.
func Dollars(cost float64) string {
	if cost > 0 && cost < 0.01 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}

func addReported[N int64 | float64](a, b *N) *N {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}

// Run is the record of one attempt. Its summary and detail are the agent's words.
type Run struct {
	TaskID     ID      `json:"task_id"`
	Number     int     `json:"number"` // among the task's runs, from 1
	Generation int64   `json:"claim_generation"`
	Agent      string  `json:"agent"` // a name
	Harness    string  `json:"harness"`
	Outcome    Outcome `json:"outcome"`
	Detail     Text    `json:"detail"`  // why it ended so
	Summary    Text    `json:"summary"` // the command's last words
	// Conversation is the harness's own id for it, with which a later run can go on.
	Conversation Text `json:"conversation"`
	RunUsage
	StartedAt Time  `json:"started_at"`
	EndedAt   Time  `json:"ended_at"`
	LogBytes  int64 `json:"log_bytes"`
	// HandIn is set once the command has asked to complete its task.
	HandIn    *HandInRequest `json:"hand_in,omitzero"`
	Untrusted bool           `json:"untrusted"`

	Interrupts int `json:"interrupts,omitzero"` // how often a person has interrupted it
	// Doing is the last step in the log of a run that goes on.
	Doing      string `json:"doing,omitzero"`
	DoingSince Time   `json:"doing_since,omitzero"`
	// Size is that of its change, as last measured.
	Size *ChangeSize `json:"size,omitzero"`
	// DollarsLeft, in the reply to [RunsUpdate], is what the tightest of its budgets has left.
	DollarsLeft *float64 `json:"dollars_left,omitzero"`
}

// ChangeSize counts files and lines.
type ChangeSize struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// HandInRequest is what a run's command gave when it asked to complete its task.
type HandInRequest struct {
	Evidence []Evidence `json:"evidence,omitzero"`
	Review   bool       `json:"review,omitzero"`
}

// NewRun begins a run on the fenced task.
type NewRun struct {
	Fence
	Harness string `json:"harness"`
	Runner  ID     `json:"runner_id,omitzero"`
}

// Validate implements [Validator].
func (n NewRun) Validate() error {
	return cmp.Or(RequireLine("harness", n.Harness, MaxName), CheckText("runner_id", n.Runner, MaxName))
}

// RunRef names one of a task's runs. Where a run is read, 0 means the latest.
type RunRef struct {
	ID  ID  `json:"id"`
	Run int `json:"run"`
}

// AwaitRun reads a run as soon as it has ended, has been interrupted, or its command has asked for the hand-in, or else
// after Wait seconds.
type AwaitRun struct {
	RunRef
	Wait float64 `json:"wait,omitzero"`
	// What the caller knows already: so many interruptions, and the request for the hand-in.
	Interrupts int  `json:"interrupts,omitzero"`
	PastHandIn bool `json:"past_hand_in,omitzero"`
}

// Validate implements [Validator].
func (a AwaitRun) Validate() error { return CheckRange("wait", a.Wait, 0, MaxWaitSeconds) }

// RunProgress brings a run up to date. What it leaves out stays as it was, and no total ever falls.
type RunProgress struct {
	RunRef
	RunUsage
	Summary      string `json:"summary,omitzero"`
	Conversation string `json:"conversation,omitzero"`
	// Resumed says that the command runs again, which voids its request for the hand-in.
	Resumed bool `json:"resumed,omitzero"`
	// Restarted says that the run has started from a clean workspace, as its [Groundwork] asked.
	Restarted bool        `json:"restarted,omitzero"`
	Size      *ChangeSize `json:"size,omitzero"`
}

// Validate implements [Validator].
func (p RunProgress) Validate() error {
	const mostTokens, mostDollars = 1e12, 1e6
	size := cmp.Or(p.Size, &ChangeSize{})
	return cmp.Or(
		CheckRange("size", min(size.Files, size.Added, size.Removed), 0, 1<<31-1),
		CheckGivenRange("input_tokens", p.InputTokens, 0, mostTokens),
		CheckGivenRange("output_tokens", p.OutputTokens, 0, mostTokens),
		CheckGivenRange("cost_usd", p.CostUSD, 0, mostDollars),
		CheckText("summary", p.Summary, MaxSummary),
		CheckText("conversation", p.Conversation, MaxIdempotencyKey),
	)
}

// RunEnding ends a run. While its claim is live, the outcome also decides what becomes of the task: completed and
// in_review hand it in, failed counts a failure, parked parks it, and the others give it back.
type RunEnding struct {
	RunProgress
	Outcome  Outcome    `json:"outcome"`
	Detail   string     `json:"detail,omitzero"`  // the cause, in a line
	Handoff  string     `json:"handoff,omitzero"` // for the next holder
	Evidence []Evidence `json:"evidence,omitzero"`
}

// Validate implements [Validator].
func (e RunEnding) Validate() error {
	return cmp.Or(
		e.RunProgress.Validate(),
		RequireOneOf("outcome", e.Outcome, Outcomes...),
		CheckText("detail", e.Detail, MaxNote),
		CheckText("handoff", e.Handoff, MaxNote),
		Completion{Evidence: e.Evidence}.Validate(),
	)
}

// LogPiece is the next part of a run's log. Sending a piece again changes nothing.
type LogPiece struct {
	RunRef
	Piece int    `json:"piece"` // from 1, without gaps
	Text  string `json:"text"`
}

// Validate implements [Validator].
func (p LogPiece) Validate() error {
	if len(p.Text) > MaxLogPiece {
		return TooLarge.Errorf("a piece of a log may have %d bytes, not %d", MaxLogPiece, len(p.Text))
	}
	return cmp.Or(CheckRange("piece", p.Piece, 1, 1<<31-1), CheckText("text", p.Text, MaxLogPiece))
}

// LogQuery asks for what follows a piece of a log.
type LogQuery struct {
	RunRef
	After int     `json:"after,omitzero"` // the Next of the page before
	Wait  float64 `json:"wait,omitzero"`  // seconds, while the run goes on and has nothing new
}

// Validate implements [Validator].
func (q LogQuery) Validate() error {
	return cmp.Or(CheckRange("after", q.After, 0, 1<<31-1), CheckRange("wait", q.Wait, 0, MaxWaitSeconds))
}

// RunLog is a part of a log. Its text is the agent's, and a line in it says where any part was left out.
type RunLog struct {
	Run   int    `json:"run"`
	Text  string `json:"text"`
	Next  int    `json:"next"`
	More  bool   `json:"more"`  // more is stored already
	Ended bool   `json:"ended"` // the run has
}
