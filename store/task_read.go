package store

import (
	"slices"

	"delta/protocol"
	"delta/task"
)

// Task returns the task with that number, or nil. It may be a deleted one. Within one write, every way of reading a
// task gives the same pointer.
func (r *Reader) Task(number int64) (*Task, error) {
	if t := r.cachedTask(number); t != nil {
		return t, nil
	}
	tasks, err := r.tasksWhere("number = ?", number)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	return tasks[0], nil
}

// loadedTask is a task that the current request has read.
type loadedTask struct {
	working *Task // which the request may change
	stored  *Task // as the database has it
}

// cachedTask returns a task that a write has no need to read, or nil.
func (r *Reader) cachedTask(number int64) *Task {
	if r.tx == nil {
		return nil
	}
	if loaded, ok := r.tx.loaded[number]; ok {
		return loaded.working
	}
	if stored := r.tx.cache.tasks.get(number); stored != nil {
		return r.tx.workingCopy(stored)
	}
	return nil
}

// workingCopy returns the copy of a stored task that the current request works on.
func (tx *Tx) workingCopy(stored *Task) *Task {
	if loaded, ok := tx.loaded[stored.Number]; ok {
		return loaded.working
	}
	working := stored.Clone()
	tx.noteLoaded(working, stored)
	return working
}

func (tx *Tx) noteLoaded(working, stored *Task) {
	if tx.loaded == nil {
		tx.loaded = map[int64]loadedTask{}
	}
	tx.loaded[stored.Number] = loadedTask{working, stored}
}

// tasksWhere reads the tasks that a clause selects. It may end in ORDER BY and LIMIT, and has any OR in brackets.
func (r *Reader) tasksWhere(clause string, args ...any) ([]*Task, error) {
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, err
	}
	if staged.exists() {
		clause = staged.outside("number") + " AND " + clause
	}
	return r.scanTasks(clause, args...)
}

// scanTasks is [Reader.tasksWhere] with staged tasks too.
func (r *Reader) scanTasks(clause string, args ...any) ([]*Task, error) {
	var tasks []*Task
	var scanned Task
	targets := taskFields(&scanned)
	err := r.conn.Query(selectTasks+" WHERE "+clause, args, func(row row) error {
		if err := row.Scan(targets...); err != nil {
			return err
		}
		t := new(scanned)
		if r.tx != nil {
			t = r.tx.workingCopy(t)
		}
		tasks = append(tasks, t)
		return nil
	})
	return tasks, err
}

// TasksByNumber returns the tasks in the order of numbers, leaving out any that do not exist.
func (r *Reader) TasksByNumber(numbers []int64) ([]*Task, error) {
	const group = 32 // a fixed size keeps this one prepared statement
	found := make(map[int64]*Task, len(numbers))
	for some := range slices.Chunk(numbers, group) {
		args := make([]any, group)
		for i := range args {
			args[i] = some[min(i, len(some)-1)]
		}
		tasks, err := r.tasksWhere("number IN ("+marks(group)+")", args...)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			found[t.Number] = t
		}
	}
	tasks := make([]*Task, 0, len(found))
	for _, number := range numbers {
		if t := found[number]; t != nil {
			tasks = append(tasks, t)
		}
	}
	return tasks, nil
}

// Leases returns the claimed tasks whose leases end by the given time.
func (r *Reader) Leases(endingBy protocol.Time) ([]*Task, error) {
	return r.tasksWhere(atStage(task.Leased)+" AND lease_expires_at <= ? ORDER BY lease_expires_at, number", endingBy)
}

// NextExpiry returns when the first live lease ends, or zero if there is none.
func (r *Reader) NextExpiry() (protocol.Time, error) {
	return scalar[protocol.Time](r, "SELECT coalesce(min(lease_expires_at), 0) FROM tasks WHERE "+atStage(task.Leased))
}

// IngressHeldBy returns the source of some untrusted task on which the agent has a live lease, or none.
func (tx *Tx) IngressHeldBy(agent ActorNumber) (protocol.ID, error) {
	holders, err := tx.cache.taintedHolders.get(func() (map[ActorNumber]protocol.ID, error) {
		holders := map[ActorNumber]protocol.ID{}
		err := tx.conn.Query("SELECT holder, source_ingress FROM tasks WHERE source_ingress <> '' AND lease_seconds <> 0", nil,
			func(row row) error {
				var holder ActorNumber
				var source protocol.ID
				err := row.Scan(&holder, &source)
				holders[holder] = source
				return err
			})
		return holders, err
	})
	return holders[agent], err
}
