package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// SaveTask stores a new task, which gets its number, or the changes to one that this write has read. Only the columns
// that changed are written, so only their indexes are touched.
func (tx *Tx) SaveTask(t *Task) error {
	old, err := tx.storedVersion(t)
	if err != nil {
		return err
	}
	if old == nil {
		err = tx.insertTask(t)
	} else {
		err = tx.updateTask(t, old)
	}
	if err != nil {
		return err
	}
	if err := tx.noteFormerHolder(t, old); err != nil {
		return err
	}
	if err := tx.indexLabels(t, old); err != nil {
		return err
	}
	if err := tx.indexDone(t, old); err != nil {
		return err
	}
	if err := tx.indexText(t, old); err != nil {
		return err
	}
	tx.pendingTallies().change(t, old)
	tx.cache.ready.update(t, old)
	if t.Untrusted() {
		tx.cache.taintedHolders.known = false
	}
	stored := t.Clone()
	tx.noteLoaded(t, stored)
	tx.cache.tasks.put(stored)
	return nil
}

// storedVersion returns a task as the database has it, or nil for a new one.
func (tx *Tx) storedVersion(t *Task) (*Task, error) {
	if t.Number == 0 {
		return nil, nil
	}
	loaded, ok := tx.loaded[t.Number]
	if !ok {
		return nil, fmt.Errorf("saving task %d, which this write has not read", t.Number)
	}
	return loaded.stored, nil
}

func (r *Reader) lastTaskNumber() (int64, error) {
	staged, err := r.stagedTasks()
	if err != nil {
		return 0, err
	}
	last, err := scalar[int64](r, "SELECT coalesce(max(number), 0) FROM tasks")
	return max(last, staged.last), err
}

var blankTask Task

func (tx *Tx) insertTask(t *Task) error {
	last, err := tx.cache.lastTask.get(tx.lastTaskNumber)
	if err != nil {
		return err
	}
	t.Number = last + 1
	tx.cache.lastTask.set(t.Number)
	return tx.insertTaskRow(t)
}

func (tx *Tx) insertTaskRow(t *Task) error {
	set, values := changedColumns(t, &blankTask)
	return tx.exec(taskInserts.get(set), values...)
}

func (tx *Tx) updateTask(t, old *Task) error {
	set, values := changedColumns(t, old)
	if set == 0 {
		return nil
	}
	return tx.exec(taskUpdates.get(set), append(values, t.Number)...)
}

// statements remembers the SQL for each set of columns.
type statements struct {
	build func(columns []string) string
	built sync.Map
}

func (s *statements) get(set columnSet) string {
	query, ok := s.built.Load(set)
	if !ok {
		query, _ = s.built.LoadOrStore(set, s.build(set.names()))
	}
	return query.(string)
}

var (
	taskInserts = statements{build: func(columns []string) string {
		return "INSERT INTO tasks (" + strings.Join(columns, ", ") + ") VALUES (" + marks(len(columns)) + ")"
	}}
	taskUpdates = statements{build: func(columns []string) string {
		return "UPDATE tasks SET " + strings.Join(columns, " = ?, ") + " = ? WHERE number = ?"
	}}
)

func (tx *Tx) indexLabels(t, old *Task) error {
	old = cmp.Or(old, &blankTask)
	if t.Stage() == old.Stage() && t.Priority == old.Priority && slices.Equal(t.Labels, old.Labels) {
		return nil
	}
	for _, label := range old.Labels {
		if err := tx.exec("DELETE FROM task_labels WHERE label = ? AND at_stage = ? AND at_priority = ? AND task = ?",
			label, old.Stage(), old.Priority, old.Number); err != nil {
			return err
		}
	}
	var rows []any
	for _, label := range t.Labels {
		rows = append(rows, label, t.Stage(), t.Priority, t.Number)
	}
	return tx.insertRows("INSERT INTO task_labels (label, at_stage, at_priority, task)", " ON CONFLICT DO NOTHING", 4, rows)
}
