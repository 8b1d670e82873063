package runs

import (
	"context"
	"slices"
	"time"

	"delta/daemon/api"
	"delta/daemon/duty"
	"delta/protocol"
	"delta/store"
)

// A runner has this long, after its wait has ended, to call again.
const attendanceGrace = 30 * time.Second

func attend(ctx context.Context, call *api.Call, in protocol.Attendance) (protocol.Runner, error) {
	if call.By.IsPerson() {
		return protocol.Runner{}, protocol.Forbidden.Errorf("only agents have runners; call with an agent's key")
	}
	changed := make(chan struct{}, 1)
	defer call.DB().Observe(func(e *store.Event) {
		if e.Type.Subject() == "runner" && len(changed) == 0 {
			changed <- struct{}{}
		}
	})()
	var promised protocol.Time
	_, err := api.CommitRepeatable(ctx, call, func(tx *store.Tx, by *store.Actor) error {
		promised = tx.Now.Add(time.Duration(in.Wait*float64(time.Second)) + attendanceGrace)
		return markPresent(tx, by, in, promised)
	})
	if err != nil {
		return protocol.Runner{}, err
	}
	shown, err := api.Await(ctx, call, in.Wait, changed, func(r *store.Reader) (protocol.Runner, bool, error) {
		runner, err := ownRunner(r, call.By, in.ID)
		if err != nil {
			return protocol.Runner{}, false, err
		}
		shown, err := viewRunner(r, runner)
		return shown, runner.Paused != in.Paused || runner.ExpiresAt == 0, err
	})
	if ctx.Err() != nil {
		return shown, hungUp(context.WithoutCancel(ctx), call.DB(), in.ID, promised)
	}
	return shown, err
}

func markPresent(tx *store.Tx, by *store.Actor, in protocol.Attendance, until protocol.Time) error {
	runner, err := tx.Runner(in.ID)
	if err != nil {
		return err
	}
	if runner != nil && runner.Agent != by.Number {
		return noSuchRunner(in.ID)
	}
	if runner == nil || runner.ExpiresAt == 0 {
		if err := checkRoomForRunner(&tx.Reader, by); err != nil {
			return err
		}
		tx.Emit(by.Number, protocol.RunnerJoined, 0, protocol.Subject{ID: in.ID, Name: by.Name})
	}
	if runner == nil {
		return tx.AddRunner(&store.Runner{ID: in.ID, Agent: by.Number, RunnerFields: in.RunnerFields, StartedAt: tx.Now, ExpiresAt: until})
	}
	runner.ExpiresAt = until
	return tx.SaveRunner(runner)
}

func checkRoomForRunner(r *store.Reader, by *store.Actor) error {
	runners, err := r.Runners()
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(runners, func(runner store.Runner) bool { return runner.Agent != by.Number })
	if len(own) >= protocol.MaxRunnersPerAgent {
		return protocol.Conflict.Errorf("%s has %d runners already, which is the limit; give one more --jobs", by.Name, len(own))
	}
	return nil
}

// hungUp takes a runner off the list, unless it has called again meanwhile.
func hungUp(ctx context.Context, db *store.DB, id protocol.ID, promised protocol.Time) error {
	return db.Write(ctx, func(tx *store.Tx) error {
		runner, err := tx.Runner(id)
		if err != nil || runner == nil || runner.ExpiresAt != promised {
			return err
		}
		return markGone(tx, store.Daemon, runner)
	})
}

func markGone(tx *store.Tx, by store.ActorNumber, runner *store.Runner) error {
	runner.ExpiresAt = 0
	announceRunner(tx, by, protocol.RunnerLeft, runner)
	return tx.SaveRunner(runner)
}

func announceRunner(tx *store.Tx, by store.ActorNumber, kind protocol.EventType, runner *store.Runner) {
	tx.Emit(by, kind, 0, protocol.Subject{ID: runner.ID, Name: tx.Actor(runner.Agent).Name})
}

func noSuchRunner(ref protocol.ID) error {
	return protocol.NotFound.Errorf("there is no runner %.40q; give the number or id of one that is listed", ref)
}

