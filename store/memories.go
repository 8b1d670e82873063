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
}

const traceColumns = "number, id, agent, task, untrusted, created_at"

func (t *Trace) with(more ...any) []any {
	return append([]any{&t.Number, &t.ID, &t.Agent, &t.Task, &t.Untrusted, &t.CreatedAt}, more...)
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
}

const (
	memoryColumns  = traceColumns + ", occurred_at, kind, text"
	selectMemories = "SELECT " + memoryColumns + " FROM memories"
)

func (m *Memory) fields() []any { return m.with(&m.OccurredAt, &m.Kind, &m.Text) }

// WireMemory returns the wire form.
func (d *Directory) WireMemory(m Memory) protocol.Memory {
	return protocol.Memory{
		ID: m.ID, AgentID: d.AgentID(m.Agent), TaskID: d.TaskID(m.Task), TaskNumber: m.Task,
		Text: m.Text, Kind: m.Kind, Untrusted: m.Untrusted, OccurredAt: m.OccurredAt, CreatedAt: m.CreatedAt,
	}
}

// Memory returns the memory with that id, or nil.
func (r *Reader) Memory(id protocol.ID) (*Memory, error) {
	return first(r, (*Memory).fields, selectMemories+" WHERE id = ? AND forgotten = 0", id)
}

// MemoriesByNumber returns those that exist and are the agent's, in the order asked for.
func (r *Reader) MemoriesByNumber(agent ActorNumber, numbers []int64) ([]Memory, error) {
	if len(numbers) == 0 {
		return nil, nil
	}
	memories, err := all(r, (*Memory).fields, selectMemories+" WHERE forgotten = 0 AND "+agentIs(true)+" AND "+r.dialect.among("number"),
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
	c.addIf(q.ReadBy != 0, "number IN (SELECT item FROM memory_reads WHERE memory_reads.task = ?)", q.ReadBy)
	return all(r, (*Memory).fields, selectMemories+c.where()+" ORDER BY number DESC LIMIT ? OFFSET ?", append(c.args, q.Limit, q.Offset)...)
}

// agentIs keeps the planner off the agent's index, which may hold most of the table, where a narrower one serves.
func agentIs(narrower bool) string {
	if narrower {
		return "agent + 0 = ?"
	}
	return "agent = ?"
}

// MemoriesAfter returns an agent's next memories, oldest first.
func (r *Reader) MemoriesAfter(agent ActorNumber, number int64, most int) ([]Memory, error) {
	return all(r, (*Memory).fields, selectMemories+" WHERE agent = ? AND number > ? AND forgotten = 0 ORDER BY number LIMIT "+itoa(most), agent, number)
}

// Forgetting says that a memory was the nth that its agent lost.
type Forgetting struct{ Nth, Memory int64 }

// ForgettingsAfter returns those of an agent that followed the nth, in order.
func (r *Reader) ForgettingsAfter(agent ActorNumber, nth int64) ([]Forgetting, error) {
	return all(r, func(f *Forgetting) []any { return []any{&f.Nth, &f.Memory} },
		"SELECT forgotten, number FROM memories WHERE agent = ? AND forgotten > 0 AND forgotten > ? ORDER BY forgotten", agent, nth)
}

// AddMemory stores a memory, and numbers it.
func (tx *Tx) AddMemory(m *Memory) error {
	return tx.insertTraced("memories", memoryColumns+", checksum", &m.Trace, append(m.fields(), gistChecksum(m.Text)))
}

// ForgetMemory erases a memory and its reads.
func (tx *Tx) ForgetMemory(m *Memory) error {
	last, err := scalar[int64](&tx.Reader, "SELECT coalesce(max(forgotten), 0) FROM memories WHERE agent = ? AND forgotten > 0", m.Agent)
	if err != nil {
		return err
	}
	if err := tx.exec("UPDATE memories SET text = '', kind = '', checksum = -1, forgotten = ? WHERE number = ?", last+1, m.Number); err != nil {
		return err
	}
	return tx.deleteReads(MemoryReads, m.Number)
}
