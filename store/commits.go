package store

import (
	"delta/protocol"
)

// Commit is an agent's record of finished work.
type Commit struct {
	Trace
	Workflow, Checkpoint, Notes string
}

const (
	commitWords   wordIndex = "commit_words"
	commitColumns           = traceColumns + ", workflow, checkpoint, notes"
	selectCommits           = "SELECT " + commitColumns + " FROM commits"
)

func (c *Commit) fields() []any { return c.with(&c.Workflow, &c.Checkpoint, &c.Notes) }

// WireCommit returns the wire form.
func (d *Directory) WireCommit(c Commit) protocol.Commit {
	return protocol.Commit{
		ID: c.ID, AgentID: d.AgentID(c.Agent), TaskID: d.TaskID(c.Task), TaskNumber: c.Task, Untrusted: c.Untrusted, CreatedAt: c.CreatedAt,
		Circumstances: d.circumstances(c.Trace),
		Workflow:      protocol.Text(c.Workflow), Checkpoint: protocol.Text(c.Checkpoint), Notes: protocol.Text(c.Notes),
	}
}

// Commit returns the commit with that id, or nil.
func (r *Reader) Commit(id protocol.ID) (*Commit, error) {
	return first(r, (*Commit).fields, selectCommits+" WHERE id = ?", id)
}

// CommitsByNumber returns those that exist, newest first.
func (r *Reader) CommitsByNumber(numbers []int64) ([]Commit, error) {
	return all(r, (*Commit).fields, selectCommits+" WHERE "+r.dialect.among("number")+" ORDER BY number DESC", asJSON(&numbers))
}

// CommitQuery selects commits. A zero field selects all.
type CommitQuery struct {
	Agent         ActorNumber
	Terms         []string // all of them
	Workflow      string
	Since, Until  protocol.Time // inclusive
	WrittenBy     int64
	Limit, Offset int
}

// ownerTerm lets the word index pass over other agents' commits. No text has such a term.
func ownerTerm(agent ActorNumber) string { return "agent " + itoa(int(agent)) }

// Commits returns those that match, newest first.
func (r *Reader) Commits(q CommitQuery) ([]Commit, error) {
	var c conditions
	c.addIf(q.Agent != Nobody, agentIs(q.WrittenBy != 0), q.Agent)
	c.addIf(q.Workflow != "", "workflow = ?", q.Workflow)
	c.addIf(q.Since != 0, "created_at >= ?", q.Since)
	c.addIf(q.Until != 0, "created_at <= ?", q.Until)
	c.addIf(q.WrittenBy != 0, "task = ?", q.WrittenBy)
	if len(q.Terms) == 0 {
		return all(r, (*Commit).fields, selectCommits+c.where()+" ORDER BY number DESC LIMIT ? OFFSET ?", append(c.args, q.Limit, q.Offset)...)
	}
	c.add("commits.number = w.number")
	if q.Agent != Nobody {
		q.Terms = append([]string{ownerTerm(q.Agent)}, q.Terms...)
	}
	numbers, err := r.holdingWords(commitWords, q.Terms, "commits", c, q.Offset+q.Limit)
	if err != nil || len(numbers) <= q.Offset {
		return nil, err
	}
	return r.CommitsByNumber(numbers[q.Offset:])
}

// AddCommit stores a commit, and numbers it.
func (tx *Tx) AddCommit(c *Commit, terms []string) error {
	if err := tx.insertTraced("commits", commitColumns, &c.Trace, c.fields()); err != nil {
		return err
	}
	return tx.indexCommit(c, terms)
}

func (tx *Tx) indexCommit(c *Commit, terms []string) error {
	return tx.indexWords(commitWords, c.Number, append(terms, ownerTerm(c.Agent)))
}

// ReindexCommit replaces the terms by which a commit is found.
func (tx *Tx) ReindexCommit(c *Commit, terms []string) error {
	if err := tx.unindexWords(commitWords, c.Number); err != nil {
		return err
	}
	return tx.indexCommit(c, terms)
}

// DeleteCommit erases a commit and its reads, since its number may be used again.
func (tx *Tx) DeleteCommit(c *Commit) error {
	if err := tx.exec("DELETE FROM commits WHERE number = ?", c.Number); err != nil {
		return err
	}
	if err := tx.unindexWords(commitWords, c.Number); err != nil {
		return err
	}
	return tx.deleteReads(CommitReads, c.Trace)
}
