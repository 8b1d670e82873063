package runs

import (
	"delta/protocol"
	"delta/store"
)

// repeatWords makes unheard again what people said to a run that did not come to its own end. Words count as heard once
// they are in a prompt, and such a run may have failed, or been stopped, before its model had that.
func repeatWords(tx *store.Tx, run *store.Run) error {
	switch run.Outcome {
	case protocol.OutcomeCompleted, protocol.OutcomeInReview, protocol.OutcomeWaiting, protocol.OutcomeGivenUp:
		return nil
	}
	events, err := tx.Events(store.EventQuery{Task: run.Task, Type: protocol.TaskWordsHeard, Latest: true, Limit: protocol.MaxPage})
	if err != nil {
		return err
	}
	for _, event := range events {
		var heard protocol.TaskChange
		if err := event.Decode(&heard); err != nil {
			return err
		}
		if heard.Generation != run.Generation {
			continue
		}
		if err := tx.AddUnheard(run.Task, heard.Ref); err != nil {
			return err
		}
	}
	return nil
}
