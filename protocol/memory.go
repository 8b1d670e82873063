package protocol

import (
	"cmp"
	"fmt"
)

// Operations on memories. An agent reaches only its own, and names a task that it created, holds or has held. An
// operator reaches any agent's, and leaves no read behind.
var (
	MemoriesCreate = declare[NewMemory, Memory](Spec{Name: "memories.create", Route: "POST /memories", Role: Worker, Creates: true,
		Help: "Remember a text. Credentials in it are masked, and a repeat makes current the memory that holds it."})
	MemoriesRecall = declare[Recall, []Memory](Spec{Name: "memories.recall", Route: "POST /memories/recall", Role: Worker,
		Help: "Find the memories that bear on a query, best first."})
	MemoriesList = declare[MemoryFilter, []Memory](Spec{Name: "memories.list", Route: "GET /memories", Role: Worker,
		Help: "List memories, newest first."})
	MemoriesReads = declare[ReadFilter, []Read](Spec{Name: "memories.reads", Route: "GET /memories/{id}/reads", Role: Worker,
		Help: "List the tasks that read a memory, latest first."})
	MemoriesForget = declare[ByID, OK](Spec{Name: "memories.forget", Route: "DELETE /memories/{id}", Role: Worker,
		Help: "Forget a memory and erase its text."})
)

// Events about memories carry a [MemoryChange].
const (
	MemoryWritten   EventType = "memory.written"
	MemoryRepeated  EventType = "memory.repeated"
	MemoryReplaced  EventType = "memory.replaced"
	MemoryRead      EventType = "memory.read"
	MemoryForgotten EventType = "memory.forgotten"
)

// MemoryChange is the data of an event about memories or commits. It never holds their text.
type MemoryChange struct {
	Agent ID   `json:"agent_id"` // whose they are
	IDs   []ID `json:"ids"`
}

// Limits and defaults of memories.
const (
	MaxMemory     = 50000
	MaxQuery      = 20000
	DefaultRecall = 10
	MaxRecall     = 100
	DefaultKind   = "note"
	ReviewKind    = "review" // of a send-back
)

// Setback says what went wrong with the work in which a memory or a commit was written.
type Setback string

// The setbacks.
const (
	SentBack  Setback = "sent_back"
	FailedRun Setback = "failed" // or its change failed the check
)

// Circumstances are those in which a memory or a commit was written.
type Circumstances struct {
	ProjectName string  `json:"project_name,omitzero"`
	Elsewhere   bool    `json:"elsewhere,omitzero"` // that is not the project of the task that reads it
	Setback     Setback `json:"setback,omitzero"`
}

// Remarks are what a reader should know, each after a comma.
func (c Circumstances) Remarks() string {
	var remarks string
	if c.Elsewhere {
		remarks = fmt.Sprintf(", in another project: %q", Inert(c.ProjectName))
	}
	switch c.Setback {
	case SentBack:
		remarks += ", from work that was sent back"
	case FailedRun:
		remarks += ", from a run that failed"
	}
	return remarks
}

// Memory is a text that one agent keeps.
type Memory struct {
	ID         ID     `json:"id"`
	AgentID    ID     `json:"agent_id"`
	TaskID     ID     `json:"task_id"` // the task that wrote it
	TaskNumber int64  `json:"task_number"`
	Text       string `json:"text"`
	Kind       string `json:"kind"`
	Untrusted  bool   `json:"untrusted"`
	OccurredAt Time   `json:"occurred_at"`
	CreatedAt  Time   `json:"created_at"`
	Circumstances
	ReplacedBy ID `json:"replaced_by,omitzero"` // it is then left out of recall and briefings
	// Reviewer is set if Text is that operator's words in a send-back. About then names the work, in words that are not
	// theirs, and Untrusted concerns only those.
	Reviewer string `json:"reviewer,omitzero"`
	About    string `json:"about,omitzero"`

	Score    float32 `json:"score,omitzero"`    // on a recall; it compares only within one reply
	Repeated bool    `json:"repeated,omitzero"` // on a write: the agent had this text already
	Masking
}

// Line is the memory as a model is shown it: "[fact] The queue is in eu-west-1 (about 3 days ago)".
func (m Memory) Line(now Time) string {
	when := "(" + Age(m.OccurredAt, now) + m.Remarks() + ")"
	if m.Reviewer != "" {
		return fmt.Sprintf("Your work on task %d was sent back %s: %s\n  The reviewer said: %s",
			m.TaskNumber, when, Quoted(m.About, m.Untrusted), ByPerson(m.Reviewer, m.Text))
	}
	return Quoted("["+m.Kind+"] "+m.Text, m.Untrusted) + " " + when
}

// NewMemory asks to remember a text. With a generation, that claim on the task must be live.
type NewMemory struct {
	TaskID     ID     `json:"task_id"`
	Generation *int64 `json:"claim_generation,omitzero"`
	Text       string `json:"text" mask:"all"`
	Kind       string `json:"kind,omitzero" mask:"all"` // any short word, such as fact, preference or outcome
	OccurredAt Time   `json:"occurred_at,omitzero"`     // by default, now
	Replaces   ID     `json:"replaces,omitzero"`        // a memory that this one outdates
}

// Validate implements [Validator].
func (m NewMemory) Validate() error {
	return cmp.Or(
		RequireText("task_id", m.TaskID, MaxName),
		RequireText("text", m.Text, MaxMemory),
		CheckText("replaces", m.Replaces, MaxName),
		RequireLine("kind", cmp.Or(m.Kind, DefaultKind), MaxName),
	)
}

// Reading says who reads memories or commits. An agent gives TaskID, which is recorded as the reader. An operator
// gives AgentID, or TaskID to mean the agent that works on that task.
type Reading struct {
	TaskID  ID `json:"task_id,omitzero"`
	AgentID ID `json:"agent_id,omitzero"`
}

// Recall asks for the memories that bear on a query.
type Recall struct {
	Reading
	Query string `json:"query" mask:"-"`
	Kind  string `json:"kind,omitzero"`
	Limit int    `json:"limit,omitzero"`
	// Similar keeps only the memories that share much of their wording with the query, as one that it outdates would.
	Similar bool `json:"similar,omitzero"`
}

// Validate implements [Validator].
func (r Recall) Validate() error {
	return cmp.Or(RequireText("query", r.Query, MaxQuery), CheckText("kind", r.Kind, MaxName), CheckRange("limit", r.Limit, 0, MaxRecall))
}

// MemoryFilter selects memories. An operator who names no agent gets every agent's.
type MemoryFilter struct {
	Reading
	Paging
	Kind      string `json:"kind,omitzero"`
	WrittenBy ID     `json:"written_by,omitzero"` // a task
	ReadBy    ID     `json:"read_by,omitzero"`    // a task
}

// Validate implements [Validator].
func (f MemoryFilter) Validate() error {
	return cmp.Or(f.Paging.Validate(), CheckText("kind", f.Kind, MaxName))
}

// ReadFilter selects the reads of one memory or commit.
type ReadFilter struct {
	ID ID `json:"id"`
	Paging
	PerTask bool `json:"per_task,omitzero"` // one entry for each task: its latest read, with a count
}

// Read says when a task was first shown a memory or a commit.
type Read struct {
	TaskID     ID    `json:"task_id"`
	TaskNumber int64 `json:"task_number"`
	At         Time  `json:"at"`
	Count      int   `json:"count"`
}
