package runs

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func groundwork(r *store.Reader, by *store.Actor, in protocol.Fence) (protocol.Groundwork, error) {
	var found protocol.Groundwork
	t, err := work.Held(r, by, in)
	if err != nil {
		return found, err
	}
	if err := addOwnWork(r, t, &found); err != nil {
		return found, err
	}
	revert, err := r.RevertedCommit(t.Number)
	if err != nil {
		return found, err
	}
	found.Revert = protocol.Text(revert)
	found.Required, err = requiredWork(r, t)
	return found, err
}

func addOwnWork(r *store.Reader, t *store.Task, found *protocol.Groundwork) error {
	restart, err := r.Restart(t.Number)
	if err != nil {
		return err
	}
	found.Restart = restart.Pending
	earlier, err := r.Change(t.Number, 0)
	if err != nil || earlier == nil {
		return err
	}
	if earlier.Run <= restart.AfterRun && !restart.Pending { // it has been set aside
		return nil
	}
	found.Earlier, err = ViewChange(r, t, earlier)
	if err != nil {
		return err
	}
	reviewed, err := r.LastHandedInChange(t.Number)
	if err != nil || reviewed == nil || reviewed.Run <= restart.AfterRun {
		return err
	}
	found.Reviewed, err = ViewChange(r, t, reviewed)
	if err != nil {
		return err
	}
	landing, err := r.Landing(t.Number, reviewed.Run)
	if landing != nil && landing.Status == protocol.LandingReturned {
		found.Returned, found.ReturnedLog = protocol.Text(landing.Reason), protocol.Text(landing.Log)
	}
	return err
}

// requiredWork lists what a task waited for. A change holds the work that its own task built on, so the search goes on
// only through tasks that have none, such as a step that a person ticked off.
func requiredWork(r *store.Reader, held *store.Task) ([]protocol.RequiredWork, error) {
	var required []protocol.RequiredWork
	seen := map[int64]bool{held.Number: true}
	for queue := []*store.Task{held}; len(queue) > 0; queue = queue[1:] {
		earlier, err := work.Prerequisites(r, queue[0])
		if err != nil {
			return nil, err
		}
		for _, t := range earlier {
			if seen[t.Number] || t.Deleted || t.Status != protocol.Completed {
				continue
			}
			seen[t.Number] = true
			found, err := workOf(r, t)
			if err != nil {
				return nil, err
			}
			required = append(required, found)
			if found.Change == nil || found.Change.Empty() {
				queue = append(queue, t)
			}
		}
	}
	return required, nil
}

func workOf(r *store.Reader, t *store.Task) (protocol.RequiredWork, error) {
	found := protocol.RequiredWork{TaskID: r.TaskID(t.Number), TaskNumber: t.Number, ProjectID: t.Project}
	change, err := r.Change(t.Number, 0)
	if err != nil {
		return found, err
	}
	if change != nil && change.HandedInFor(t) {
		found.Change, err = ViewChange(r, t, change)
		return found, err
	}
	last, err := r.Run(t.Number, 0)
	if err != nil {
		return found, err
	}
	// A run's work is on the task's branch before the daemon has it, and also if that never happened.
	cutShort := last != nil && last.Outcome != protocol.OutcomeCompleted && last.Outcome != protocol.OutcomeInReview
	found.Discarded = change != nil && !change.Empty() || cutShort && (change == nil || change.Run != last.Number)
	for _, item := range t.Evidence {
		if item.Kind == protocol.EvidenceCommit && protocol.CheckHash("", item.Ref) == nil {
			found.Cited = append(found.Cited, item.Ref)
		}
	}
	return found, nil
}
