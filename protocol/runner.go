package protocol

import "cmp"

// Operations on runners. A runner is one process of deltad run.
var (
	RunnersAttend = declare[Attendance, Runner](Spec{Name: "runners.attend", Route: "PUT /runners/{id}", Role: Worker,
		Help: "Say that one of the caller's runners is there, waiting for it to be paused or resumed if asked to."})
	RunnersLeave = declare[ByID, OK](Spec{Name: "runners.leave", Route: "DELETE /runners/{id}", Role: Worker,
		Help: "Say that one of the caller's runners has ended."})
	RunnersList = declare[None, []Runner](Spec{Name: "runners.list", Route: "GET /runners", Role: Coordinator,
		Help: "List the runners that are there."})
	RunnersPause = declare[ByID, Runner](Spec{Name: "runners.pause", Route: "POST /runners/{id}/pause", Role: Operator,
		Help: "Give a runner no more tasks. Its runs go on."})
	RunnersResume = declare[ByID, Runner](Spec{Name: "runners.resume", Route: "POST /runners/{id}/resume", Role: Operator,
		Help: "Give a runner tasks again."})
)

// Events about runners carry a [Subject], with the name of the runner's agent.
const (
	RunnerJoined  EventType = "runner.joined"
	RunnerLeft    EventType = "runner.left"
	RunnerPaused  EventType = "runner.paused"
	RunnerResumed EventType = "runner.resumed"
)

// Limits on runners.
const (
	MaxRunnersPerAgent = 256
	MaxRunnerJobs      = 256
)

// RunnerState is what a runner is doing.
type RunnerState string

// The states of a runner.
const (
	RunnerStateIdle    RunnerState = "idle"
	RunnerStateWorking RunnerState = "working"
	RunnerStateOutage  RunnerState = "outage" // it has no run, and its agent's last one met an outage
	RunnerStatePaused  RunnerState = "paused" // it may still be finishing runs
)

// RunnerFields are what a runner says of itself.
type RunnerFields struct {
	Machine string `json:"machine"`
	Folder  string `json:"folder"`
	Harness string `json:"harness"`
	Jobs    int    `json:"jobs"`
}

// Runner is a process that runs an agent's tasks. Its number will do for its id.
type Runner struct {
	ID     ID     `json:"id"`
	Number int64  `json:"number"`
	Agent  string `json:"agent"` // a name
	RunnerFields
	State     RunnerState `json:"state"`
	Tasks     []int64     `json:"tasks"` // the numbers of those that it is running
	StartedAt Time        `json:"started_at"`
}

// Attendance keeps a runner listed. The call returns once Paused is out of date, or after Wait seconds. A runner that
// hangs up on it, or does not call again, has gone.
type Attendance struct {
	ID ID `json:"id"` // 32 random hexadecimal digits, of the runner's choosing
	RunnerFields
	Paused bool    `json:"paused,omitzero"`
	Wait   float64 `json:"wait,omitzero"`
}

// Validate implements [Validator].
func (a Attendance) Validate() error {
	const idLength, longestPath = 32, 4096
	if len(a.ID) != idLength {
		return Invalid.Errorf("a runner's id must have %d characters", idLength)
	}
	return cmp.Or(
		RequireLine("id", a.ID, idLength),
		RequireLine("machine", a.Machine, MaxName),
		CheckText("folder", a.Folder, longestPath),
		RequireLine("harness", a.Harness, MaxName),
		CheckRange("jobs", a.Jobs, 1, MaxRunnerJobs),
		CheckRange("wait", a.Wait, 0, MaxWaitSeconds),
	)
}
