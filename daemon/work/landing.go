package work

import (
	"delta/protocol"
	"delta/store"
)

// GoesToBase reports whether a change of the task, which may be nil, lands once it is accepted.
func GoesToBase(r *store.Reader, t *store.Task, change *store.Change) (bool, error) {
	if change == nil || change.Empty() {
		return false, nil
	}
	return ProjectLands(r, t.Project)
}

// ProjectLands reports whether a project exists and has landing on.
func ProjectLands(r *store.Reader, project protocol.ID) (bool, error) {
	if project == "" || r.FindProject(project) == nil {
		return false, nil
	}
	settings, err := r.ProjectSettings(project)
	return settings.Lands(), err
}

// queueLanding has an accepted change wait for a runner. It leaves saving t to the caller.
func queueLanding(tx *store.Tx, by *store.Actor, t *store.Task, change *store.Change) error {
	lands, err := GoesToBase(&tx.Reader, t, change)
	if err != nil || !lands || t.Landing != "" {
		return err
	}
	t.Landing = protocol.LandingWaits
	return tx.SaveLanding(&store.Landing{
		Task: t.Number, Run: change.Run, Project: t.Project, Status: protocol.LandingWaits, AcceptedBy: by.Number, AcceptedAt: tx.Now,
	})
}

// withdrawLanding takes back the acceptance of a change that has yet to land, unless it is too late.
func withdrawLanding(tx *store.Tx, by *store.Actor, t *store.Task) error {
	if !t.AwaitsLanding() {
		return nil
	}
	pending, err := tx.Landings(store.LandingQuery{Task: t.Number, Pending: true, Limit: 1})
	if err != nil || len(pending) == 0 {
		return err
	}
	if err := checkWithdrawable(tx, &pending[0]); err != nil {
		return err
	}
	return withdraw(tx, by, &pending[0])
}

func checkWithdrawable(tx *store.Tx, landing *store.Landing) error {
	if !landing.Final {
		return nil
	}
	holder, err := tx.LandingHolder(landing.Project)
	if err != nil {
		return err
	}
	if holder != "" {
		return protocol.Conflict.Errorf("the change of task %d is reaching the base branch right now; once it has, undo it with: deltad task revert %[1]d", landing.Task)
	}
	return nil
}

func withdraw(tx *store.Tx, by *store.Actor, landing *store.Landing) error {
	landing.Status, landing.Reason = protocol.LandingWithdrawn, ""
	return SaveLanding(tx, by, landing)
}

// SaveLanding stores a landing whose status or reason has changed, with its event.
func SaveLanding(tx *store.Tx, by *store.Actor, landing *store.Landing) error {
	tx.Emit(by.Number, protocol.LandingChanged, landing.Task, protocol.LandingChange{
		Run: landing.Run, Status: landing.Status, Note: landing.Reason, Commit: landing.Commit,
	})
	return tx.SaveLanding(landing)
}

// Deliver lets what waits for a task go on, now that its change has landed or no longer will.
func Deliver(tx *store.Tx, by *store.Actor, t *store.Task, status protocol.LandingStatus) error {
	t.Landing = status
	t.UpdatedAt = tx.Now
	if err := tx.SaveTask(t); err != nil {
		return err
	}
	return propagate(tx, by, t)
}

// ReopenUnlanded gives a task whose accepted change cannot land back to the agents. That is no failure of theirs.
func ReopenUnlanded(tx *store.Tx, t *store.Task, reason string) error {
	note := protocol.Shorten("Its change was accepted, and could not land: "+reason, protocol.MaxNote)
	t.LeaveNote(store.Nobody, note)
	return reopen(tx, tx.Actor(store.Daemon), t, protocol.TaskReopened, note)
}

// StopLanding leaves a project's waiting changes on their branches, where their dependents then find them. Call it once
// the project no longer lands.
func StopLanding(tx *store.Tx, by *store.Actor, project protocol.ID) error {
	// A runner is given no more than these at a time.
	oldest, err := tx.Landings(store.LandingQuery{Project: project, Pending: true, Limit: protocol.DefaultPage})
	if err != nil {
		return err
	}
	for i := range oldest {
		if err := checkWithdrawable(tx, &oldest[i]); err != nil {
			return err
		}
	}
	return withdrawLandings.Start(tx, store.FollowUp{Subject: string(project), Actor: by.Number})
}

var withdrawLandings = store.DeclareFollowUp("withdraw a project's landings", func(tx *store.Tx, f *store.FollowUp) (bool, error) {
	const unit = 8
	project, by := protocol.ID(f.Subject), tx.Actor(f.Actor)
	lands, err := ProjectLands(&tx.Reader, project)
	if err != nil || lands { // it has been switched on again
		return true, err
	}
	pending, err := tx.Landings(store.LandingQuery{Project: project, Pending: true, Limit: unit})
	if err != nil {
		return false, err
	}
	for i := range pending {
		if err := withdraw(tx, by, &pending[i]); err != nil {
			return false, err
		}
		t, err := tx.Task(pending[i].Task)
		if err != nil {
			return false, err
		}
		if err := Deliver(tx, by, t, ""); err != nil {
			return false, err
		}
	}
	return len(pending) < unit, nil
})
