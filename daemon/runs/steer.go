package runs

import (
	"strings"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// liveRun returns the run of a task's live claim, or nil.
func liveRun(r *store.Reader, t *store.Task) (*store.Run, error) {
	run, err := r.Run(t.Number, 0)
	if err != nil || run == nil || !isLive(t, run) {
		return nil, err
	}
	return run, nil
}

// stop ends a claimed task's lease with no failure counted, and decides the outcome of its run, if it has one. The
// runner sees the lease end, stops the command and saves the work.
func stop(tx *store.Tx, by *store.Actor, t *store.Task, as protocol.Outcome, detail string) error {
	run, err := liveRun(&tx.Reader, t)
	if err != nil {
		return err
	}
	if run != nil {
		run.StoppedAs = as
		run.Detail = detail
		if err := tx.SaveRun(run); err != nil {
			return err
		}
	}
	return work.Release(tx, by, t, protocol.Release{State: stateAtRest(t), Park: as == protocol.OutcomeHeld})
}

// stateAtRest is the state in which a task that has not failed is released.
func stateAtRest(t *store.Task) protocol.State {
	if t.PendingDecisions > 0 {
		return protocol.WaitingInput
	}
	return protocol.Working
}

// say keeps a person's note, if there is one, as a comment, so that it has to reach the model.
func say(tx *store.Tx, by *store.Actor, t *store.Task, note string) error {
	if strings.TrimSpace(note) == "" {
		return nil
	}
	_, err := work.AddComment(tx, by, t, store.Comment{Kind: protocol.Remark, Content: note})
	return err
}

// steerable returns a task that is open or claimed.
func steerable(r *store.Reader, id protocol.ID) (*store.Task, error) {
	t, err := work.Lookup(r, id)
	switch {
	case err != nil:
		return nil, err
	case t.Conversation:
		return nil, protocol.Conflict.Errorf("task %d is a conversation, which nobody runs", t.Number)
	case t.HandedIn():
		return nil, protocol.Conflict.Errorf("task %d has been handed in; send it back first", t.Number)
	case t.Status == protocol.Delegated:
		return nil, protocol.Conflict.Errorf("task %d only waits for its children; name one of those", t.Number)
	}
	return t, nil
}

func hold(tx *store.Tx, by *store.Actor, in protocol.Steer) (protocol.Task, error) {
	t, err := steerable(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := say(tx, by, t, in.Note); err != nil {
		return protocol.Task{}, err
	}
	wasClaimed := t.Status == protocol.Claimed
	if wasClaimed {
		if err := stop(tx, by, t, protocol.OutcomeHeld, by.Name+" put the task on hold"); err != nil {
			return protocol.Task{}, err
		}
	}
	t.Hold(by.Number)
	if strings.TrimSpace(in.Note) != "" {
		t.LeaveNote(by.Number, in.Note)
	}
	if wasClaimed { // the release has said that it is parked
		err = tx.SaveTask(t)
	} else {
		err = work.Record(tx, by, t, protocol.TaskParked, &protocol.TaskChange{Failures: t.Failures})
	}
	if err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

func interrupt(tx *store.Tx, by *store.Actor, in protocol.Interruption) (protocol.Task, error) {
	t, err := work.Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	run, err := liveRun(&tx.Reader, t)
	if err != nil {
		return protocol.Task{}, err
	}
	if run == nil {
		return protocol.Task{}, protocol.Conflict.Errorf("no runner is working on task %d, so there is nothing to interrupt; a comment reaches whoever holds it", t.Number)
	}
	if err := say(tx, by, t, in.Note); err != nil {
		return protocol.Task{}, err
	}
	run.Interrupts++
	if err := tx.SaveRun(run); err != nil {
		return protocol.Task{}, err
	}
	tx.Emit(by.Number, protocol.RunInterrupted, t.Number, protocol.RunChange{Run: run.Number})
	return work.View(&tx.Reader, by, t)
}

func restart(tx *store.Tx, by *store.Actor, in protocol.Steer) (protocol.Task, error) {
	t, err := steerable(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	last, err := runOf(&tx.Reader, t, 0)
	if err != nil {
		return protocol.Task{}, err
	}
	if err := say(tx, by, t, in.Note); err != nil {
		return protocol.Task{}, err
	}
	if t.Status == protocol.Claimed {
		if err := stop(tx, by, t, protocol.OutcomeRestarted, by.Name+" started the task again"); err != nil {
			return protocol.Task{}, err
		}
	}
	if err := tx.SaveRestart(t.Number, store.Restart{AfterRun: last.Number, Pending: true}); err != nil {
		return protocol.Task{}, err
	}
	if t.Parked {
		tx.Emit(by.Number, protocol.TaskUnparked, t.Number, &protocol.TaskChange{})
	}
	t.Unpark()
	t.LeaveNote(by.Number, in.Note) // the old note is about the old work
	if err := work.Record(tx, by, t, protocol.RunRestartAsked, protocol.RunChange{Run: last.Number}); err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, t)
}

// noteRestarted records that a run has set the old work aside. A request made during that run still stands.
func noteRestarted(tx *store.Tx, run *store.Run) error {
	asked, err := tx.Restart(run.Task)
	if err != nil || !asked.Pending || run.Number <= asked.AfterRun {
		return err
	}
	asked.Pending = false
	return tx.SaveRestart(run.Task, asked)
}
