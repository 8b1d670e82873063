package store

import (
	"context"
	"time"
)

// A step ends after this long, or after this many units, whichever comes first.
const (
	stepDuration = 15 * time.Millisecond
	unitsPerStep = 128
)

// Left to the writer, the checkpoint of what a long job has written would hold others up for longer than any step.
const stepsPerCheckpoint = 6

// WriteInSteps does a job that is too long for one write, and lets other writes through meanwhile. It calls unit, which
// should take a few milliseconds at most, until that says that it is done. Several calls share a transaction, and rules
// react after each.
//
// The rules of [DB.Write] apply to unit, so it keeps its progress in the state alone, and does not change what an
// earlier state refers to. After an error, the steps that were committed stay, and the state returned is theirs.
func WriteInSteps[State any](ctx context.Context, db *DB, state State, unit func(*Tx, State) (next State, done bool, err error)) (State, error) {
	for {
		var next State
		var done bool
		err := db.writeStep(ctx, func(tx *Tx) error {
			next = state
			done = false
			began := time.Now()
			for units := 0; !done && units < unitsPerStep && time.Since(began) < stepDuration; units++ {
				err := tx.runUnit(func(tx *Tx) (err error) {
					next, done, err = unit(tx, next)
					return err
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return state, err
		}
		state = next
		if done {
			return state, nil
		}
		if db.file != nil && db.writer.steps.Add(1)%stepsPerCheckpoint == 0 {
			_ = db.file.Checkpoint() // if this fails, the writer does it
		}
	}
}

// writeStep is [DB.Write] for a step. Long jobs take turns, so that however many there are, a batch has one step.
func (db *DB) writeStep(ctx context.Context, change func(*Tx) error) error {
	db.writer.stepping.Lock()
	r := db.submit(ctx, change)
	db.writer.stepping.Unlock()
	return db.finish(r)
}

// runUnit runs a part of a request, and then the rules on its events.
func (tx *Tx) runUnit(unit func(*Tx) error) error {
	clear(tx.loaded)
	if err := unit(tx); err != nil {
		return err
	}
	return tx.react()
}
