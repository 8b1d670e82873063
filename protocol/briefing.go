package protocol

import (
	"cmp"
	"time"
	_ "time/tzdata" // zones must not depend on the machine
)

// TasksBriefing builds the text that starts a reasoning turn.
var TasksBriefing = declare[BriefingRequest, Briefing](Spec{Name: "tasks.briefing", Route: "POST /tasks/{id}/briefing", Role: Worker,
	Help: "Build the context for a turn: the time, the task, people's answers, relevant memories and recent commits."})

// Limits and defaults of briefings.
const (
	DefaultBriefingBytes = 7500
	MinBriefingBytes     = 256
	MaxBriefingBytes     = 256 << 10
	MaxCommitLimit       = 100
	MaxSeen              = 2000
)

// BriefingRequest asks for a briefing on a task.
type BriefingRequest struct {
	ID ID `json:"id"`
	// Query is the latest message, as it stands. Its telling words and the task's choose the memories.
	Query       string `json:"query,omitzero" mask:"-"`
	MaxBytes    int    `json:"max_bytes,omitzero"`
	Timezone    string `json:"timezone,omitzero"`     // by default, the daemon's setting
	CommitLimit *int   `json:"commit_limit,omitzero"` // by default, the daemon's setting
	// WholeDescriptions gives the description of the task, and that of its plan, whole and on top of MaxBytes.
	WholeDescriptions bool `json:"whole_descriptions,omitzero"`
	// Seen, from an earlier briefing that the model still has, asks for only the time and what is new.
	Seen *Seen `json:"seen,omitzero"`
	// WaitMS bounds the wait for the agent's memories to be loaded, as after a restart. The briefing then draws on some
	// of them, and says so. By default it waits for all.
	WaitMS int `json:"wait_ms,omitzero"`
	// SkipHeard leaves out of an update the answers and comments that have been acknowledged with [WordsHeard].
	SkipHeard bool `json:"skip_heard,omitzero"`
	// AgentID lets an operator see what that agent would get; by default, the one that works on the task.
	AgentID ID `json:"agent_id,omitzero"`
}

// Validate implements [Validator].
func (b BriefingRequest) Validate() error {
	var zoneErr, seenErr error
	if b.Timezone != "" {
		_, zoneErr = LoadZone(b.Timezone)
	}
	if b.Seen != nil {
		seenErr = cmp.Or(CheckCount("seen.memories", len(b.Seen.Memories), MaxSeen), CheckCount("seen.entries", len(b.Seen.Entries), MaxSeen))
	}
	return cmp.Or(zoneErr, seenErr,
		CheckText("query", b.Query, MaxQuery),
		CheckRange("max_bytes", cmp.Or(b.MaxBytes, DefaultBriefingBytes), MinBriefingBytes, MaxBriefingBytes),
		CheckRange("wait_ms", b.WaitMS, 0, 60_000),
		CheckGivenRange("commit_limit", b.CommitLimit, 0, MaxCommitLimit),
	)
}

// LoadZone finds a time zone by its IANA name.
func LoadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, Invalid.Errorf("timezone %.60q is unknown; use a name such as Europe/Lisbon or UTC", name)
	}
	return zone, nil
}

// Seen is what a conversation has been told so far. Keep it as it comes, and send it with the next request. A request
// about another task gets the whole briefing, but for the memories that were seen.
type Seen struct {
	TaskID   ID       `json:"task_id"`
	Memories []ID     `json:"memories,omitzero"`
	Entries  []string `json:"entries,omitzero"` // digests of all else
}

// Briefing is the context for one turn. The lists hold what Text includes, in full.
type Briefing struct {
	Text      string     `json:"text"`
	Now       Time       `json:"now"`
	Timezone  string     `json:"timezone"`
	Memories  []Memory   `json:"memories"`
	Commits   []Commit   `json:"commits"`
	Decisions []Decision `json:"decisions"`
	LeftOut   int        `json:"left_out"` // entries that did not fit
	Seen      Seen       `json:"seen"`
}
