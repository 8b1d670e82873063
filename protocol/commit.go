package protocol

import (
	"cmp"
	"strings"
)

// Operations on commits, which are as private as memories.
var (
	CommitsCreate = declare[NewCommit, Commit](Spec{Name: "commits.create", Route: "POST /commits", Role: Worker, Creates: true,
		Help: "Record finished work. The task goes on."})
	CommitsSearch = declare[CommitFilter, []Commit](Spec{Name: "commits.search", Route: "GET /commits", Role: Worker,
		Help: "Find commits by keyword, workflow and time, newest first."})
	CommitsReads = declare[ReadFilter, []Read](Spec{Name: "commits.reads", Route: "GET /commits/{id}/reads", Role: Worker,
		Help: "List the tasks that read a commit, latest first."})
	CommitsForget = declare[ByID, OK](Spec{Name: "commits.forget", Route: "DELETE /commits/{id}", Role: Operator,
		Help: "Forget a commit and erase its text."})
)

// Events about commits carry a [MemoryChange].
const (
	CommitWritten   EventType = "commit.written"
	CommitRead      EventType = "commit.read"
	CommitForgotten EventType = "commit.forgotten"
)

// Limits on commits.
const (
	MaxCheckpoint  = 500
	MaxCommitNotes = 10000
)

// Commit is an agent's record of finished work.
type Commit struct {
	ID         ID    `json:"id"`
	AgentID    ID    `json:"agent_id"`
	TaskID     ID    `json:"task_id"` // the task that wrote it
	TaskNumber int64 `json:"task_number"`
	Workflow   Text  `json:"workflow"`
	Checkpoint Text  `json:"checkpoint"`
	Notes      Text  `json:"notes"`
	Untrusted  bool  `json:"untrusted"`
	CreatedAt  Time  `json:"created_at"`
	Circumstances

	Masking
}

// Line is the commit as a model is shown it: "[refund] Refunded order 1042 (about 2 minutes ago)".
func (c Commit) Line(now Time) string {
	text := cmp.Or(c.Notes, "Finished")
	if c.Notes == "" && c.Checkpoint != "" {
		text = "Reached " + c.Checkpoint
	}
	return Quoted("["+cmp.Or(c.Workflow, "commit")+"] "+text, c.Untrusted) + " (" + Age(c.CreatedAt, now) + c.Remarks() + ")"
}

// NewCommit asks for a commit. With a generation, that claim on the task must be live.
type NewCommit struct {
	TaskID     ID     `json:"task_id"`
	Generation *int64 `json:"claim_generation,omitzero"`
	Workflow   string `json:"workflow,omitzero" mask:"all"`
	Checkpoint string `json:"checkpoint,omitzero" mask:"all"` // where the work stood, such as the last step that finished
	Notes      string `json:"notes,omitzero" mask:"all"`
}

// Validate implements [Validator].
func (c NewCommit) Validate() error {
	if strings.TrimSpace(c.Workflow+c.Checkpoint+c.Notes) == "" {
		return Invalid.Errorf("a commit needs a workflow, a checkpoint or notes")
	}
	return cmp.Or(
		RequireText("task_id", c.TaskID, MaxName),
		RequireLine("workflow", cmp.Or(c.Workflow, "none"), MaxName),
		CheckText("checkpoint", c.Checkpoint, MaxCheckpoint),
		CheckText("notes", c.Notes, MaxCommitNotes),
	)
}

// CommitFilter selects commits. An operator who names no agent gets every agent's.
type CommitFilter struct {
	Reading
	Paging
	Query     string `json:"q,omitzero"` // every word must occur
	Workflow  string `json:"workflow,omitzero"`
	Since     Time   `json:"since,omitzero"`
	Until     Time   `json:"until,omitzero"`
	WrittenBy ID     `json:"written_by,omitzero"` // a task
}

// Validate implements [Validator].
func (f CommitFilter) Validate() error {
	if f.Until != 0 && f.Since > f.Until {
		return Invalid.Errorf("since (%s) is after until (%s)", f.Since, f.Until)
	}
	return cmp.Or(f.Paging.Validate(), CheckText("q", f.Query, MaxContent), CheckText("workflow", f.Workflow, MaxName))
}
