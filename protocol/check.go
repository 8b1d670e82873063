package protocol

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Operations with which a project's runner says what it saw of a change. No other agent may, and no run's command.
var (
	ChangesChecked = declare[NewCheckResult, OK](Spec{Name: "changes.checked", Route: "PUT /tasks/{id}/runs/{run}/change/check", Role: Worker,
		Help: "For a project's runner: store the result of the project's check on a change."})
	ChangesForecast = declare[NewForecast, OK](Spec{Name: "changes.forecast", Route: "PUT /tasks/{id}/runs/{run}/change/forecast", Role: Worker,
		Help: "For a project's runner: store whether a change would merge cleanly."})
)

// ChangeForecast carries a [RunChange].
const ChangeForecast EventType = "run.forecast"

// MaxCheckLog bounds the end of a check's output that is kept with its result. The run's log has all of it.
const MaxCheckLog = 40000

// CheckResult is how the project's check went on a clean checkout of a change's head. A runner saw it, so it is no claim of
// the agent's. Its log was printed by the agent's code.
type CheckResult struct {
	Command string  `json:"command"`
	Passed  bool    `json:"passed"`
	Seconds float64 `json:"seconds"`
	Log     string  `json:"log"`
}

// Words says how the check went. The result may be nil.
func (c *CheckResult) Words() string {
	switch {
	case c == nil:
		return "not checked"
	case c.Passed:
		return fmt.Sprintf("passed in %.0fs", math.Ceil(c.Seconds))
	default:
		return "FAILED"
	}
}

// NewCheckResult stores the result for a run's change, which must still have that head.
type NewCheckResult struct {
	RunRef
	Head string `json:"head"`
	CheckResult
}

// Validate implements [Validator].
func (c NewCheckResult) Validate() error {
	return cmp.Or(RequireText("command", c.Command, MaxComment), CheckText("log", c.Log, MaxCheckLog), CheckRange("seconds", c.Seconds, 0, 1e9))
}

// Forecast lists the files in which a change would conflict. With none, it would merge cleanly.
type Forecast struct {
	Base   []string        `json:"base"`
	Others []RivalConflict `json:"others"`
}

// Words says what a merge would meet. It is empty for a forecast that is nil.
func (f *Forecast) Words() string {
	if f == nil {
		return ""
	}
	var conflicts []string
	if len(f.Base) > 0 {
		conflicts = append(conflicts, "the base in "+strings.Join(f.Base, ", "))
	}
	for _, other := range f.Others {
		conflicts = append(conflicts, fmt.Sprintf("task %d in %s", other.TaskNumber, strings.Join(other.Files, ", ")))
	}
	if len(conflicts) == 0 {
		return "merges cleanly"
	}
	return "conflicts with " + strings.Join(conflicts, "; with ")
}

// RivalConflict is a conflict with another change that is in review or waits to land.
type RivalConflict struct {
	TaskNumber int64    `json:"task_number"`
	Files      []string `json:"files"`
}

// NewForecast stores the forecast for a run's change.
type NewForecast struct {
	RunRef
	Forecast
}

// Validate implements [Validator].
func (f NewForecast) Validate() error {
	err := cmp.Or(CheckLines("base", f.Base, MaxChangeNotes, MaxURL), CheckCount("others", len(f.Others), 2*DefaultPage))
	for _, other := range f.Others {
		err = cmp.Or(err, CheckLines("files", other.Files, MaxChangeNotes, MaxURL))
	}
	return err
}
