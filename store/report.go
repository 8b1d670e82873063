package store

import (
	"slices"
	"strconv"

	"delta/protocol"
	"delta/task"
)

// Period selects what happened since a moment, in some projects or with none in all. Each query on it reads a range
// of an index, so its cost follows the period and not the history.
type Period struct {
	Since    protocol.Time
	Projects []protocol.ID
}

func (p Period) inProjects(c *conditions, column string) {
	var ids []any
	for _, id := range p.Projects {
		ids = append(ids, id)
	}
	c.addIf(len(ids) > 0, column+" IN ("+marks(len(ids))+")", ids...)
}

// LandedIn returns the latest changes that landed, and counts all.
func (r *Reader) LandedIn(p Period, most int) ([]Landing, int, error) {
	var c conditions
	c.add("updated_at >= ? AND status = ?", p.Since, protocol.Landed)
	p.inProjects(&c, "project")
	count, err := scalar[int](r, "SELECT count(*) FROM landings"+c.where(), c.args...)
	if err != nil {
		return nil, 0, err
	}
	latest, err := all(r, (*Landing).fields, "SELECT "+landingColumns+" FROM landings"+c.where()+" ORDER BY updated_at DESC LIMIT "+itoa(most), c.args...)
	return latest, count, err
}

// FinishedIn returns the numbers of the latest tasks that were completed with nothing to land, and counts all.
func (r *Reader) FinishedIn(p Period, most int) ([]int64, int, error) {
	staged, err := r.stagedTasks()
	if err != nil {
		return nil, 0, err
	}
	var c conditions
	c.add("updated_at >= ? AND completed_at >= ? AND status = ? AND landing = '' AND NOT deleted", p.Since, p.Since, protocol.Completed)
	c.addIf(staged.exists(), staged.outside("number"))
	p.inProjects(&c, "project || ''") // or the planner would read the project's whole history
	count, err := scalar[int](r, "SELECT count(*) FROM tasks"+c.where(), c.args...)
	if err != nil {
		return nil, 0, err
	}
	latest, err := column[int64](r, "SELECT number FROM tasks"+c.where()+" ORDER BY updated_at DESC, number DESC LIMIT "+itoa(most), c.args...)
	return latest, count, err
}

// Failure is a run that went wrong, or whose change could not land.
type Failure struct {
	Task    int64
	Run     int
	At      protocol.Time
	Landing bool
}

func (f *Failure) fields() []any { return []any{&f.Task, &f.Run, &f.At} }

// FailuresIn lists those of tasks that still exist, in no order.
func (r *Reader) FailuresIn(p Period) ([]Failure, error) {
	query := func(table, at, term string, args ...any) ([]Failure, error) {
		var c conditions
		c.add(term, args...)
		c.add(at+" >= ? AND tasks.number = f.task AND NOT tasks.deleted", p.Since)
		p.inProjects(&c, "tasks.project || ''")
		run := "f.number"
		if table == "landings" {
			run = "f.run"
		}
		return all(r, (*Failure).fields, "SELECT f.task, "+run+", "+at+" FROM "+table+" f CROSS JOIN tasks"+c.where(), c.args...)
	}
	failures, err := query("landings", "f.updated_at", "f.status = ?", protocol.LandingReturned)
	if err != nil {
		return nil, err
	}
	for i := range failures {
		failures[i].Landing = true
	}
	ended, err := query("runs", "f.ended_at", "f.outcome IN (?, ?, ?, ?, ?)",
		protocol.OutcomeFailed, protocol.OutcomeParked, protocol.OutcomeOutage, protocol.OutcomeLost, protocol.OutcomeOverBudget)
	if err != nil {
		return nil, err
	}
	// A runner that vanished never ended its run. The task's next run, or else its last change, dates that.
	const noticed = "COALESCE((SELECT started_at FROM runs later WHERE later.task = f.task AND later.number = f.number + 1), tasks.updated_at)"
	abandoned, err := query("runs", noticed, "f.outcome = ? AND NOT (tasks.stage = ? AND tasks.generation = f.generation)", protocol.OutcomeRunning, task.Leased)
	return slices.Concat(failures, ended, abandoned), err
}

func attendedSetting(operator ActorNumber) string {
	return "attended " + strconv.FormatInt(int64(operator), 10)
}

// Attend records that an operator is at the console, and returns when they last were, or zero.
func (tx *Tx) Attend(operator ActorNumber) (protocol.Time, error) {
	stored, err := tx.Setting(attendedSetting(operator))
	if err != nil {
		return 0, err
	}
	last, _ := strconv.ParseInt(stored, 10, 64) // empty at first
	return protocol.Time(last), tx.SaveSetting(attendedSetting(operator), strconv.FormatInt(int64(tx.Now), 10))
}
