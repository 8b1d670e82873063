package store

import (
	"strconv"

	"delta/protocol"
)

// Runner is a process of deltad run.
type Runner struct {
	ID     protocol.ID
	Number int64
	Agent  ActorNumber
	protocol.RunnerFields
	Paused    bool
	StartedAt protocol.Time
	ExpiresAt protocol.Time // zero once it has gone
}

const runnerColumns = "id, number, agent, machine, folder, harness, jobs, paused, started_at, expires_at"

func (r *Runner) fields() []any {
	return []any{&r.ID, &r.Number, &r.Agent, &r.Machine, &r.Folder, &r.Harness, &r.Jobs, &r.Paused, &r.StartedAt, &r.ExpiresAt}
}

// Runner returns the runner with that id or number, or nil. It may have gone.
func (r *Reader) Runner(ref protocol.ID) (*Runner, error) {
	number, err := strconv.ParseInt(string(ref), 10, 32)
	if err == nil {
		return first(r, (*Runner).fields, "SELECT "+runnerColumns+" FROM runners WHERE number = ?", number)
	}
	return first(r, (*Runner).fields, "SELECT "+runnerColumns+" FROM runners WHERE id = ?", ref)
}

// Runners lists those that have not gone, oldest first.
func (r *Reader) Runners() ([]Runner, error) {
	return all(r, (*Runner).fields, "SELECT "+runnerColumns+" FROM runners WHERE expires_at <> 0 ORDER BY number")
}

// AddRunner numbers and stores a new runner, and forgets those that have gone. One that was paused stays, since it may
// only be out of reach.
func (tx *Tx) AddRunner(runner *Runner) error {
	last, err := scalar[int64](&tx.Reader, "SELECT coalesce(max(number), 0) FROM runners")
	if err != nil {
		return err
	}
	runner.Number = last + 1
	if err := tx.exec("DELETE FROM runners WHERE expires_at = 0 AND NOT paused"); err != nil {
		return err
	}
	return tx.SaveRunner(runner)
}

// SaveRunner stores a changed runner.
func (tx *Tx) SaveRunner(runner *Runner) error {
	return tx.upsert("runners", runnerColumns, "id", runner.fields())
}
