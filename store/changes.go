package store

import "delta/protocol"

// Change is what a run left in git.
type Change struct {
	Task int64
	Run  int
	// Completion says which hand-in proposed it, as [Task.Completions] counts them. It is 0 if none did.
	Completion int
	protocol.ChangeFields
	DiffDigest    string
	Credentials   []string
	TouchesChecks []string
	Paths         []string // of its first files
	Check         *protocol.CheckResult
	Forecast      *protocol.Forecast
	CreatedAt     protocol.Time
}

const changeColumns = `task, run, completion, git_dir, remotes, branch, base, head, commits, files, added, removed, kept, ignored,
	diff_pieces, bundle_pieces, too_large, diff_digest, credentials, created_at, context_pieces, since_pieces, since_run,
	touches_checks, check_result, forecast, paths`

func (c *Change) fields() []any {
	return []any{
		&c.Task, &c.Run, &c.Completion, &c.Repository.GitDir, asJSON(&c.Repository.Remotes), &c.Branch, &c.Base, &c.Head, asJSON(&c.Commits),
		&c.Files, &c.Added, &c.Removed, asJSON(&c.Kept), asJSON(&c.Ignored), &c.DiffPieces, &c.BundlePieces, &c.TooLarge, &c.DiffDigest,
		asJSON(&c.Credentials), &c.CreatedAt, &c.ContextPieces, &c.SincePieces, &c.SinceRun,
		asJSON(&c.TouchesChecks), optionalJSON(&c.Check), optionalJSON(&c.Forecast), asJSON(&c.Paths),
	}
}

// HandedInFor reports whether the change is what the task's present hand-in proposes.
func (c *Change) HandedInFor(t *Task) bool {
	handedIn := t.Status == protocol.InReview || t.Status == protocol.Completed
	return handedIn && c.Completion != 0 && c.Completion == t.Completions
}

// Change returns the change of one of a task's runs, or nil. The run 0 means the latest that has one.
func (r *Reader) Change(task int64, run int) (*Change, error) {
	if run == 0 {
		return first(r, (*Change).fields, "SELECT "+changeColumns+" FROM changes WHERE task = ? ORDER BY run DESC LIMIT 1", task)
	}
	return first(r, (*Change).fields, "SELECT "+changeColumns+" FROM changes WHERE task = ? AND run = CAST(? AS BIGINT)", task, run)
}

// HandedInChange returns what the task's present hand-in proposes, or nil.
func (r *Reader) HandedInChange(t *Task) (*Change, error) {
	change, err := r.Change(t.Number, 0)
	if err != nil || change == nil || !change.HandedInFor(t) {
		return nil, err
	}
	return change, nil
}

// LastHandedInChange returns the last change that a task proposed, whatever became of it, or nil.
func (r *Reader) LastHandedInChange(task int64) (*Change, error) {
	return first(r, (*Change).fields, "SELECT "+changeColumns+" FROM changes WHERE task = ? AND completion <> 0 ORDER BY run DESC LIMIT 1", task)
}

// SaveChange stores a change, in place of its run's earlier one.
func (tx *Tx) SaveChange(c *Change) error {
	return tx.upsert("changes", changeColumns, "task, run", c.fields())
}

// DeleteChange removes a run's change, and leaves its pieces.
func (tx *Tx) DeleteChange(run *Run) error {
	return tx.exec("DELETE FROM changes WHERE task = ? AND run = ?", run.Task, run.Number)
}

func pieceTable(part protocol.ChangePart) string {
	if part == protocol.BundlePart {
		return "bundle_pieces"
	}
	return "diff_pieces"
}

// ChangePiece returns a piece as it was stored, or nil.
func (r *Reader) ChangePiece(run *Run, part protocol.ChangePart, piece int) ([]byte, error) {
	return scalar[[]byte](r, "SELECT data FROM "+pieceTable(part)+" WHERE task = ? AND run = ? AND part = ? AND piece = ?", run.Task, run.Number, part, piece)
}

// SaveChangePiece stores a piece. Those of a diff are compressed with [Compress].
func (tx *Tx) SaveChangePiece(run *Run, part protocol.ChangePart, piece int, data []byte) error {
	return tx.upsert(pieceTable(part), "task, run, part, piece, data", "task, run, part, piece", []any{run.Task, run.Number, part, piece, data})
}

// TrimChangePieces removes the pieces of a part beyond its first count, which an earlier and larger change left.
func (tx *Tx) TrimChangePieces(run *Run, part protocol.ChangePart, count int) error {
	return tx.exec("DELETE FROM "+pieceTable(part)+" WHERE task = ? AND run = ? AND part = ? AND piece > ?", run.Task, run.Number, part, count)
}

// dropBundle follows an erasure in a diff. The bundle holds the same text, packed where it cannot be replaced.
func dropBundle(tx *Tx, key []any) error {
	task, run := key[0], key[1]
	if err := tx.exec("DELETE FROM bundle_pieces WHERE task = ? AND run = ?", task, run); err != nil {
		return err
	}
	return tx.exec("UPDATE changes SET bundle_pieces = 0 WHERE task = ? AND run = ?", task, run)
}
