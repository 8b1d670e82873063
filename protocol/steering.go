package protocol

// Operations by which a person steers work that is under way.
var (
	TasksHold = declare[Steer, Task](Spec{Name: "tasks.hold", Route: "POST /tasks/{id}/hold", Role: Operator,
		Help: "Park a task and end its lease. Its run is stopped and saved, and no failure is counted."})
	TasksInterrupt = declare[Interruption, Task](Spec{Name: "tasks.interrupt", Route: "POST /tasks/{id}/interrupt", Role: Operator,
		Help: "Stop the turn of a task's run, which then goes on with a note."})
	TasksRestart = declare[Steer, Task](Spec{Name: "tasks.restart", Route: "POST /tasks/{id}/restart", Role: Operator,
		Help: "Start a task again, from a clean workspace and in a new conversation. The old work is kept."})
)

// These events carry a [RunChange].
const (
	RunInterrupted  EventType = "run.interrupted"
	RunRestartAsked EventType = "run.restart_asked"
)

// Steer names a task, with what the person has to say to its model.
type Steer struct {
	ID   ID     `json:"id"`
	Note string `json:"note,omitzero"`
}

// Validate implements [Validator].
func (s Steer) Validate() error { return CheckText("note", s.Note, MaxComment) }

// Interruption is a [Steer] that needs its note.
type Interruption Steer

// Validate implements [Validator].
func (i Interruption) Validate() error { return RequireText("note", i.Note, MaxComment) }
