package beads

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

const maxID = 500

// record is one line of a beads file. The fields that become part of a task are named; the rest are kept as they came.
type record struct {
	Kind         string        `json:"_type,omitzero"`
	ID           string        `json:"id" mask:"-"`
	Title        string        `json:"title,omitzero"`
	Description  string        `json:"description,omitzero"`
	Design       string        `json:"design,omitzero"`
	Acceptance   string        `json:"acceptance_criteria,omitzero"`
	Notes        string        `json:"notes,omitzero"`
	Status       string        `json:"status,omitzero"`
	Priority     int           `json:"priority,omitzero"`
	Type         string        `json:"issue_type,omitzero"`
	Labels       []string      `json:"labels,omitempty"`
	CreatedAt    protocol.Time `json:"created_at,omitzero"`
	UpdatedAt    protocol.Time `json:"updated_at,omitzero"`
	ClosedAt     protocol.Time `json:"closed_at,omitzero"`
	DueAt        string        `json:"due_at,omitzero"`
	DeferUntil   protocol.Time `json:"defer_until,omitzero"`
	Comments     []comment     `json:"comments,omitempty"`
	Dependencies []dependency  `json:"dependencies,omitempty"`
	Parent       string        `json:"parent,omitzero"`
	Ephemeral    bool          `json:"ephemeral,omitzero"`
	Template     bool          `json:"is_template,omitzero"`
	Pinned       bool          `json:"pinned,omitzero"`

	// These only repeat what the lists say.
	DependencyCount int `json:"dependency_count,omitzero"`
	DependentCount  int `json:"dependent_count,omitzero"`
	CommentCount    int `json:"comment_count,omitzero"`

	Rest jsontext.Value `json:",embed"` //nolint:staticcheck,nolintlint // its older versions know only another name for this option
}

type comment struct {
	Author    string        `json:"author"`
	Text      string        `json:"text"`
	CreatedAt protocol.Time `json:"created_at"`
}

type dependency struct {
	On       string         `json:"depends_on_id"`
	Type     string         `json:"type"`
	Metadata jsontext.Value `json:"metadata,omitzero"` // kept for waits-for alone
}

// fanIn says what a waits-for link waits for. By default that is all the other issue's children.
type fanIn struct {
	Gate       string `json:"gate"`        // "any-children" ends the wait with the first child that is closed
	AlsoBlocks bool   `json:"also_blocks"` // it waits for the other issue itself too
}

// fanIn reads the link's metadata, which is an object, or a string that holds one. What cannot be read is the default.
func (d dependency) fanIn() fanIn {
	object := []byte(d.Metadata)
	var quoted string
	if json.Unmarshal(object, &quoted) == nil {
		object = []byte(quoted)
	}
	var f fanIn
	if json.Unmarshal(object, &f) != nil {
		return fanIn{}
	}
	return f
}

// clean gives a link its usual spelling. beads takes "blocked-by" and "depends-on" to mean "blocks", but some of its
// commands store them as they were typed.
func (d dependency) clean() dependency {
	clean := dependency{On: strings.TrimSpace(d.On), Type: strings.ReplaceAll(keyword(d.Type), "_", "-")}
	switch clean.Type {
	case "", "blocked-by", "depends-on":
		clean.Type = blocks
	case waitsFor:
		clean.Metadata = d.Metadata
	}
	return clean
}

// The types of dependency that decide whether an issue is ready. All others only inform.
const (
	blocks            = "blocks"
	parentChild       = "parent-child"
	waitsFor          = "waits-for"
	conditionalBlocks = "conditional-blocks"
)

// beads reads its own files with encoding/json, which takes a field's name in any letter case.
var lenient = json.MatchCaseInsensitiveNames(true)

func parse(line []byte) (r record, err error) {
	if line[0] != '{' {
		return r, protocol.Malformed.Errorf("a beads file has one JSON object on each line, and this line begins %.20q", line)
	}
	if err := json.Unmarshal(line, &r, lenient); err != nil {
		return r, cmp.Or[error](protocol.Unmarshal(line, new(record)), protocol.Invalid.Errorf("%v", err)) // the first says it better
	}
	r.ID = strings.TrimSpace(r.ID)
	r.Kind = keyword(r.Kind)
	r.Status = keyword(r.Status)
	r.Type = keyword(r.Type)
	for i, d := range r.Dependencies {
		r.Dependencies[i] = d.clean()
	}
	parent := strings.TrimSpace(r.Parent)
	linked := slices.ContainsFunc(r.Dependencies, func(d dependency) bool { return d.On == parent && d.Type == parentChild })
	if parent != "" && !linked {
		r.Dependencies = append(r.Dependencies, dependency{On: parent, Type: parentChild})
	}
	return r, nil
}

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func (r *record) isIssue() bool { return r.Kind == "" || r.Kind == "issue" }

func (r *record) validate() error {
	if r.ID == "" && bytes.Contains(r.Rest, []byte(`"delta_export"`)) {
		return protocol.Invalid.Errorf("this is a Delta export; leave out --from beads")
	}
	if err := protocol.RequireLine("id", r.ID, maxID); err != nil || r.notWork() != "" {
		return err
	}
	if strings.TrimSpace(r.Title) == "" {
		return protocol.Invalid.Errorf("%s has no title", r.ID)
	}
	return cmp.Or(protocol.CheckRange("priority", r.Priority, 0, 4), protocol.CheckDate("due_at", r.dueDate()))
}

// dueDate is the day in the zone of whoever set it.
func (r *record) dueDate() string { return r.DueAt[:min(len(r.DueAt), len(time.DateOnly))] }

// notWork says why an issue does not belong in a queue, or is empty.
func (r *record) notWork() string {
	switch {
	case r.Status == "tombstone":
		return "it was deleted (a tombstone)"
	case r.Ephemeral:
		return "it is ephemeral"
	case r.Template:
		return "it is a template"
	case r.Pinned || r.Status == "pinned":
		return "it is a pinned note, not work"
	case slices.Contains([]string{"message", "agent", "role", "rig", "merge-request", "gate", "molecule", "convoy", "event"}, r.Type):
		return "its type, " + r.Type + ", is not work"
	}
	return ""
}

// customStatus is a status that a team made up, and that could mean anything.
func (r *record) customStatus() string {
	if slices.Contains([]string{"open", "in_progress", "hooked", "blocked", "deferred", "closed"}, r.Status) {
		return ""
	}
	return r.Status
}

// deferred reports whether the issue has been put off, and its children with it.
func (r *record) deferred(now protocol.Time) bool {
	return r.Status == "deferred" || r.DeferUntil > now
}

// blocksOthers reports whether what depends on the issue has to wait.
func (r *record) blocksOthers() bool {
	return r.Status != "closed" && r.Status != "pinned" && r.Status != "tombstone"
}

// heldBack reports whether beads would keep the issue from agents for a reason that a dependency cannot express.
func (r *record) heldBack(now protocol.Time) bool {
	return r.deferred(now) || r.customStatus() != "" ||
		slices.ContainsFunc(r.Dependencies, func(d dependency) bool { return d.Type == conditionalBlocks })
}
