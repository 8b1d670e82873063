package store

import "delta/protocol"

// Landing is an accepted change on its way to the base branch.
type Landing struct {
	Task        int64
	Run         int
	Project     protocol.ID
	Status      protocol.LandingStatus
	Final       bool // the base is about to move, so the acceptance cannot be taken back
	Reason      string
	Log         string
	Commit      string
	PullRequest string
	AcceptedBy  ActorNumber
	AcceptedAt  protocol.Time
	UpdatedAt   protocol.Time

	pending bool // follows from Status, and is there to be indexed
}

const landingColumns = "task, run, project, status, pending, final, reason, log, git_commit, pull_request, accepted_by, accepted_at, updated_at"

func (l *Landing) fields() []any {
	return []any{
		&l.Task, &l.Run, &l.Project, &l.Status, &l.pending, &l.Final, &l.Reason, &l.Log, &l.Commit, &l.PullRequest,
		&l.AcceptedBy, &l.AcceptedAt, &l.UpdatedAt,
	}
}

// Landing returns that of a run's change, or nil.
func (r *Reader) Landing(task int64, run int) (*Landing, error) {
	return first(r, (*Landing).fields, "SELECT "+landingColumns+" FROM landings WHERE task = ? AND run = CAST(? AS BIGINT)", task, run)
}

// LandingQuery selects landings: pending ones oldest first, and otherwise by their latest change.
type LandingQuery struct {
	Task          int64
	Project       protocol.ID
	Pending       bool
	Commit        string
	Status        protocol.LandingStatus
	Limit, Offset int
}

// Landings runs a query.
func (r *Reader) Landings(q LandingQuery) ([]Landing, error) {
	var c conditions
	c.addIf(q.Task != 0, "task = ?", q.Task)
	c.addIf(q.Project != "", "project = ?", q.Project)
	c.addIf(q.Commit != "", "git_commit = ? AND status = ?", q.Commit, protocol.Landed)
	c.addIf(q.Pending, "pending")
	c.addIf(q.Status != "", "status = ?", q.Status)
	order := " ORDER BY updated_at DESC, task, run DESC"
	if q.Pending {
		order = " ORDER BY accepted_at, task"
	}
	return all(r, (*Landing).fields, "SELECT "+landingColumns+" FROM landings"+c.where()+order+" LIMIT ? OFFSET ?", append(c.args, q.Limit, q.Offset)...)
}

// SaveLanding stores a new or changed landing.
func (tx *Tx) SaveLanding(l *Landing) error {
	l.pending = l.Status.Pending()
	l.UpdatedAt = tx.Now
	return tx.upsert("landings", landingColumns, "task, run", l.fields())
}

// LandingHolder names who holds a project's live lease on landing, or is empty.
func (r *Reader) LandingHolder(project protocol.ID) (string, error) {
	return scalar[string](r, "SELECT holder FROM landing_leases WHERE project = ? AND expires_at > ?", project, r.Now)
}

// SaveLandingLease stores a project's lease on landing.
func (tx *Tx) SaveLandingLease(project protocol.ID, holder string, expiresAt protocol.Time) error {
	return tx.upsert("landing_leases", "project, holder, expires_at", "project", []any{project, holder, expiresAt})
}

// RevertedCommit returns the landed commit that a task is to undo, or none.
func (r *Reader) RevertedCommit(task int64) (string, error) {
	return scalar[string](r, "SELECT git_commit FROM reverts WHERE task = ?", task)
}

// UnfinishedRevert returns the number of a task that is to undo the given one and has not yet, or 0.
func (r *Reader) UnfinishedRevert(undoes int64) (int64, error) {
	return scalar[int64](r, "SELECT task FROM reverts CROSS JOIN tasks WHERE undoes = ? AND number = task AND (NOT done OR "+awaitsLanding+")", undoes)
}

// SaveRevert notes what a task is to undo.
func (tx *Tx) SaveRevert(task, undoes int64, commit string) error {
	return tx.exec("INSERT INTO reverts (task, undoes, git_commit) VALUES (?, ?, ?)", task, undoes, commit)
}

// WireLanding returns the wire form. A landing that no live lease covers is waiting, whatever its runner last said.
func (r *Reader) WireLanding(l *Landing) (protocol.Landing, error) {
	t, err := r.Task(l.Task)
	if err != nil {
		return protocol.Landing{}, err
	}
	run, err := r.Run(l.Task, l.Run)
	if err != nil {
		return protocol.Landing{}, err
	}
	wire := protocol.Landing{
		TaskID: r.TaskID(l.Task), TaskNumber: l.Task, Run: l.Run, Title: t.Content, Untrusted: t.Untrusted(), ProjectID: l.Project,
		Status: l.Status, Reason: protocol.Text(l.Reason), Commit: protocol.Text(l.Commit), PullRequest: protocol.Text(l.PullRequest),
		Agent: r.Actor(run.Agent).Name, AcceptedBy: r.Actor(l.AcceptedBy).Name, AcceptedAt: l.AcceptedAt, UpdatedAt: l.UpdatedAt,
	}
	if l.Status != protocol.LandingWaits && l.Status != protocol.LandingUnderWay {
		return wire, nil
	}
	holder, err := r.LandingHolder(l.Project)
	switch {
	case err != nil, holder != "" && (l.Status == protocol.LandingUnderWay || l.Reason != ""):
	case holder != "":
		wire.Reason = "a runner is landing earlier changes"
	case l.Reason == "":
		wire.Status = protocol.LandingWaits
		wire.Reason = noRunner
	case r.Now.Sub(l.UpdatedAt) > 3*protocol.LandingRetry:
		wire.Status = protocol.LandingWaits
		wire.Reason = wire.Reason + ". Also, " + noRunner
	default:
		wire.Status = protocol.LandingWaits
	}
	return wire, err
}

const noRunner = "no runner is up to land it; in the repository, run deltad land, or deltad run --loop"
