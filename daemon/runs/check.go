package runs

import (
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// RequireRunner refuses anyone but the agents that an operator has named as a project's runners.
func RequireRunner(r *store.Reader, by *store.Actor, project protocol.ID) error {
	settings, err := r.ProjectSettings(project)
	if err != nil {
		return err
	}
	if !settings.HasRunner(by.Number) {
		return protocol.Forbidden.Errorf("%s is not one of the project's runners; an operator makes it one with: deltad init --runner %[1]s", by.Name)
	}
	return nil
}

func changeForRunner(r *store.Reader, by *store.Actor, ref protocol.RunRef) (*store.Change, error) {
	t, err := work.Lookup(r, ref.ID)
	if err != nil {
		return nil, err
	}
	if err := RequireRunner(r, by, t.Project); err != nil {
		return nil, err
	}
	change, err := r.Change(t.Number, ref.Run)
	if err == nil && change == nil {
		return nil, protocol.NotFound.Errorf("run %d of task %d has stored no change", ref.Run, t.Number)
	}
	return change, err
}

func saveCheck(tx *store.Tx, by *store.Actor, in protocol.NewCheckResult) (protocol.OK, error) {
	change, err := changeForRunner(&tx.Reader, by, in.RunRef)
	if err != nil {
		return protocol.OK{}, err
	}
	if _, _, err := ownUnfinished(&tx.Reader, by, in.RunRef); err != nil {
		return protocol.OK{}, err
	}
	if change.Head != in.Head {
		return protocol.OK{}, protocol.Conflict.Errorf("the change's head is %.12s, which is not what was checked", change.Head)
	}
	change.Check = &in.CheckResult
	return protocol.Done, tx.SaveChange(change)
}

func saveForecast(tx *store.Tx, by *store.Actor, in protocol.NewForecast) (protocol.OK, error) {
	change, err := changeForRunner(&tx.Reader, by, in.RunRef)
	if err != nil {
		return protocol.OK{}, err
	}
	change.Forecast = &in.Forecast
	tx.Emit(by.Number, protocol.ChangeForecast, change.Task, protocol.RunChange{Run: change.Run})
	return protocol.Done, tx.SaveChange(change)
}
