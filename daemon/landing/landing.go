// Package landing follows each accepted change to its project's base branch. A project's runner does the work in git,
// under a lease, and reports here.
package landing

import (
	"delta/daemon/api"
	"delta/daemon/runs"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves landings and reverts.
func Bind(s *api.Server) {
	api.Read(s, protocol.LandingsList, list)
	api.Handle(s, protocol.LandingsWork, awaitWork)
	api.Write(s, protocol.LandingsLease, lease)
	api.Write(s, protocol.LandingsReport, report)
	api.Write(s, protocol.TasksRevert, revert)
}

func list(r *store.Reader, by *store.Actor, in protocol.LandingFilter) ([]protocol.Landing, error) {
	query := store.LandingQuery{Pending: in.Pending, Commit: in.Commit, Limit: in.Size(), Offset: in.Offset}
	var err error
	query.Project, err = work.ProjectID(r.Directory, in.ProjectID)
	if err != nil {
		return nil, err
	}
	if in.TaskID != "" {
		t, err := work.Find(r, by, in.TaskID)
		if err != nil {
			return nil, err
		}
		query.Task = t.Number
	}
	landings, err := r.Landings(query)
	if err != nil {
		return nil, err
	}
	shown := make([]protocol.Landing, len(landings))
	for i := range landings {
		shown[i], err = r.WireLanding(&landings[i])
		if err != nil {
			return nil, err
		}
	}
	return shown, nil
}

// runnersProject returns the id of a project whose runner the actor is.
func runnersProject(r *store.Reader, by *store.Actor, ref protocol.ID) (protocol.ID, error) {
	project, err := work.ProjectID(r.Directory, ref)
	if err != nil {
		return "", err
	}
	return project, runs.RequireRunner(r, by, project)
}

func lease(tx *store.Tx, by *store.Actor, in protocol.LandingLease) (protocol.OK, error) {
	project, err := runnersProject(&tx.Reader, by, in.ID)
	if err != nil {
		return protocol.OK{}, err
	}
	holder, err := tx.LandingHolder(project)
	if err != nil {
		return protocol.OK{}, err
	}
	if holder != "" && holder != in.Holder {
		return protocol.OK{}, protocol.Held.Errorf("the runner at %s is landing in this project; wait for it", holder)
	}
	if in.Release {
		return protocol.Done, tx.SaveLandingLease(project, in.Holder, tx.Now)
	}
	for _, ref := range in.Taking {
		if err := take(tx, by, project, ref, in.Final); err != nil {
			return protocol.OK{}, err
		}
	}
	return protocol.Done, tx.SaveLandingLease(project, in.Holder, tx.Now.Add(protocol.LandingLeaseLength))
}

func take(tx *store.Tx, by *store.Actor, project protocol.ID, ref protocol.RunRef, final bool) error {
	landing, err := tx.Landing(tx.TaskNumber(ref.ID), ref.Run)
	if err != nil {
		return err
	}
	lands, err := work.ProjectLands(&tx.Reader, project)
	if err != nil {
		return err
	}
	if landing == nil || landing.Project != project || !landing.Status.Pending() || !lands {
		return protocol.Conflict.Errorf("the change of task %d is no longer to be landed", tx.TaskNumber(ref.ID))
	}
	landing.Final = final
	// One that has waited before is tried often, and each try is not news.
	if landing.Status != protocol.LandingWaits || landing.Reason != "" {
		return tx.SaveLanding(landing)
	}
	landing.Status = protocol.LandingUnderWay
	return work.SaveLanding(tx, by, landing)
}

func report(tx *store.Tx, by *store.Actor, in protocol.LandingReport) (protocol.Landing, error) {
	landing, err := tx.Landing(tx.TaskNumber(in.ID), in.Run)
	if err != nil {
		return protocol.Landing{}, err
	}
	if landing == nil {
		return protocol.Landing{}, protocol.NotFound.Errorf("no change of run %d of task %.40q has been accepted for landing", in.Run, in.ID)
	}
	if err := runs.RequireRunner(&tx.Reader, by, landing.Project); err != nil {
		return protocol.Landing{}, err
	}
	if err := Settle(tx, by, landing, in); err != nil {
		return protocol.Landing{}, err
	}
	return tx.WireLanding(landing)
}

// Settle records what became of a pending landing, and does what follows for its task.
func Settle(tx *store.Tx, by *store.Actor, landing *store.Landing, in protocol.LandingReport) error {
	if !landing.Status.Pending() {
		return protocol.Conflict.Errorf("the change of task %d is no longer to be landed: it is %s", landing.Task, landing.Status)
	}
	isNews := landing.Status != in.Status || landing.Reason != in.Reason
	landing.Status, landing.Final = in.Status, false
	landing.Reason, landing.Log, landing.Commit = in.Reason, in.Log, in.Commit
	if !isNews {
		return tx.SaveLanding(landing)
	}
	if err := work.SaveLanding(tx, by, landing); err != nil {
		return err
	}
	t, err := tx.Task(landing.Task)
	if err != nil {
		return err
	}
	switch in.Status {
	case protocol.Landed:
		return work.Deliver(tx, by, t, protocol.Landed)
	case protocol.LandingReturned:
		return work.ReopenUnlanded(tx, t, in.Reason)
	default:
		return nil
	}
}

// Inbox lists the changes that wait for something that only a person can mend.
func Inbox(r *store.Reader) ([]protocol.InboxItem, error) {
	var landings []store.Landing
	for _, status := range []protocol.LandingStatus{protocol.LandingWaits, protocol.LandingProposed} {
		found, err := r.Landings(store.LandingQuery{Pending: true, Status: status, Limit: protocol.MaxInboxItems})
		if err != nil {
			return nil, err
		}
		landings = append(landings, found...)
	}
	var items []protocol.InboxItem
	for _, landing := range landings {
		if landing.Reason == "" {
			continue
		}
		t, err := r.Task(landing.Task)
		if err != nil {
			return nil, err
		}
		item, err := work.InboxItem(r, protocol.InboxLanding, t, t.CompletedBy, landing.AcceptedAt)
		if err != nil {
			return nil, err
		}
		item.Ref = protocol.Text(landing.Reason)
		items = append(items, item)
	}
	return items, nil
}