func ownRunner(r *store.Reader, by *store.Actor, ref protocol.ID) (*store.Runner, error) {
	runner, err := r.Runner(ref)
	if err != nil {
		return nil, err
	}
	if runner == nil || runner.Agent != by.Number {
		return nil, noSuchRunner(ref)
	}
	return runner, nil
}

func leave(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.OK, error) {
	runner, err := ownRunner(&tx.Reader, by, in.ID)
	if err != nil || runner.ExpiresAt == 0 {
		return protocol.Done, err
	}
	return protocol.Done, markGone(tx, by.Number, runner)
}

func setRunnerPaused(paused bool, kind protocol.EventType) func(*store.Tx, *store.Actor, protocol.ByID) (protocol.Runner, error) {
	return func(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Runner, error) {
		runner, err := tx.Runner(in.ID)
		if err != nil {
			return protocol.Runner{}, err
		}
		if runner == nil || runner.ExpiresAt == 0 {
			return protocol.Runner{}, noSuchRunner(in.ID)
		}
		if runner.Paused != paused {
			runner.Paused = paused
			announceRunner(tx, by.Number, kind, runner)
			if err := tx.SaveRunner(runner); err != nil {
				return protocol.Runner{}, err
			}
		}
		return viewRunner(&tx.Reader, runner)
	}
}

func listRunners(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Runner, error) {
	runners, err := r.Runners()
	if err != nil {
		return nil, err
	}
	return viewRunners(r, runners)
}

func viewRunner(r *store.Reader, runner *store.Runner) (protocol.Runner, error) {
	views, err := viewRunners(r, []store.Runner{*runner})
	if err != nil {
		return protocol.Runner{}, err
	}
	return views[0], nil
}

func viewRunners(r *store.Reader, runners []store.Runner) ([]protocol.Runner, error) {
	runs, err := r.LiveRuns()
	if err != nil {
		return nil, err
	}
	tasks := map[protocol.ID][]int64{}
	for _, run := range runs {
		tasks[run.Runner] = append(tasks[run.Runner], run.Task)
	}
	outages, err := r.Outages()
	if err != nil {
		return nil, err
	}
	views := make([]protocol.Runner, len(runners))
	for i, runner := range runners {
		state := protocol.RunnerStateIdle
		switch {
		case runner.Paused:
			state = protocol.RunnerStatePaused
		case len(tasks[runner.ID]) > 0:
			state = protocol.RunnerStateWorking
		case slices.ContainsFunc(outages, func(o store.Outage) bool { return o.Agent == runner.Agent }):
			state = protocol.RunnerStateOutage
		}
		views[i] = protocol.Runner{
			ID: runner.ID, Number: runner.Number, Agent: r.Actor(runner.Agent).Name, RunnerFields: runner.RunnerFields,
			State: state, Tasks: tasks[runner.ID], StartedAt: runner.StartedAt,
		}
	}
	return views, nil
}

// RunnerExpiry takes off the list the runners that fell silent without hanging up, as when their machine sleeps.
func RunnerExpiry(db *store.DB) duty.Loop {
	return duty.Loop{
		Name:    "runner expiry",
		WakesOn: func(e *store.Event) bool { return e.Type == protocol.RunnerJoined || e.Type.Subject() == "database" },
		Step:    func(ctx context.Context) (protocol.Time, error) { return expireRunners(ctx, db) },
	}
}

func expireRunners(ctx context.Context, db *store.DB) (protocol.Time, error) {
	runners, err := store.Reading(ctx, db, (*store.Reader).Runners)
	if err != nil {
		return 0, err
	}
	var next protocol.Time
	for _, runner := range runners {
		if next == 0 || runner.ExpiresAt < next {
			next = runner.ExpiresAt
		}
		if runner.ExpiresAt > db.Clock.Now() {
			continue
		}
		if err := hungUp(ctx, db, runner.ID, runner.ExpiresAt); err != nil {
			return 0, err
		}
	}
	return next, nil
}
