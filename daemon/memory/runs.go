package memory

import (
	"strings"

	"delta/protocol"
	"delta/store"
)

// runWorkflow is that of the commits which runs' summaries become.
const runWorkflow = "run"

// EndRun makes the summary of a run that handed in or failed its agent's commit, and marks what a failed run wrote.
func EndRun(tx *store.Tx, by *store.Actor, t *store.Task, run *store.Run) error {
	failed := run.Outcome == protocol.OutcomeFailed || run.Outcome == protocol.OutcomeParked
	if !failed && run.Outcome != protocol.OutcomeCompleted && run.Outcome != protocol.OutcomeInReview {
		return nil
	}
	if strings.TrimSpace(run.Summary) != "" {
		c := store.Commit{
			Trace: store.TraceUnder(t, by.Number, tx.Now), Workflow: runWorkflow, Notes: protocol.Shorten(run.Summary, protocol.MaxCommitNotes),
		}
		if err := storeCommit(tx, by, &c); err != nil {
			return err
		}
	}
	change, err := tx.Change(t.Number, run.Number)
	if err != nil {
		return err
	}
	if failed || change != nil && change.Check != nil && !change.Check.Passed {
		return tx.MarkSetback(by.Number, t.Number, run.StartedAt, protocol.FailedRun)
	}
	return nil
}
