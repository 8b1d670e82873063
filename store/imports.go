package store

import "cmp"

// Imported is a task that came from another tracker, where Ref named it.
type Imported struct {
	Ref        string
	Task, Root int64
	Depth      int
	Deleted    bool
}

// EachImported calls each for every task that has been imported from a source.
func (r *Reader) EachImported(source string, each func(Imported)) error {
	return r.conn.query("SELECT ref, task, root, depth, deleted FROM imports CROSS JOIN tasks WHERE source = ? AND number = task", []any{source},
		func(row row) error {
			var i Imported
			err := row.Scan(&i.Ref, &i.Task, &i.Root, &i.Depth, &i.Deleted)
			each(i)
			return err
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

// InBulk runs a change that adds very many tasks and facts. SQLite's text indexes meanwhile merge their segments sixteen
// at a time, and so copy each entry less often.
func (tx *Tx) InBulk(change func() error) error {
	mergeBy := func(index string, segments int) error {
		if !tx.dialect.SQLite {
			return nil
		}
		return tx.exec("INSERT INTO "+index+" ("+index+", rank) VALUES ('automerge', ?)", segments)
	}
	if err := cmp.Or(mergeBy("task_search", 16), mergeBy(string(factWords), 16)); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return cmp.Or(mergeBy("task_search", 8), mergeBy(string(factWords), 4)) // as the migrations left them
}
