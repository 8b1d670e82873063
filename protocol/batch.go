package protocol

import (
	"cmp"
	"errors"
)

// Operations that do the work of several in one write.
var (
	TasksCreateMany = declare[NewTasks, CreatedTasks](Spec{Name: "tasks.create_many", Route: "POST /tasks/batch", Role: Worker, Creates: true,
		Help: "Add up to 100 tasks, all or nothing."})
	TasksCompleteAndClaim = declare[CompleteAndClaim, Claim](Spec{Name: "tasks.complete_and_claim", Route: "POST /tasks/{id}/complete-and-claim", Role: Worker,
		Help: "Finish a task and claim the next, if there is one. If either is refused, neither happens."})
)

// MaxBatch is how many tasks [TasksCreateMany] takes.
const MaxBatch = 100

// NewTasks asks for several tasks. Under and Draft are those of [NewTask].
type NewTasks struct {
	Tasks []TaskFields `json:"tasks"`
	Under *Fence       `json:"under,omitzero"`
	Draft bool         `json:"draft,omitzero"`
}

// Validate implements [Validator].
func (n NewTasks) Validate() error {
	if len(n.Tasks) == 0 {
		return Invalid.Errorf("tasks is required and must not be empty")
	}
	if err := CheckCount("tasks", len(n.Tasks), MaxBatch); err != nil {
		return err
	}
	for i, fields := range n.Tasks {
		if err := fields.Validate(); err != nil {
			return Locate(err, "tasks[%d]", i)
		}
	}
	return nil
}

// Locate says before a refusal which place in the input it is about. Any other error stays as it is.
func Locate(err error, placeFormat string, number int) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	return refusal.Code.Errorf(placeFormat+": %s", number, refusal.Message)
}

// CreatedTasks names new tasks, in the order in which they were asked for.
type CreatedTasks struct {
	Tasks []CreatedTask `json:"tasks"`
	Masking
}

// CreatedTask names a new task.
type CreatedTask struct {
	ID     ID    `json:"id"`
	Number int64 `json:"number"`
}

// CompleteAndClaim finishes one task, and says which to claim next.
type CompleteAndClaim struct {
	Completion
	Next ClaimNext `json:"next,omitzero"`
}

// Validate implements [Validator].
func (c CompleteAndClaim) Validate() error {
	if c.Next.Wait != 0 {
		return Invalid.Errorf("next.wait would hold up the completion's answer; leave it out, and wait with tasks.claim if no task comes")
	}
	return cmp.Or(c.Completion.Validate(), c.Next.Validate())
}
