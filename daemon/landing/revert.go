package landing

import (
	"fmt"

	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

func revert(tx *store.Tx, by *store.Actor, in protocol.ByID) (protocol.Task, error) {
	t, err := work.Lookup(&tx.Reader, in.ID)
	if err != nil {
		return protocol.Task{}, err
	}
	landed, err := tx.Landings(store.LandingQuery{Task: t.Number, Status: protocol.Landed, Limit: 1})
	if err != nil {
		return protocol.Task{}, err
	}
	if len(landed) == 0 || landed[0].Commit == "" {
		return protocol.Task{}, protocol.Conflict.Errorf("no change of task %d has landed, so there is nothing to revert", t.Number)
	}
	earlier, err := tx.UnfinishedRevert(t.Number)
	if err != nil {
		return protocol.Task{}, err
	}
	if earlier != 0 {
		return protocol.Task{}, protocol.Conflict.Errorf("task %d reverts task %d already", earlier, t.Number)
	}
	commit := landed[0].Commit
	fields := protocol.TaskFields{
		Content:     protocol.Shorten(fmt.Sprintf("Revert task %d: %s", t.Number, t.Content), protocol.MaxContent),
		Description: fmt.Sprintf("Undo commit %s, by which task %d landed, and change nothing else.", commit, t.Number),
		ProjectID:   landed[0].Project, Priority: new(protocol.FirstPriority), Review: true,
	}
	if t.Untrusted() { // its title must not pass for the person's words
		fields.Content = fmt.Sprintf("Revert task %d", t.Number)
	}
	undoing, err := work.Create(tx, by, fields, work.Origin{})
	if err != nil {
		return protocol.Task{}, err
	}
	if err := tx.SaveRevert(undoing.Number, t.Number, commit); err != nil {
		return protocol.Task{}, err
	}
	return work.View(&tx.Reader, by, undoing)
}
