// Package runs keeps the record of each attempt that a runner makes at a task: its outcome, usage, log and change. It
// holds a run's command to its own claim, and lets people steer runs, pause runners and limit what is spent.
package runs

import (
	"cmp"
	"context"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves runs, their logs and their changes. privatePaths are the daemon's own files and folders.
func Bind(s *api.Server, privatePaths []string) {
	s.Confine = confine
	api.Handle(s, protocol.RunsPrivatePaths, func(context.Context, *api.Call, protocol.None) ([]string, error) { return privatePaths, nil })

	api.Write(s, protocol.RunsStart, start)
	api.Read(s, protocol.RunsList, list)
	api.Read(s, protocol.RunsLive, listLive)
	api.Handle(s, protocol.RunsGet, await)
	api.Write(s, protocol.RunsUpdate, update)
	api.Write(s, protocol.RunsFinish, finish)
	api.Write(s, protocol.RunsExcuse, excuse)
	api.Write(s, protocol.OutagesDismiss, dismissOutage)

	api.Write(s, protocol.TasksHold, hold)
	api.Write(s, protocol.TasksInterrupt, interrupt)
	api.Write(s, protocol.TasksRestart, restart)

	api.Handle(s, protocol.RunnersAttend, attend)
	api.Write(s, protocol.RunnersLeave, leave)
	api.Read(s, protocol.RunnersList, listRunners)
	api.Write(s, protocol.RunnersPause, setRunnerPaused(true, protocol.RunnerPaused))
	api.Write(s, protocol.RunnersResume, setRunnerPaused(false, protocol.RunnerResumed))

	api.Read(s, protocol.CostsList, func(r *store.Reader, _ *store.Actor, in protocol.CostQuery) (protocol.Costs, error) {
		return Costs(r, in)
	})
	api.Read(s, protocol.CostsOfTask, taskCost)
	api.Read(s, protocol.BudgetsList, listBudgets)
	api.Write(s, protocol.BudgetsSet, setBudget)

	api.Handle(s, protocol.RunsAppendLog, appendLog)
	api.Handle(s, protocol.RunsLog, readLog)

	api.Handle(s, protocol.ChangesUpload, uploadPiece)
	api.Handle(s, protocol.ChangesSave, saveChange)
	api.Read(s, protocol.ChangesGet, getChange)
	api.Read(s, protocol.ChangesDownload, downloadPiece)
	api.Read(s, protocol.ChangesGroundwork, groundwork)
	api.Write(s, protocol.ChangesChecked, saveCheck)
	api.Write(s, protocol.ChangesForecast, saveForecast)
}

// isLive reports whether the run's claim is.
func isLive(t *store.Task, run *store.Run) bool {
	return t.HeldBy(run.Agent) && t.Generation == run.Generation
}

// view returns the wire form. A run whose runner never said how it ended is lost once its claim is.
func view(r *store.Reader, t *store.Task, run *store.Run) protocol.Run {
	wire := protocol.Run{
		TaskID: r.TaskID(run.Task), Number: run.Number, Generation: run.Generation, Agent: r.Actor(run.Agent).Name,
		Harness: run.Harness, Outcome: run.Outcome, Detail: protocol.Text(run.Detail), Summary: protocol.Text(run.Summary),
		Conversation: protocol.Text(run.Conversation), RunUsage: run.Wire(), StartedAt: run.StartedAt, EndedAt: run.EndedAt,
		LogBytes: run.LogBytes, HandIn: run.HandIn, Untrusted: t.Untrusted(), Interrupts: run.Interrupts, Size: run.Size,
	}
	switch {
	case isLive(t, run):
		wire.Doing, wire.DoingSince = run.Doing, run.DoingSince
	case run.Outcome == protocol.OutcomeRunning:
		wire.Outcome = cmp.Or(run.StoppedAs, protocol.OutcomeLost)
	}
	return wire
}

// inspectable returns a task whose runs and changes the actor may read. That it could claim the task is not enough.
func inspectable(r *store.Reader, by *store.Actor, id protocol.ID) (*store.Task, error) {
	t, err := work.Find(r, by, id)
	if err != nil {
		return nil, err
	}
	if !by.Role.AtLeast(protocol.Coordinator) && !t.OwnedBy(by.Number) {
		return nil, protocol.ClaimRequired.Errorf("the runs of task %d are not yours to read; claim it first with %s", t.Number, protocol.ClaimRoute)
	}
	return t, nil
}

func runOf(r *store.Reader, t *store.Task, number int) (*store.Run, error) {
	run, err := r.Run(t.Number, number)
	switch {
	case err != nil:
		return nil, err
	case run == nil && number == 0:
		return nil, protocol.NotFound.Errorf("task %d has had no run; only deltad run makes them", t.Number)
	case run == nil:
		return nil, protocol.NotFound.Errorf("task %d has no run %d", t.Number, number)
	}
	return run, nil
}

// find returns a run that the actor may read.
func find(r *store.Reader, by *store.Actor, ref protocol.RunRef) (*store.Task, *store.Run, error) {
	t, err := inspectable(r, by, ref.ID)
	if err != nil {
		return nil, nil, err
	}
	run, err := runOf(r, t, ref.Run)
	return t, run, err
}

// own returns a run that the actor made, whoever has its task now.
func own(r *store.Reader, by *store.Actor, ref protocol.RunRef) (*store.Task, *store.Run, error) {
	t, err := work.Lookup(r, ref.ID)
	if err != nil {
		return nil, nil, err
	}
	run, err := r.Run(t.Number, ref.Run)
	if err != nil {
		return nil, nil, err
	}
	if run == nil || ref.Run == 0 || run.Agent != by.Number {
		return nil, nil, protocol.NotFound.Errorf("you have made no run %d of task %.40q", ref.Run, ref.ID)
	}
	return t, run, nil
}

// ownUnfinished is [own] for a write. What a finished run has stored never changes, since a person may have judged it.
func ownUnfinished(r *store.Reader, by *store.Actor, ref protocol.RunRef) (*store.Task, *store.Run, error) {
	t, run, err := own(r, by, ref)
	if err != nil {
		return nil, nil, err
	}
	if run.Outcome != protocol.OutcomeRunning {
		return nil, nil, protocol.Conflict.Errorf("run %d of task %d has ended, and cannot be changed", run.Number, t.Number)
	}
	return t, run, nil
}

func start(tx *store.Tx, by *store.Actor, in protocol.NewRun) (protocol.Run, error) {
	t, err := work.Held(&tx.Reader, by, in.Fence)
	if err != nil {
		return protocol.Run{}, err
	}
	last, err := tx.Run(t.Number, 0)
	if err != nil {
		return protocol.Run{}, err
	}
	run := &store.Run{
		Task: t.Number, Number: 1, Generation: t.Generation, Agent: by.Number, Harness: in.Harness, Runner: in.Runner,
		Outcome: protocol.OutcomeRunning, Usage: store.UsageOf(protocol.RunUsage{}), StartedAt: tx.Now,
	}
	if last != nil {
		if last.Generation == t.Generation {
			return protocol.Run{}, protocol.Conflict.Errorf("this claim on task %d has a run already", t.Number)
		}
		run.Number = last.Number + 1
		if err := repeatWords(tx, last); err != nil {
			return protocol.Run{}, err
		}
	}
	tx.Emit(by.Number, protocol.RunStarted, t.Number, protocol.RunChange{Run: run.Number, Harness: run.Harness})
	return view(&tx.Reader, t, run), tx.SaveRun(run)
}

func list(r *store.Reader, by *store.Actor, in protocol.ByID) ([]protocol.Run, error) {
	t, err := inspectable(r, by, in.ID)
	if err != nil {
		return nil, err
	}
	runs, err := r.Runs(t.Number)
	if err != nil {
		return nil, err
	}
	views := make([]protocol.Run, len(runs))
	for i := range runs {
		views[i] = view(r, t, &runs[i])
	}
	return views, nil
}

func listLive(r *store.Reader, _ *store.Actor, _ protocol.None) ([]protocol.Run, error) {
	runs, err := r.LiveRuns()
	if err != nil {
		return nil, err
	}
	views := make([]protocol.Run, len(runs))
	for i := range runs {
		t, err := r.Task(runs[i].Task)
		if err != nil {
			return nil, err
		}
		views[i] = view(r, t, &runs[i])
		views[i].Summary, views[i].HandIn = "", nil
	}
	return views, nil
}

func await(ctx context.Context, call *api.Call, in protocol.AwaitRun) (protocol.Run, error) {
	return api.AwaitTask(ctx, call, in.ID, in.Wait, func(r *store.Reader) (protocol.Run, bool, error) {
		t, run, err := find(r, call.By, in.RunRef)
		if err != nil {
			return protocol.Run{}, false, err
		}
		wire := view(r, t, run)
		news := wire.HandIn != nil && !in.PastHandIn || wire.Interrupts > in.Interrupts
		return wire, news || wire.Outcome != protocol.OutcomeRunning, nil
	})
}

func update(tx *store.Tx, by *store.Actor, in protocol.RunProgress) (protocol.Run, error) {
	t, run, err := ownUnfinished(&tx.Reader, by, in.RunRef)
	if err != nil {
		return protocol.Run{}, err
	}
	if err := saveProgress(tx, t, run, in); err != nil {
		return protocol.Run{}, err
	}
	tx.Signal(protocol.RunUpdated, t.Number, protocol.RunChange{Run: run.Number})

	t, run, err = own(&tx.Reader, by, in.RunRef) // a budget may have stopped it
	if err != nil {
		return protocol.Run{}, err
	}
	wire := view(&tx.Reader, t, run)
	wire.DollarsLeft, err = dollarsLeft(&tx.Reader, t)
	return wire, err
}

// saveProgress stores a run with what its runner has reported, and stops the work under any budget that this uses up.
func saveProgress(tx *store.Tx, t *store.Task, run *store.Run, in protocol.RunProgress) error {
	run.Summary = cmp.Or(in.Summary, run.Summary)
	run.Conversation = cmp.Or(in.Conversation, run.Conversation)
	run.Size = cmp.Or(in.Size, run.Size)
	if in.Resumed {
		run.HandIn = nil
	}
	if in.Restarted {
		if err := noteRestarted(tx, run); err != nil {
			return err
		}
	}
	spentMore, err := tx.Spend(t, run, store.UsageOf(in.RunUsage))
	if err != nil {
		return err
	}
	if err := tx.SaveRun(run); err != nil || !spentMore {
		return err
	}
	return enforceBudgets(tx, t)
}
