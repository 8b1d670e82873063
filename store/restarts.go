package store

// Restart is a person's latest request to start a task again.
type Restart struct {
	AfterRun int  // this run and those before it made the old work
	Pending  bool // no run has set that work aside yet
}

// Restart returns a task's, which is zero if there was none.
func (r *Reader) Restart(task int64) (Restart, error) {
	var restart Restart
	_, err := r.one("SELECT after_run, pending FROM restarts WHERE task = ?", []any{task}, &restart.AfterRun, &restart.Pending)
	return restart, err
}

// SaveRestart replaces a task's.
func (tx *Tx) SaveRestart(task int64, restart Restart) error {
	return tx.upsert("restarts", "task, after_run, pending", "task", []any{task, restart.AfterRun, restart.Pending})
}
