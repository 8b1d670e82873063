package store

// Dependency says that a task cannot be claimed until the one it requires is completed.
type Dependency struct {
	Task, Requires int64
	ByPerson       bool
}

func (d *Dependency) fields() []any { return []any{&d.Task, &d.Requires, &d.ByPerson} }

// Dependencies returns what the task requires.
func (r *Reader) Dependencies(task int64) ([]Dependency, error) {
	return all(r, (*Dependency).fields, "SELECT task, requires, by_person FROM dependencies WHERE task = ? ORDER BY requires", task)
}

// Dependents returns what requires the task.
func (r *Reader) Dependents(t *Task) ([]Dependency, error) {
	if !t.HasDependents {
		return nil, nil
	}
	return all(r, (*Dependency).fields, "SELECT task, requires, by_person FROM dependencies WHERE requires = ? ORDER BY task", t.Number)
}

// CountWaitingOn counts the unfinished tasks that wait directly on t: its dependents and its parent.
func (r *Reader) CountWaitingOn(t *Task) (count int, err error) {
	if t.HasDependents {
		count, err = scalar[int](r, "SELECT count(*) FROM dependencies CROSS JOIN tasks WHERE requires = ? AND number = task AND NOT done", t.Number)
	}
	if t.Parent != 0 {
		count++
	}
	return count, err
}

// AddDependency stores an edge. The caller keeps the tasks' own fields in step.
func (tx *Tx) AddDependency(d Dependency) error {
	return tx.exec("INSERT INTO dependencies (task, requires, by_person) VALUES (?, ?, ?)", d.fields()...)
}

// RemoveDependency removes an edge.
func (tx *Tx) RemoveDependency(d Dependency) error {
	return tx.exec("DELETE FROM dependencies WHERE task = ? AND requires = ?", d.Task, d.Requires)
}

const childrenOf = "root <> 0 AND root = ? AND parent = ?"

// Children returns a task's direct children, oldest first.
func (r *Reader) Children(t *Task) ([]*Task, error) {
	return r.tasksWhere(childrenOf+" AND NOT deleted ORDER BY number + 0", t.RootNumber(), t.Number)
}

// UnfinishedChildren returns the numbers of up to ten of the children that a task waits for.
func (r *Reader) UnfinishedChildren(t *Task) ([]int64, error) {
	return column[int64](r, "SELECT number FROM tasks WHERE "+childrenOf+" AND done = FALSE LIMIT 10", t.RootNumber(), t.Number)
}

// Family returns the root of t's delegation and all its descendants, by depth and then age.
func (r *Reader) Family(t *Task) ([]*Task, error) {
	return r.tasksWhere("(number = ? OR root <> 0 AND root = ?) AND NOT deleted ORDER BY depth, number", t.RootNumber(), t.RootNumber())
}
