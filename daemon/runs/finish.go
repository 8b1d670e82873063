package runs

import (
	"delta/daemon/memory"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// finish ends a run and its claim in one write, so that nobody sees a hand-in whose run still seems to be going.
func finish(tx *store.Tx, by *store.Actor, in protocol.RunEnding) (protocol.Run, error) {
	t, run, err := ownUnfinished(&tx.Reader, by, in.RunRef)
	if err != nil {
		return protocol.Run{}, err
	}
	run.EndedAt, run.Doing = tx.Now, ""
	if run.StoppedAs == "" {
		run.Outcome, run.Detail = in.Outcome, in.Detail
	} else {
		run.Outcome = run.StoppedAs
	}

	handsIn := in.Outcome == protocol.OutcomeCompleted || in.Outcome == protocol.OutcomeInReview
	switch {
	case handsIn:
		err = handIn(tx, by, t, run, in)
	case isLive(t, run):
		err = giveBack(tx, by, t, run, in)
	}
	if err != nil {
		return protocol.Run{}, err
	}
	if err := trackOutage(tx, run); err != nil {
		return protocol.Run{}, err
	}
	tx.Emit(by.Number, protocol.RunFinished, t.Number, protocol.RunChange{Run: run.Number, Outcome: run.Outcome})
	if err := saveProgress(tx, t, run, in.RunProgress); err != nil {
		return protocol.Run{}, err
	}
	if err := memory.EndRun(tx, by, t, run); err != nil {
		return protocol.Run{}, err
	}
	return view(&tx.Reader, t, run), nil
}

func handIn(tx *store.Tx, by *store.Actor, t *store.Task, run *store.Run, in protocol.RunEnding) error {
	if _, err := work.Held(&tx.Reader, by, protocol.Fence{ID: in.ID, Generation: &run.Generation}); err != nil {
		return err
	}
	change, err := tx.Change(t.Number, run.Number)
	if err != nil {
		return err
	}
	lands, err := work.GoesToBase(&tx.Reader, t, change)
	if err != nil {
		return err
	}
	failsCheck := change != nil && change.Check != nil && !change.Check.Passed
	needsPerson := in.Outcome == protocol.OutcomeInReview || lands || failsCheck
	completion := protocol.Completion{Evidence: in.Evidence, Review: needsPerson, RequireHeard: true}
	if err := work.Complete(tx, by, t, completion); err != nil {
		return err
	}
	if t.Status == protocol.InReview {
		run.Outcome = protocol.OutcomeInReview
	}
	if change == nil {
		return nil
	}
	change.Completion = t.Completions
	return tx.SaveChange(change)
}

func giveBack(tx *store.Tx, by *store.Actor, t *store.Task, run *store.Run, in protocol.RunEnding) error {
	release := protocol.Release{Handoff: in.Handoff, State: stateAtRest(t), Park: in.Outcome == protocol.OutcomeParked}
	if in.Outcome == protocol.OutcomeFailed {
		release.State = protocol.Errored
	}
	return work.Release(tx, by, t, release)
}
