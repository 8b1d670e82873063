package protocol

import (
	"cmp"
	"fmt"
	"time"
)

// Operations that tell a person what happened while they were away.
var (
	ReportGet = declare[ReportQuery, Report](Spec{Name: "report.get", Route: "GET /report", Role: Operator,
		Help: "Say what landed in a period, what failed and why, what it cost, and what waits for a person now."})
	ReportAttend = declare[None, Absence](Spec{Name: "report.attend", Route: "POST /report/attend", Role: Operator,
		Help: "Record that the caller is at the console, and say when they last were."})
)

// Conventions of reports.
const (
	DefaultReportPeriod = 12 * time.Hour
	MaxReportRows       = 100
)

// ReportQuery selects a period that ends now.
type ReportQuery struct {
	Since Time `json:"since,omitzero"`
	// Hours gives the period's length instead of its start. With neither, it is [DefaultReportPeriod].
	Hours    float64 `json:"hours,omitzero"`
	Projects []ID    `json:"project_ids,omitzero"` // by default, all
}

// Validate implements [Validator].
func (q ReportQuery) Validate() error {
	const tenYears = 10 * 366 * 24
	if q.Since != 0 && q.Hours != 0 {
		return Invalid.Errorf("give either since or hours")
	}
	return cmp.Or(CheckRange("hours", q.Hours, 0, tenYears), CheckCount("project_ids", len(q.Projects), MaxPage))
}

// Start is when the period begins.
func (q ReportQuery) Start(now Time) Time {
	length := cmp.Or(time.Duration(q.Hours*float64(time.Hour)), DefaultReportPeriod)
	return cmp.Or(q.Since, now.Add(-length))
}

// Absence is the time before a person came back.
type Absence struct {
	Since Time `json:"since"` // null on their first visit
	Until Time `json:"until"`
}

// Report is what happened in a period. But for Waiting, a list holds the latest [MaxReportRows], and its count is of all.
type Report struct {
	Since Time `json:"since"`
	Until Time `json:"until"`

	Landed      []ReportedTask `json:"landed"`
	LandedCount int            `json:"landed_count"`
	// Finished are the completed tasks that had nothing to land.
	Finished      []ReportedTask `json:"finished"`
	FinishedCount int            `json:"finished_count"`
	// Failed has one row for each task on which a run or a landing failed.
	Failed      []Failure   `json:"failed"`
	FailedCount int         `json:"failed_count"`
	Waiting     []InboxItem `json:"waiting"`
	Cost        Spent       `json:"cost"`
}

// Summary is the report in one line, with no stored text.
func (r Report) Summary() string {
	summary := fmt.Sprintf("%d landed", r.LandedCount)
	if r.FinishedCount > 0 {
		summary += fmt.Sprintf(", %d finished with nothing to land", r.FinishedCount)
	}
	return summary + fmt.Sprintf(", %d waiting for you, %d failed", len(r.Waiting), r.FailedCount)
}

// CostWords is the cost in short.
func (r Report) CostWords() string {
	if words := r.Cost.Words(); words != "" {
		return words
	}
	return "none reported"
}

// ReportedTask is a task in a report, with when it landed, finished or last failed.
type ReportedTask struct {
	TaskID     ID     `json:"task_id"`
	TaskNumber int64  `json:"task_number"`
	Title      string `json:"title"`
	Untrusted  bool   `json:"untrusted"`
	By         Actor  `json:"by"`
	At         Time   `json:"at"`
	Commit     string `json:"commit,omitzero"`      // that it landed as
	AcceptedBy string `json:"accepted_by,omitzero"` // of a change that landed
}

// Failure is the latest thing that went wrong on a task.
type Failure struct {
	ReportedTask
	Outcome string `json:"outcome"` // a run's, or "returned" for a change that could not land
	Reason  string `json:"reason"`  // the runner's or the agent's words
	Times   int    `json:"times"`   // failures in the period
	Stage   Stage  `json:"stage"`   // where the task is now
}

// Standing says how often the task failed, and what became of it. It holds no stored text.
func (f Failure) Standing() string {
	if f.Times > 1 {
		return fmt.Sprintf("%s (%d failures), now %s", f.Outcome, f.Times, f.Stage)
	}
	return fmt.Sprintf("%s, now %s", f.Outcome, f.Stage)
}
