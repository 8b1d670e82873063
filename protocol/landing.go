package protocol

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Operations on landing, which takes an accepted change to its project's base branch. A runner does it, since only a
// runner has the repository and the person's git credentials.
var (
	LandingsList = declare[LandingFilter, []Landing](Spec{Name: "landings.list", Route: "GET /landings", Role: Coordinator,
		Help: "List accepted changes and what has become of them, newest first."})
	LandingsWork = declare[AwaitLandingWork, LandingWork](Spec{Name: "landings.work", Route: "GET /projects/{id}/landing-work", Role: Worker,
		Help: "For a project's runner: list its accepted changes and those in review, waiting for news if asked to."})
	LandingsLease = declare[LandingLease, OK](Spec{Name: "landings.lease", Route: "PUT /projects/{id}/landing-lease", Role: Worker,
		Help: "For a project's runner: take, renew or give up the right to land in it."})
	LandingsReport = declare[LandingReport, Landing](Spec{Name: "landings.report", Route: "POST /tasks/{id}/runs/{run}/landing", Role: Worker,
		Help: "For a project's runner: say what became of an accepted change."})
	TasksRevert = declare[ByID, Task](Spec{Name: "tasks.revert", Route: "POST /tasks/{id}/revert", Role: Operator, Creates: true,
		Help: "Make a task that undoes a landed change. It is checked and reviewed like any other."})
)

// LandingChanged carries a [LandingChange].
const LandingChanged EventType = "task.landing_changed"

// The rhythm of landing.
const (
	LandingLeaseLength = 20 * time.Second
	// LandingRetry is how often a runner tries again a change that waits for something that Delta cannot see end.
	LandingRetry = 10 * time.Second
)

// LandingStatus says how far an accepted change has come.
type LandingStatus string

// The statuses of a landing.
const (
	LandingWaits     LandingStatus = "waiting"      // for a runner, or for what the reason says
	LandingUnderWay  LandingStatus = "landing"      // a runner is merging and checking it
	LandingProposed  LandingStatus = "pull_request" // it lands when that is merged
	Landed           LandingStatus = "landed"
	LandingReturned  LandingStatus = "returned"  // it could not land, so its task is open again
	LandingWithdrawn LandingStatus = "withdrawn" // a person took the acceptance back, or switched landing off
)

// Pending reports whether the change has yet to land.
func (s LandingStatus) Pending() bool {
	return s == LandingWaits || s == LandingUnderWay || s == LandingProposed
}

// LandingChange is the data of an event about a landing.
type LandingChange struct {
	Run    int           `json:"run"`
	Status LandingStatus `json:"landing"`
	Note   string        `json:"note,omitzero"`
	Commit string        `json:"commit,omitzero"`
}

// Landing is an accepted change on its way to the base branch.
type Landing struct {
	TaskID      ID            `json:"task_id"`
	TaskNumber  int64         `json:"task_number"`
	Run         int           `json:"run"`
	Title       string        `json:"title"`
	Untrusted   bool          `json:"untrusted"`
	ProjectID   ID            `json:"project_id"`
	Status      LandingStatus `json:"status"`
	Reason      Text          `json:"reason"` // why it waits, or was returned
	Commit      Text          `json:"commit"` // on the base, or of the pull request
	PullRequest Text          `json:"pull_request"`
	Agent       string        `json:"agent"`
	AcceptedBy  string        `json:"accepted_by"`
	AcceptedAt  Time          `json:"accepted_at"`
	UpdatedAt   Time          `json:"updated_at"`
}

// Words says how far the change has come, and why no further, to follow "task 41".
func (l Landing) Words() string {
	var words string
	switch l.Status {
	case Landed:
		words = "landed"
		if l.Commit != "" {
			words += fmt.Sprintf(" as %.10s", l.Commit)
		}
	case LandingUnderWay:
		words = "is landing"
	case LandingProposed:
		words = "waits for its pull request " + string(l.PullRequest)
	case LandingWithdrawn:
		words = "was withdrawn from landing"
	case LandingReturned:
		words = "went back to an agent"
	default:
		words = "waits to land"
	}
	if l.Reason != "" {
		return strings.TrimSpace(words) + ": " + string(l.Reason)
	}
	return strings.TrimSpace(words)
}

// LandingFilter selects landings.
type LandingFilter struct {
	Paging
	TaskID    ID     `json:"task_id,omitzero"`
	ProjectID ID     `json:"project_id,omitzero"`
	Commit    string `json:"commit,omitzero"`  // only the one that landed as this
	Pending   bool   `json:"pending,omitzero"` // only those that have yet to land, oldest first
}

// Validate implements [Validator].
func (f LandingFilter) Validate() error {
	return cmp.Or(f.Paging.Validate(), CheckText("commit", f.Commit, MaxName))
}

// AwaitLandingWork reads a project's work as soon as its version is not the one seen, or after Wait seconds.
type AwaitLandingWork struct {
	ID   ID      `json:"id"`
	Seen string  `json:"seen,omitzero"`
	Wait float64 `json:"wait,omitzero"`
}

// Validate implements [Validator].
func (a AwaitLandingWork) Validate() error { return CheckRange("wait", a.Wait, 0, MaxWaitSeconds) }

// LandingWork holds the oldest [DefaultPage] of each kind. Accepted changes that are stuck take turns in what room is left.
type LandingWork struct {
	Version  string   `json:"version"`
	Accepted []Change `json:"accepted"` // each has its Landing
	InReview []Change `json:"in_review"`
}

// LandingLease takes or renews a project's lease for [LandingLeaseLength]. While another holder's is live, it is refused
// as [Held].
type LandingLease struct {
	ID     ID       `json:"id"`
	Holder string   `json:"holder"`          // names a clone on a machine
	Taking []RunRef `json:"taking,omitzero"` // the changes that are being landed
	// Final says that the base is about to move. It is a [Conflict] if a person has taken one of the acceptances back, and
	// from then on they cannot.
	Final   bool `json:"final,omitzero"`
	Release bool `json:"release,omitzero"`
}

// Validate implements [Validator].
func (l LandingLease) Validate() error {
	return cmp.Or(RequireLine("holder", l.Holder, MaxURL), CheckCount("taking", len(l.Taking), DefaultPage))
}

// LandingReport says what became of the change of a run.
type LandingReport struct {
	RunRef
	Status LandingStatus `json:"status"`
	Reason string        `json:"reason,omitzero"`
	Commit string        `json:"commit,omitzero"`
	Log    string        `json:"log,omitzero"` // of a check that failed, for the agent
}

// Validate implements [Validator].
func (r LandingReport) Validate() error {
	if r.Commit != "" {
		if err := CheckHash("commit", r.Commit); err != nil {
			return err
		}
	}
	return cmp.Or(
		RequireOneOf("status", r.Status, LandingWaits, LandingProposed, Landed, LandingReturned),
		CheckText("reason", r.Reason, MaxContent),
		CheckText("log", r.Log, MaxCheckLog),
	)
}
