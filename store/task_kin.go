package store

// TaskKin says what ties a task to others.
type TaskKin struct {
	Task  int64
	Root  int64    // of its delegation or plan, which may be the task itself
	Paths []string // of the files in its latest change
}

// KinOf returns that of each of the tasks.
func (r *Reader) KinOf(tasks []int64) ([]TaskKin, error) {
	query := `SELECT number, CASE WHEN root = 0 THEN number ELSE root END,
		coalesce((SELECT paths FROM changes WHERE changes.task = tasks.number ORDER BY run DESC LIMIT 1), '[]')
		FROM tasks WHERE ` + r.dialect.among("number")
	return all(r, func(k *TaskKin) []any { return []any{&k.Task, &k.Root, asJSON(&k.Paths)} }, query, asJSON(&tasks))
}
