package store

import (
	"errors"

	"delta/protocol"
)

// revise changes a memory in a way that indexes must follow.
func (tx *Tx) revise(m *Memory, assignments string, args ...any) error {
	last, err := tx.LastMemoryRevision(m.Agent)
	if err != nil {
		return err
	}
	return tx.exec("UPDATE memories SET "+assignments+", revision = ? WHERE number = ?", append(args, last+1, m.Number)...)
}

// RestateMemory stores a memory's new time and project.
func (tx *Tx) RestateMemory(m *Memory) error {
	return tx.revise(m, "occurred_at = ?, project = ?", m.OccurredAt, m.Project)
}

// ReplaceMemory takes a memory out of recall in favour of another, and keeps its text.
func (tx *Tx) ReplaceMemory(m *Memory, by protocol.ID) error {
	return tx.revise(m, "replaced_by = ?, checksum = ?", by, noChecksum)
}

// ForgetMemory erases a memory's text. Its row and its reads stay.
func (tx *Tx) ForgetMemory(m *Memory) error {
	return tx.revise(m, "text = '', kind = '', about = '', forgotten = 1, checksum = ?", noChecksum)
}

// MarkSetback marks the memories and commits that an agent has written under a task since a time, unless they have a
// mark.
func (tx *Tx) MarkSetback(agent ActorNumber, task int64, since protocol.Time, setback protocol.Setback) error {
	written := " SET setback = ? WHERE task = ? AND " + agentIs(true) + " AND created_at >= ? AND setback = ''"
	if err := tx.exec("UPDATE memories"+written+" AND reviewer = 0", setback, task, agent, since); err != nil {
		return err
	}
	return tx.exec("UPDATE commits"+written, setback, task, agent, since)
}

// MemoryRevision is how a memory stands after its latest change.
type MemoryRevision struct {
	Revision, Memory int64
	Current          bool // neither replaced nor forgotten
	OccurredAt       protocol.Time
	Project          protocol.ID
}

const revisedOf = " FROM memories WHERE agent = ? AND revision > 0"

// LastMemoryRevision counts the changes to an agent's memories.
func (r *Reader) LastMemoryRevision(agent ActorNumber) (int64, error) {
	return scalar[int64](r, "SELECT coalesce(max(revision), 0)"+revisedOf, agent)
}

// MemoryRevisionsAfter returns an agent's later revisions, in order.
func (r *Reader) MemoryRevisionsAfter(agent ActorNumber, revision int64) ([]MemoryRevision, error) {
	fields := func(v *MemoryRevision) []any {
		return []any{&v.Revision, &v.Memory, &v.Current, &v.OccurredAt, &v.Project}
	}
	return all(r, fields, "SELECT revision, number, "+isCurrent+", occurred_at, project"+revisedOf+" AND revision > ? ORDER BY revision", agent, revision)
}

// MemoryPage is some of an agent's current memories, with only the fields that an index needs.
type MemoryPage struct {
	Memories []Memory
	Full     bool // more may follow
}

// MemoriesAfter returns up to most of an agent's next memories, oldest first.
func (r *Reader) MemoriesAfter(agent ActorNumber, number int64, most int) (MemoryPage, error) {
	return r.memoryPage("number > ? ORDER BY number", agent, number, most)
}

// LatestMemories returns up to most of an agent's memories, newest first.
func (r *Reader) LatestMemories(agent ActorNumber, most int) (MemoryPage, error) {
	return r.memoryPage("number > ? ORDER BY number DESC", agent, 0, most)
}

var errPageFull = errors.New("the page is full")

func (r *Reader) memoryPage(selection string, agent ActorNumber, after int64, most int) (MemoryPage, error) {
	const mostBytes = 512 << 10
	query := "SELECT number, task, project, occurred_at, reviewer, about, kind, text FROM memories WHERE agent = ? AND " +
		isCurrent + " AND " + selection + " LIMIT ?"
	var page MemoryPage
	var m Memory
	fields := []any{&m.Number, &m.Task, &m.Project, &m.OccurredAt, &m.Reviewer, &m.About, &m.Kind, &m.Text}
	bytes := 0
	err := r.conn.Query(query, []any{agent, after, most}, func(row row) error {
		if err := row.Scan(fields...); err != nil {
			return err
		}
		page.Memories = append(page.Memories, m)
		bytes += len(m.Text)
		if bytes >= mostBytes || len(page.Memories) == most {
			return errPageFull
		}
		return nil
	})
	if errors.Is(err, errPageFull) {
		page.Full = true
		return page, nil
	}
	return page, err
}
