package protocol

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Operations on a task's context.
var (
	ContextGet = declare[ContextQuery, TaskContext](Spec{Name: "context.get", Route: "GET /tasks/{id}/context", Role: Worker,
		Help: "Read a task's context, whole or in part, and if asked where each value came from."})
	ContextWrite = declare[ContextPatch, TaskContext](Spec{Name: "context.write", Route: "PATCH /tasks/{id}/context", Role: Worker,
		Help: "Write facts. Each key given replaces its old value, and the rest stay."})
	ContextFacts = declare[ByID, []Fact](Spec{Name: "context.facts", Route: "GET /tasks/{id}/facts", Role: Worker,
		Help: "List a task's facts by key, each with its source and flags."})
	ContextHistory = declare[FactHistoryQuery, FactHistory](Spec{Name: "context.history", Route: "GET /tasks/{id}/context/history", Role: Worker,
		Help: "List every value that a task's keys have had, newest first."})
	ContextSupersede = declare[FactKey, SupersededFact](Spec{Name: "context.supersede", Route: "POST /tasks/{id}/context/supersede", Role: Worker,
		Help: "Mark a fact as no longer true. Its value stays, flagged stale."})
	ContextDispute = declare[NewDispute, Fact](Spec{Name: "context.dispute", Route: "POST /tasks/{id}/context/dispute", Role: Worker,
		Help: "Contest a fact, so that a person settles it."})
	ContextSettle = declare[Settlement, Fact](Spec{Name: "context.settle", Route: "POST /tasks/{id}/context/settle", Role: Operator,
		Help: "End a dispute: keep the fact, state its value, or retract it."})
	ContextSearch = declare[FactSearch, FactMatches](Spec{Name: "context.search", Route: "GET /context/search", Role: Worker,
		Help: "Search the facts of the tasks that the caller may read, by words."})
)

// Events about a task's context carry a [ContextChange].
const (
	ContextUpdated    EventType = "context.updated"
	ContextSuperseded EventType = "context.superseded"
	ContextDisputed   EventType = "context.disputed"
	ContextSettled    EventType = "context.settled"
)

// ContextChange is the data of an event about a task's context. It names keys, and never holds values.
type ContextChange struct {
	Keys      []string    `json:"keys"`
	Version   int64       `json:"version"`
	Source    FactSource  `json:"source,omitzero"`
	Reason    string      `json:"reason,omitzero"` // of a dispute
	Verdict   FactVerdict `json:"verdict,omitzero"`
	Untrusted bool        `json:"untrusted,omitzero"`
}

// Limits on a task's context. A person's answers are not counted.
const (
	MaxContextKeys  = 200
	MaxContextBytes = 64 << 10
	MaxContextKey   = 200
	MaxContextDepth = 64
	MaxFactPage     = 100
	MaxFactQuery    = 1000
)

// FactSource says how a fact is known.
type FactSource string

// The sources.
const (
	AgentInferred FactSource = "agent_inferred"
	AgentObserved FactSource = "agent_observed"
	HumanStated   FactSource = "human_stated"
	Imported      FactSource = "imported"
)

// Words spells the source for people, as in "agent observed".
func (s FactSource) Words() string { return strings.ReplaceAll(string(s), "_", " ") }

func (s FactSource) check() error {
	return CheckOneOf("source", s, AgentInferred, AgentObserved, HumanStated, Imported)
}

// Provenance says where a value came from, and how far to rely on it.
type Provenance struct {
	Source        FactSource `json:"source"`
	AuthorAgentID ID         `json:"author_agent_id"`
	AuthorName    string     `json:"author_name"`
	Version       int64      `json:"version"`
	CreatedAt     Time       `json:"created_at"`
	// Stale is set once nobody has stated or observed the value for a long time, or it has been superseded.
	Stale     bool     `json:"stale"`
	Disputed  bool     `json:"disputed"`
	Untrusted bool     `json:"untrusted"`
	Dispute   *Dispute `json:"dispute,omitzero"`
}

// Flags names the flags that are set.
func (p Provenance) Flags() (flags []string) {
	if p.Stale {
		flags = append(flags, "stale")
	}
	if p.Disputed {
		flags = append(flags, "disputed")
	}
	if p.Untrusted {
		flags = append(flags, "untrusted")
	}
	return flags
}

