package protocol

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Operations on leases.
var (
	TasksClaim = declare[ClaimNext, Claim](Spec{Name: "tasks.claim", Route: "POST /tasks/claim", Role: Worker,
		Help: "Lease the most urgent task that fits, waiting for one if asked to."})
	TasksClaimByID = declare[ClaimByID, Claim](Spec{Name: "tasks.claim_by_id", Route: "POST /tasks/{id}/claim", Role: Worker,
		Help: "Lease one particular task."})
	TasksHeartbeat = declare[Heartbeat, Task](Spec{Name: "tasks.heartbeat", Route: "POST /tasks/{id}/heartbeat", Role: Worker,
		Help: "Extend a lease."})
	TasksState = declare[StateReport, Task](Spec{Name: "tasks.state", Route: "POST /tasks/{id}/state", Role: Worker,
		Help: "Report what the holder is doing."})
	TasksRelease = declare[Release, Task](Spec{Name: "tasks.release", Route: "POST /tasks/{id}/release", Role: Worker,
		Help: "Give a task back to the queue, with a note for the next holder."})
	TasksUnpark = declare[ByID, Task](Spec{Name: "tasks.unpark", Route: "POST /tasks/{id}/unpark", Role: Operator,
		Help: "Let a parked task be claimed again."})
	ClaimsStatus = declare[None, Claims](Spec{Name: "claims.status", Route: "GET /claims", Role: Worker,
		Help: "Say whether claims are paused."})
	ClaimsPause = declare[None, Claims](Spec{Name: "claims.pause", Route: "POST /claims/pause", Role: Operator,
		Help: "Stop handing out tasks. Live leases go on."})
	ClaimsResume = declare[None, Claims](Spec{Name: "claims.resume", Route: "POST /claims/resume", Role: Operator,
		Help: "Hand out tasks again."})
)

// Lease rules.
const (
	MinLeaseSeconds     = 30
	DefaultLeaseSeconds = 300
	MaxLeaseSeconds     = 3600
	FailuresToPark      = 5
	MaxAvoided          = 20
	SilentAfter         = 15 * time.Minute
)

// ClaimRoute is how a refusal says to claim a task. A client puts its own command in its place.
const ClaimRoute = "POST /tasks/:id/claim"

// State is what a holder says it is doing. It is null when empty.
type State string

// The session states.
const (
	Working      State = "working"
	WaitingInput State = "waiting_input"
	Errored      State = "errored"
)

// MarshalJSONTo writes null for no state.
func (s State) MarshalJSONTo(enc *jsontext.Encoder) error { return Text(s).MarshalJSONTo(enc) }

func checkLease(seconds *int) error {
	return CheckGivenRange("lease_seconds", seconds, MinLeaseSeconds, MaxLeaseSeconds)
}

// ClaimNext asks for the next task.
type ClaimNext struct {
	ProjectID    ID       `json:"project_id,omitzero"`
	Labels       []string `json:"labels,omitzero"`
	LeaseSeconds *int     `json:"lease_seconds,omitzero"`
	Wait         float64  `json:"wait,omitzero"`         // seconds
	TrustedOnly  bool     `json:"trusted_only,omitzero"` // pass over ingress work that is not assigned to the caller
	// Repository, where the caller works, passes over the tasks of projects that are tied to another.
	Repository *RepositoryIdentity `json:"repository,omitzero"`
	// Avoid lists tasks to take only if no other fits.
	Avoid []ID `json:"avoid,omitzero"`
	// Runner is the one that asks. It gets nothing while it is paused.
	Runner ID `json:"runner_id,omitzero"`
}

// Validate implements [Validator].
func (c ClaimNext) Validate() error {
	return cmp.Or(
		CheckLabels(c.Labels),
		checkLease(c.LeaseSeconds),
		CheckRange("wait", c.Wait, 0, MaxWaitSeconds),
		CheckCount("avoid", len(c.Avoid), MaxAvoided),
		CheckText("runner_id", c.Runner, MaxName),
		SettingsFilter{Repository: c.Repository}.Validate(),
	)
}

// ClaimByID asks for one task.
type ClaimByID struct {
	ID           ID   `json:"id"`
	LeaseSeconds *int `json:"lease_seconds,omitzero"`
}

// Validate implements [Validator].
func (c ClaimByID) Validate() error { return checkLease(c.LeaseSeconds) }

// Claim holds the leased task, or nil when nothing fits.
type Claim struct {
	Task *Task `json:"task"`
}

// StateReport sets the session state. A detail such as "QUESTION: Which region? / OPTIONS: eu / us" in the state
// waiting_input opens a decision.
type StateReport struct {
	Fence
	State  State  `json:"state,omitzero"`
	Detail string `json:"detail,omitzero"`
}

// Validate implements [Validator].
func (r StateReport) Validate() error {
	return cmp.Or(RequireOneOf("state", r.State, Working, WaitingInput, Errored), CheckText("detail", r.Detail, MaxNote))
}

// Heartbeat extends a lease, and may report a state as well.
type Heartbeat struct {
	StateReport
	LeaseSeconds *int `json:"lease_seconds,omitzero"`
	// Automatic marks a renewal by a timer, which is no sign that the holder is doing anything.
	Automatic bool `json:"automatic,omitzero"`
}

// Validate implements [Validator].
func (h Heartbeat) Validate() error {
	if h.State == "" && h.Detail == "" {
		return checkLease(h.LeaseSeconds)
	}
	return cmp.Or(checkLease(h.LeaseSeconds), h.StateReport.Validate())
}

// Release gives a task back.
type Release struct {
	Fence
	Handoff string `json:"handoff,omitzero"`
	State   State  `json:"state,omitzero"` // the state to release in; errored counts as a failure
	Park    bool   `json:"park,omitzero"`  // hold the task until a person lets it go on
}

// Validate implements [Validator].
func (r Release) Validate() error {
	return cmp.Or(CheckText("handoff", r.Handoff, MaxNote), CheckOneOf("state", r.State, Working, WaitingInput, Errored))
}

// Claims says whether tasks are handed out.
type Claims struct {
	Paused bool `json:"paused"`
}
