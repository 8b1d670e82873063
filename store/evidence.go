package store

import "delta/protocol"

// Repository is a project's repository as it was when an operator set it.
type Repository struct {
	protocol.Repository
	GitDir       string // holds its objects
	ObjectFormat string
}

const repositoryColumns = "project, path, github, remotes, git_dir, object_format"

func (r *Repository) fields() []any {
	return []any{&r.ProjectID, &r.Path, &r.GitHub, asJSON(&r.Remotes), &r.GitDir, &r.ObjectFormat}
}

// Repositories lists the repositories that operators have set.
func (r *Reader) Repositories() ([]Repository, error) {
	return all(r, (*Repository).fields, "SELECT "+repositoryColumns+" FROM repositories WHERE project = '' OR project IN (SELECT id FROM projects) ORDER BY project")
}

// Repository returns a project's repository, which is empty if none is set.
func (r *Reader) Repository(project protocol.ID) (repository Repository, err error) {
	_, err = r.one("SELECT "+repositoryColumns+" FROM repositories WHERE project = ?", []any{project}, repository.fields()...)
	return repository, err
}

// SaveRepository sets a project's repository. An empty one is removed.
func (tx *Tx) SaveRepository(r Repository) error {
	if err := tx.exec("DELETE FROM repositories WHERE project = ?", r.ProjectID); err != nil || r.Path == "" && r.GitHub == "" {
		return err
	}
	return tx.exec("INSERT INTO repositories ("+repositoryColumns+") VALUES (?, ?, ?, ?, ?, ?)", r.fields()...)
}

// EvidenceHosts lists the hosts whose URLs may be fetched.
func (r *Reader) EvidenceHosts() ([]string, error) {
	return column[string](r, "SELECT host FROM evidence_hosts ORDER BY host")
}

// SaveEvidenceHosts replaces the list of hosts.
func (tx *Tx) SaveEvidenceHosts(hosts []string) error {
	if err := tx.exec("DELETE FROM evidence_hosts"); err != nil {
		return err
	}
	rows := make([]any, len(hosts))
	for i, host := range hosts {
		rows[i] = host
	}
	return tx.insertRows("INSERT INTO evidence_hosts (host)", " ON CONFLICT DO NOTHING", 1, rows)
}

// PendingCheck says that a task's evidence is still to be looked up.
type PendingCheck struct {
	Task       int64
	Completion int // which hand-in, as [Task.Completions] counts them
	Request    int // rises when the check is asked for again, which voids one that is under way
	Attempts   int
	DueAt      protocol.Time
}

const selectChecks = "SELECT task, completion, request, attempts, due_at FROM evidence_checks"

func (c *PendingCheck) fields() []any {
	return []any{&c.Task, &c.Completion, &c.Request, &c.Attempts, &c.DueAt}
}

// NextChecks returns the checks that are due first, whether or not their time has come.
func (r *Reader) NextChecks(most int) ([]PendingCheck, error) {
	return all(r, (*PendingCheck).fields, selectChecks+" ORDER BY due_at, task LIMIT ?", most)
}

// PendingCheck returns a task's pending check, or nil.
func (r *Reader) PendingCheck(task int64) (*PendingCheck, error) {
	return first(r, (*PendingCheck).fields, selectChecks+" WHERE task = ?", task)
}

// RequestCheck makes a check of the task's latest hand-in due now.
func (tx *Tx) RequestCheck(t *Task) error {
	return tx.exec(`INSERT INTO evidence_checks (task, completion, request, attempts, due_at) VALUES (?, ?, 0, 0, ?)
		ON CONFLICT (task) DO UPDATE SET completion = excluded.completion, request = evidence_checks.request + 1,
		attempts = 0, due_at = excluded.due_at`, t.Number, t.Completions, tx.Now)
}

// PostponeCheck counts an attempt, and sets the time of the next.
func (tx *Tx) PostponeCheck(task int64, until protocol.Time) error {
	return tx.exec("UPDATE evidence_checks SET attempts = attempts + 1, due_at = ? WHERE task = ?", until, task)
}

// FinishCheck removes a pending check.
func (tx *Tx) FinishCheck(task int64) error {
	return tx.exec("DELETE FROM evidence_checks WHERE task = ?", task)
}

// Contradiction is contradicted evidence that no person has reviewed.
type Contradiction struct {
	Task       int64
	Completion int
	Agent      ActorNumber // who handed it in
	FoundAt    protocol.Time
}

const selectContradictions = "SELECT task, completion, agent, found_at FROM contradictions"

func (c *Contradiction) fields() []any { return []any{&c.Task, &c.Completion, &c.Agent, &c.FoundAt} }

// Contradiction returns a task's unreviewed contradiction, or nil.
func (r *Reader) Contradiction(task int64) (*Contradiction, error) {
	return first(r, (*Contradiction).fields, selectContradictions+" WHERE task = ?", task)
}

// ReviewableContradictions returns the oldest contradictions on tasks that a person could review now.
func (r *Reader) ReviewableContradictions(most int) ([]Contradiction, error) {
	return all(r, (*Contradiction).fields, selectContradictions+` WHERE EXISTS (SELECT 1 FROM tasks WHERE number = contradictions.task
		AND NOT deleted AND status IN (?, ?)) ORDER BY found_at, task LIMIT ?`, protocol.InReview, protocol.Completed, most)
}

// SaveContradiction stores a contradiction, in place of any earlier one on its task.
func (tx *Tx) SaveContradiction(c Contradiction) error {
	return tx.exec(`INSERT INTO contradictions (task, completion, agent, found_at) VALUES (?, ?, ?, ?) ON CONFLICT (task)
		DO UPDATE SET completion = excluded.completion, agent = excluded.agent, found_at = excluded.found_at`, c.fields()...)
}

// DropContradiction forgets a task's contradiction.
func (tx *Tx) DropContradiction(task int64) error {
	return tx.exec("DELETE FROM contradictions WHERE task = ?", task)
}
