package store

// Imported is a task that came from another tracker, where Ref named it.
type Imported struct {
	Ref        string
	Task, Root int64
	Depth      int
	Deleted    bool
}

// EachImported calls each for every task that has been imported from a source.
func (r *Reader) EachImported(source string, each func(Imported)) error {
	staged, err := r.stagedTasks()
	if err != nil {
		return err
	}
	query := "SELECT ref, task, root, depth, deleted FROM imports CROSS JOIN tasks WHERE source = ? AND number = task" + staged.andOutside("task")
	return r.conn.Query(query, []any{source}, func(row row) error {
		var i Imported
		if err := row.Scan(&i.Ref, &i.Task, &i.Root, &i.Depth, &i.Deleted); err != nil {
			return err
		}
		each(i)
		return nil
	})
}

// NoteImported records where a task came from.
func (tx *Tx) NoteImported(source, ref string, task int64) error {
	return tx.exec("INSERT INTO imports (source, ref, task) VALUES (?, ?, ?)", source, ref, task)
}

// NextTaskNumber is the number that the next new task gets. Those after it follow without gaps.
func (r *Reader) NextTaskNumber() (int64, error) {
	last, err := r.lastTaskNumber()
	return last + 1, err
}
