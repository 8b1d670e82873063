package store

import (
	"hash/crc32"
	"slices"
	"strings"

	"delta/protocol"
)

// Trace is what memories and commits have in common: whose one is, and which task wrote it.
type Trace struct {
	Number    int64
	ID        protocol.ID
	Agent     ActorNumber
	Task      int64
	Untrusted bool
	CreatedAt protocol.Time
	Project   protocol.ID
	Setback   protocol.Setback
}

// TraceUnder returns the trace of something new that is written under t, and has its taint.
func TraceUnder(t *Task, agent ActorNumber, now protocol.Time) Trace {
	return Trace{ID: protocol.NewID(), Agent: agent, Task: t.Number, Untrusted: t.Untrusted(), CreatedAt: now, Project: t.Project}
}

func (d *Directory) circumstances(t Trace) protocol.Circumstances {
	c := protocol.Circumstances{Setback: t.Setback}
	if project := d.projects[t.Project]; project != nil {
		c.ProjectName = project.Name
	}
	return c
}

const traceColumns = "number, id, agent, task, untrusted, created_at, project, setback"

func (t *Trace) with(more ...any) []any {
	return append([]any{&t.Number, &t.ID, &t.Agent, &t.Task, &t.Untrusted, &t.CreatedAt, &t.Project, &t.Setback}, more...)
}

// insertTraced gives a new memory or commit the table's next number, and stores it.
func (tx *Tx) insertTraced(table, columns string, t *Trace, values []any) error {
	last, err := scalar[int64](&tx.Reader, "SELECT coalesce(max(number), 0) FROM "+table)
	if err != nil {
		return err
	}
	t.Number = last + 1
	return tx.exec("INSERT INTO "+table+" ("+columns+") VALUES ("+marks(len(values))+")", values...)
}

// Memory is a text that one agent keeps.
type Memory struct {
	Trace
	OccurredAt protocol.Time
	Kind, Text string
	ReplacedBy protocol.ID
	Reviewer   ActorNumber // whose send-back Text is, if anyone's
	About      string      // the work that was sent back
	Forgotten  bool
}

const (
	memoryColumns  = traceColumns + ", occurred_at, kind, text, replaced_by, reviewer, about"
	selectMemories = "SELECT " + memoryColumns + ", forgotten <> 0 FROM memories"
	isCurrent      = "(forgotten = 0 AND replaced_by = '')"

	// noChecksum is that of a memory which no text repeats.
	noChecksum int64 = -1
)

func (m *Memory) stored() []any {
	return m.with(&m.OccurredAt, &m.Kind, &m.Text, &m.ReplacedBy, &m.Reviewer, &m.About)
}

func (m *Memory) fields() []any { return append(m.stored(), &m.Forgotten) }

// WireMemory returns the wire form.
func (d *Directory) WireMemory(m Memory) protocol.Memory {
	wire := protocol.Memory{
		ID: m.ID, AgentID: d.AgentID(m.Agent), TaskID: d.TaskID(m.Task), TaskNumber: m.Task,
		Text: m.Text, Kind: m.Kind, Untrusted: m.Untrusted, OccurredAt: m.OccurredAt, CreatedAt: m.CreatedAt,
		Circumstances: d.circumstances(m.Trace), ReplacedBy: m.ReplacedBy, About: m.About,
	}
	if m.Reviewer != Nobody {
		wire.Reviewer = d.Actor(m.Reviewer).Name
	}
	return wire
}

// Memory returns the memory with that id, even if it has been forgotten, or nil.
func (r *Reader) Memory(id protocol.ID) (*Memory, error) {
	return first(r, (*Memory).fields, selectMemories+" WHERE id = ?", id)
}

// LatestMemoriesOfTasks returns the last current memories that an agent wrote under any of the tasks, newest first.
func (r *Reader) LatestMemoriesOfTasks(agent ActorNumber, tasks []int64, most int) ([]Memory, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	query := selectMemories + " WHERE " + isCurrent + " AND " + agentIs(true) + " AND " + r.dialect.among("task") + " ORDER BY number + 0 DESC LIMIT ?"
	return all(r, (*Memory).fields, query, agent, asJSON(&tasks), most)
}

// MemoriesByNumber returns those that are current and the agent's, in the order asked for.
func (r *Reader) MemoriesByNumber(agent ActorNumber, numbers []int64) ([]Memory, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	memories, err := all(r, (*Memory).fields, selectMemories+" WHERE "+isCurrent+" AND "+agentIs(true)+" AND "+r.dialect.among("number"),
		agent, asJSON(&numbers))
	slices.SortFunc(memories, func(a, b Memory) int { return slices.Index(numbers, a.Number) - slices.Index(numbers, b.Number) })
	return memories, err
}

// gist is what two texts must share to count as one.
func gist(text string) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), func(r rune) bool { return r == '\n' || r == '\r' }) {
		lines = append(lines, strings.TrimRight(line, " \t"))
	}
	return strings.Join(lines, "\n")
}

func gistChecksum(text string) int64 { return int64(crc32.ChecksumIEEE([]byte(gist(text)))) }

// MemoryHolding returns the agent's memory with that text, or nil. Line ends and trailing spaces make no difference.
func (r *Reader) MemoryHolding(agent ActorNumber, text string) (*Memory, error) {
	alike, err := all(r, (*Memory).fields, selectMemories+" WHERE agent = ? AND checksum = ?", agent, gistChecksum(text))
	if i := slices.IndexFunc(alike, func(m Memory) bool { return gist(m.Text) == gist(text) }); i >= 0 {
		return &alike[i], err
	}
	return nil, err
}

// MemoryQuery selects memories. A zero field selects all.
type MemoryQuery struct {
	Agent             ActorNumber
	Kind              string
	WrittenBy, ReadBy int64
	Limit, Offset     int
}

// Memories returns those that match, newest first.
func (r *Reader) Memories(q MemoryQuery) ([]Memory, error) {
	var c conditions
	c.add("forgotten = 0")
	c.addIf(q.Agent != Nobody, agentIs(q.WrittenBy != 0 || q.ReadBy != 0), q.Agent)
	c.addIf(q.Kind != "", "kind = ?", q.Kind)
	c.addIf(q.WrittenBy != 0, "task = ?", q.WrittenBy)
	if q.ReadBy != 0 {
		read, err := r.ReadBy(MemoryReads, q.Agent, q.ReadBy)
		if err != nil {
			return nil, err
		}
		c.add(r.dialect.among("number"), asJSON(&read))
	}
	return all(r, (*Memory).fields, selectMemories+c.where()+" ORDER BY number DESC LIMIT ? OFFSET ?", append(c.args, q.Limit, q.Offset)...)
}

// agentIs keeps the planner off the agent's index, which may hold most of the table, where a narrower one serves.
func agentIs(narrower bool) string {
	if narrower {
		return "agent + 0 = ?"
	}
	return "agent = ?"
}

// AddMemory stores a memory, and numbers it.
func (tx *Tx) AddMemory(m *Memory) error {
	checksum := noChecksum
	if m.Reviewer == Nobody {
		checksum = gistChecksum(m.Text)
	}
	return tx.insertTraced("memories", memoryColumns+", checksum", &m.Trace, append(m.stored(), checksum))
}
