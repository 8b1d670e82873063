package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"delta/task"
)

// Proposals returns the oldest drafts that are no part of another.
func (r *Reader) Proposals(limit int) ([]*Task, error) {
	return r.tasksWhere("draft AND parent = 0 AND NOT deleted ORDER BY number LIMIT ?", limit)
}

// UnfinishedBelow returns the first few unfinished tasks under a root whose numbers are above after.
func (r *Reader) UnfinishedBelow(root, after int64, limit int) ([]*Task, error) {
	// The index alone gives the numbers, so the rows of the other parts are not read.
	numbers, err := column[int64](r, "SELECT number FROM tasks WHERE root <> 0 AND root = ? AND done = FALSE AND number + 0 > ? ORDER BY number + 0 LIMIT ?",
		root, after, limit)
	if err != nil {
		return nil, err
	}
	return r.TasksByNumber(numbers)
}

// CountUnfinishedBelow counts the unfinished tasks under a root.
func (r *Reader) CountUnfinishedBelow(root int64) (int, error) {
	return scalar[int](r, "SELECT count(*) FROM tasks WHERE root <> 0 AND root = ? AND done = FALSE", root)
}

const inFamily = "(SELECT number FROM tasks WHERE root <> 0 AND root = ? UNION ALL SELECT CAST(? AS BIGINT))"

// FamilyDependencies returns what a root and each of its descendants require.
func (r *Reader) FamilyDependencies(root int64) ([]Dependency, error) {
	return all(r, (*Dependency).fields, "SELECT task, requires, by_person FROM dependencies WHERE task IN "+inFamily+" ORDER BY task, requires", root, root)
}

// FamilyVersion changes whenever a root or one of its descendants is edited, added or deleted, or loses a dependency.
func (r *Reader) FamilyVersion(root int64) (string, error) {
	var tasks, last, revisions int64
	_, err := r.one("SELECT count(*), coalesce(max(number), 0), CAST(coalesce(sum(revision), 0) AS BIGINT) FROM tasks WHERE number IN "+inFamily+" AND NOT deleted",
		[]any{root, root}, &tasks, &last, &revisions)
	if err != nil {
		return "", err
	}
	dependencies, err := scalar[int64](r, "SELECT count(*) FROM dependencies WHERE task IN "+inFamily, root, root)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(fmt.Appendln(nil, root, tasks, last, revisions, dependencies))
	return hex.EncodeToString(sum[:6]), nil
}

// ProtectDependencies makes a task's dependencies a person's, which no key may remove.
func (tx *Tx) ProtectDependencies(number int64) error {
	return tx.exec("UPDATE dependencies SET by_person = TRUE WHERE task = ? AND NOT by_person", number)
}

// HeldBelow returns the tasks under a root on which the agent has a live lease.
func (r *Reader) HeldBelow(root int64, agent ActorNumber) ([]*Task, error) {
	return r.tasksWhere(atStage(task.Leased)+" AND holder + 0 = ? AND root + 0 = ?", agent, root)
}

// Ancestors returns a task's parent, that task's parent, and so on, leaving out those that were deleted.
func (r *Reader) Ancestors(t *Task) ([]*Task, error) {
	var ancestors []*Task
	for number := t.Parent; number != 0; {
		parent, err := r.Task(number)
		if err != nil || parent == nil {
			return ancestors, err
		}
		if !parent.Deleted {
			ancestors = append(ancestors, parent)
		}
		number = parent.Parent
	}
	return ancestors, nil
}

// WasImported reports whether a task came from another tracker.
func (r *Reader) WasImported(number int64) (bool, error) {
	return scalar[bool](r, "SELECT TRUE FROM imports WHERE task = ? LIMIT 1", number)
}