// Dispute is an objection to a fact. The daemon raises one when two agents change a value back and forth.
type Dispute struct {
	Reason    string `json:"reason"`
	By        Actor  `json:"by"`
	At        Time   `json:"at"`
	Untrusted bool   `json:"untrusted"`
}

// Fact is one entry in the history of a task's context.
type Fact struct {
	ID    ID             `json:"id"`
	Key   string         `json:"key"`
	Value jsontext.Value `json:"value"`
	Provenance
	SupersededBy ID   `json:"superseded_by"` // the entry that replaced it, if one did
	SupersededAt Time `json:"superseded_at"`
	Masking
}

// Text is the value for people: a string without its quotes, and anything else as JSON. It is not yet [Printable].
func (f Fact) Text() string {
	var text string
	if f.Value.Kind() == '"' && json.Unmarshal(f.Value, &text) == nil {
		return text
	}
	return string(f.Value)
}

// DecisionKeyPrefix begins the keys that only the daemon writes. The value of each is a [DecisionFact].
const DecisionKeyPrefix = "decision_"

// DecisionFact is a person's answer, beside the words of the agent that asked.
type DecisionFact struct {
	Answer   string   `json:"answer"`
	Question string   `json:"agent_question"`
	Options  []string `json:"agent_options"`
	AskedBy  string   `json:"asked_by"`
}

// ContextValues holds any JSON value under each key.
type ContextValues map[string]jsontext.Value

// TaskContext is a task's context, or the part that was asked for.
type TaskContext struct {
	Context     ContextValues         `json:"context"`
	Version     int64                 `json:"version"`
	Provenance  map[string]Provenance `json:"provenance,omitzero"`
	Flags       map[string][]string   `json:"flags,omitzero"` // of the keys that have any, unless provenance was asked for
	MissingKeys []string              `json:"missing_keys,omitzero"`
	Keys        *ContextKeys          `json:"keys,omitzero"`
	Masking
}

// ContextKeys is a page of a context's keys.
type ContextKeys struct {
	Items []ContextKeySize `json:"items"`
	Page
}

// ContextKeySize is a key, and the length of its value as JSON.
type ContextKeySize struct {
	Key   string `json:"key"`
	Chars int    `json:"chars"`
}

// Options of a [ContextQuery].
const (
	IncludeProvenance = "provenance"
	ViewSummary       = "summary"
)

// ContextQuery reads a task's context.
type ContextQuery struct {
	ID        ID       `json:"id"`
	Include   string   `json:"include,omitzero"`
	Keys      []string `json:"keys,omitzero"` // in a query: repeated, or one JSON array
	View      string   `json:"view,omitzero"`
	KeyLimit  int      `json:"key_limit,omitzero"`
	KeyOffset int      `json:"key_offset,omitzero"`
}

// WantedKeys returns the keys that were asked for, or nil for all.
func (q ContextQuery) WantedKeys() ([]string, error) {
	if len(q.Keys) != 1 || !strings.HasPrefix(q.Keys[0], "[") {
		return q.Keys, nil
	}
	var keys []string
	if json.Unmarshal([]byte(q.Keys[0]), &keys) != nil {
		return nil, Invalid.Errorf(`keys must be a JSON array of strings, such as ["step","plan"]`)
	}
	return keys, nil
}

// Validate implements [Validator].
func (q ContextQuery) Validate() error {
	keys, err := q.WantedKeys()
	return cmp.Or(err, CheckCount("keys", len(keys), MaxPage), CheckOneOf("include", q.Include, IncludeProvenance),
		CheckOneOf("view", q.View, ViewSummary, "full"), Paging{Limit: q.KeyLimit, Offset: q.KeyOffset}.Validate())
}

// ContextPatch writes facts on the fenced task. With no source, an agent infers them and a person states them.
type ContextPatch struct {
	Fence
	ExpectedVersion *int64        `json:"expected_version,omitzero"`
	Source          FactSource    `json:"source,omitzero"`
	Context         ContextValues `json:"context" rest:"body"`
}

// Validate implements [Validator].
func (p ContextPatch) Validate() error {
	err := cmp.Or(p.Source.check(), CheckCount("the context", len(p.Context), MaxContextKeys))
	for key, value := range p.Context {
		err = cmp.Or(err, RequireLine("a key", key, MaxContextKey), checkFactValue(value))
	}
	return err
}

