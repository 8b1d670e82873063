package store

import "delta/protocol"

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

// Dependents returns what requires the task: the first few whose numbers are above after. Some may be staged.
func (r *Reader) Dependents(t *Task, after int64, limit int) ([]Dependency, error) {
	if !t.HasDependents {
		return nil, nil
	}
	return all(r, (*Dependency).fields, "SELECT task, requires, by_person FROM dependencies WHERE requires = ? AND task > ? ORDER BY task LIMIT ?",
		t.Number, after, limit)
}

// RequiredByPerson reports whether a person made any task depend on t.
func (r *Reader) RequiredByPerson(t *Task) (bool, error) {
	if !t.HasDependents {
		return false, nil
	}
	return scalar[bool](r, "SELECT by_person FROM dependencies WHERE requires = ? AND by_person LIMIT 1", t.Number)
}

// awaitsLanding is [Task.AwaitsLanding] in SQL.
const awaitsLanding = "landing = 'waiting' AND NOT deleted"

// passingOn holds for a deleted task whose dependents have yet to inherit its dependencies.
const passingOn = "deleted AND EXISTS (SELECT 1 FROM dependencies kept WHERE kept.task = number)"

// CountBlockers counts the unfinished dependencies of each of the tasks.
func (r *Reader) CountBlockers(tasks []int64) (map[int64]int, error) {
	blockers := map[int64]int{}
	query := "SELECT task, count(*) FROM dependencies CROSS JOIN tasks WHERE " + r.dialect.among("task") +
		" AND number = requires AND (NOT done OR " + awaitsLanding + " OR " + passingOn + ") GROUP BY task"
	err := r.conn.Query(query, []any{asJSON(&tasks)}, func(row row) error {
		var number int64
		var count int
		err := row.Scan(&number, &count)
		blockers[number] = count
		return err
	})
	return blockers, err
}

// Wait says that a task waits for another: for one that it depends on, or for its child.
type Wait struct{ Task, For int64 }

// WaitsFor returns at most limit of the waits for any of the tasks, finished or not.
func (r *Reader) WaitsFor(tasks []int64, limit int) ([]Wait, error) {
	return all(r, func(w *Wait) []any { return []any{&w.Task, &w.For} },
		"SELECT task, requires FROM dependencies WHERE "+r.dialect.among("requires")+
			" UNION ALL SELECT p.number, c.number FROM tasks c CROSS JOIN tasks p WHERE "+r.dialect.among("c.number")+
			" AND p.number = c.parent AND NOT p.deleted LIMIT ?", asJSON(&tasks), asJSON(&tasks), limit)
}

const graphVersionSetting = "graph_version"

// GraphVersion changes with every new dependency that could be part of a cycle.
func (r *Reader) GraphVersion() (string, error) { return r.Setting(graphVersionSetting) }

// NextGraphVersion changes [Reader.GraphVersion].
func (tx *Tx) NextGraphVersion() error {
	return tx.SaveSetting(graphVersionSetting, string(protocol.NewID()))
}

// CountWaitingOn counts the unfinished tasks that wait directly on t: its dependents and its parent.
func (r *Reader) CountWaitingOn(t *Task) (int, error) {
	parents := 0
	if t.Parent != 0 {
		parents = 1
	}
	if !t.HasDependents {
		return parents, nil
	}
	staged, err := r.stagedTasks()
	if err != nil {
		return 0, err
	}
	dependents, err := scalar[int](r,
		"SELECT count(*) FROM dependencies CROSS JOIN tasks WHERE requires = ? AND number = task AND NOT done"+staged.andOutside("task"), t.Number)
	return parents + dependents, err
}

// AddDependency stores an edge. The caller keeps the tasks' own fields in step.
func (tx *Tx) AddDependency(d Dependency) error {
	return tx.exec("INSERT INTO dependencies (task, requires, by_person) VALUES (?, ?, ?)", d.fields()...)
}

// InheritDependencies makes an edge's task require all that the edge's other end requires.
func (tx *Tx) InheritDependencies(d Dependency) error {
	return tx.exec("INSERT INTO dependencies (task, requires, by_person) SELECT CAST(? AS BIGINT), requires, by_person FROM dependencies "+
		"WHERE task = ? ON CONFLICT DO NOTHING", d.Task, d.Requires)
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
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, err
	}
	return column[int64](r, "SELECT number FROM tasks WHERE "+childrenOf+" AND done = FALSE"+staged.andOutside("number")+
		" UNION ALL SELECT number FROM landings CROSS JOIN tasks WHERE pending AND number = task AND parent = ? AND "+awaitsLanding+" LIMIT 10",
		t.RootNumber(), t.Number, t.Number)
}

// Family returns the root of t's delegation and all its descendants, by depth and then age.
func (r *Reader) Family(t *Task) ([]*Task, error) {
	return r.tasksWhere("(number = ? OR root <> 0 AND root = ?) AND NOT deleted ORDER BY depth, number", t.RootNumber(), t.RootNumber())
}
