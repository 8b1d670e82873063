package work

import (
	"fmt"

	"delta/protocol"
	"delta/store"
)

// AnnounceImported gives each task of an import that has just been published its event, and joins it to the tasks that
// were there before. Until then, a task counts all of those that it depends on as blockers.
func AnnounceImported(tx *store.Tx, by *store.Actor, first, last int64) error {
	return announceImported.Start(tx, store.FollowUp{Subject: fmt.Sprintf(importedRange, first, last), Actor: by.Number, Reached: first - 1})
}

const importedRange = "%d-%d"

var announceImported = store.DeclareFollowUp("announce imported tasks", func(tx *store.Tx, f *store.FollowUp) (bool, error) {
	const unit = 32
	var first, last int64
	if _, err := fmt.Sscanf(f.Subject, importedRange, &first, &last); err != nil {
		return false, err
	}
	var numbers []int64
	for len(numbers) < unit && f.Reached < last {
		f.Reached++
		numbers = append(numbers, f.Reached)
	}
	tasks, err := tx.TasksByNumber(numbers)
	if err != nil {
		return false, err
	}
	blockers, err := tx.CountBlockers(numbers)
	if err != nil {
		return false, err
	}
	by := tx.Actor(f.Actor)
	for _, t := range tasks {
		tx.Emit(by.Number, protocol.TaskImported, t.Number, &protocol.TaskChange{Content: t.Content, Status: t.Status, Untrusted: t.Untrusted()})
		if t.Blockers != blockers[t.Number] {
			t.Blockers = blockers[t.Number]
			if err := tx.SaveTask(t); err != nil {
				return false, err
			}
		}
		if t.Parent < first {
			if err := settleParent(tx, by, t); err != nil {
				return false, err
			}
		}
	}
	return f.Reached == last, nil
})
