package store

import "delta/protocol"

// Unheard lists the ids of a task's comments and decisions whose words, a person's, no model has had yet.
func (r *Reader) Unheard(task int64) ([]protocol.ID, error) {
	return column[protocol.ID](r, "SELECT id FROM unheard WHERE task = ?", task)
}

// UnheardComments returns the oldest of a task's comments that no model has had yet.
func (r *Reader) UnheardComments(task int64, most int) ([]Comment, error) {
	return all(r, (*Comment).fields, "SELECT "+commentColumns+" FROM comments WHERE task = ? AND id IN (SELECT id FROM unheard WHERE task = ?) ORDER BY number LIMIT ?",
		task, task, most)
}

// AddUnheard notes that a person has spoken.
func (tx *Tx) AddUnheard(task int64, id protocol.ID) error {
	return tx.exec("INSERT INTO unheard (task, id) VALUES (?, ?) ON CONFLICT DO NOTHING", task, id)
}

// MarkHeard notes that a model has had a person's words.
func (tx *Tx) MarkHeard(task int64, id protocol.ID) error {
	return tx.exec("DELETE FROM unheard WHERE task = ? AND id = ?", task, id)
}