func checkFactValue(value jsontext.Value) error {
	if bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) <= MaxContextDepth {
		return nil
	}
	for decoder := jsontext.NewDecoder(bytes.NewReader(value)); decoder.StackDepth() <= MaxContextDepth; {
		if _, err := decoder.ReadToken(); err != nil {
			return nil // the end: the value's syntax was checked when the request was read
		}
	}
	return Invalid.Errorf("a value is nested more than %d levels deep; flatten it", MaxContextDepth)
}

// FactHistoryQuery selects entries of a task's context.
type FactHistoryQuery struct {
	ID     ID     `json:"id"`
	Key    string `json:"key,omitzero"`
	Limit  int    `json:"limit,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

// Validate implements [Validator].
func (q FactHistoryQuery) Validate() error {
	return cmp.Or(CheckText("key", q.Key, MaxContextKey), Paging{Limit: q.Limit}.Validate())
}

// FactHistory is a page of entries, newest first.
type FactHistory struct {
	Entries    []Fact `json:"entries"`
	NextCursor Text   `json:"next_cursor"`
}

// FactKey names a fact of the fenced task.
type FactKey struct {
	Fence
	Key string `json:"key"`
}

// Validate implements [Validator].
func (k FactKey) Validate() error { return RequireLine("key", k.Key, MaxContextKey) }

// SupersededFact is the entry that is no longer live.
type SupersededFact struct {
	Superseded Fact `json:"superseded"`
}

// NewDispute contests a fact.
type NewDispute struct {
	FactKey
	Reason string `json:"reason"`
}

// Validate implements [Validator].
func (d NewDispute) Validate() error {
	return cmp.Or(d.FactKey.Validate(), RequireText("reason", d.Reason, MaxContent))
}

// FactVerdict is how a person ends a dispute.
type FactVerdict string

// The verdicts.
const (
	KeepFact    FactVerdict = "keep"    // the fact stands, with the source that it had
	StateFact   FactVerdict = "state"   // the value given becomes the person's own statement
	RetractFact FactVerdict = "retract" // the fact is superseded
)

// Settlement ends a dispute. To state a fact takes its value, even an unchanged one, so that an agent cannot swap it
// between a person's reading and their verdict.
type Settlement struct {
	ID      ID             `json:"id"`
	Key     string         `json:"key"`
	Verdict FactVerdict    `json:"verdict"`
	Value   jsontext.Value `json:"value,omitzero"`
	// Version, if given, binds the verdict to the value that the person saw.
	Version int64 `json:"version,omitzero"`
}

// Validate implements [Validator].
func (s Settlement) Validate() error {
	if (s.Verdict == StateFact) != (len(s.Value) > 0) {
		return Invalid.Errorf("give a value with the verdict %s, and with no other", StateFact)
	}
	return cmp.Or(RequireLine("key", s.Key, MaxContextKey), RequireOneOf("verdict", s.Verdict, KeepFact, StateFact, RetractFact), checkFactValue(s.Value))
}

// FactSearch looks for facts across tasks.
type FactSearch struct {
	Query             string     `json:"q"`
	ProjectID         ID         `json:"project_id,omitzero"`
	Source            FactSource `json:"source,omitzero"`
	Key               string     `json:"key,omitzero"`
	Limit             *int       `json:"limit,omitzero"`
	IncludeSuperseded bool       `json:"include_superseded,omitzero"`
}

// Validate implements [Validator].
func (s FactSearch) Validate() error {
	return cmp.Or(RequireText("q", s.Query, MaxFactQuery), s.Source.check(), CheckText("key", s.Key, MaxContextKey),
		CheckGivenRange("limit", s.Limit, 1, MaxFactPage))
}

// FactMatches holds the best matches first.
type FactMatches struct {
	Query   string      `json:"query"`
	Count   int         `json:"count"`
	Results []FactMatch `json:"results"`
}

// FactMatch is a fact, its task, and a score from 0 to 1.
type FactMatch struct {
	TaskID        ID     `json:"task_id"`
	TaskNumber    int64  `json:"task_number"`
	TaskContent   string `json:"task_content"`
	TaskUntrusted bool   `json:"task_untrusted"`
	Fact
	Score float64 `json:"score"`
}
