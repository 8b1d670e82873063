package store

import (
	"cmp"
	"slices"
	"time"

	"delta/protocol"
)

// tally names one running count: the tasks in a stage, those created in a month, or those completed on a day, in all
// or among an agent's own.
type tally struct {
	kind    byte
	agent   ActorNumber
	number  int64
	project protocol.ID
}

const (
	stageTally     = 's'
	createdTally   = 'm'
	completedTally = 'd'

	addToTallies = " ON CONFLICT (name, project) DO UPDATE SET total = tallies.total + excluded.total"
)

func (t tally) name() string { return t.prefix() + itoa(t.number) }

func (t tally) prefix() string { return string(t.kind) + itoa(t.agent) + "x" }

func createdIn(at protocol.Time) tally {
	year, month, _ := at.Time().Date()
	return tally{kind: createdTally, number: int64(year*100 + int(month))}
}

func completedOn(at protocol.Time, agent ActorNumber) tally {
	return tally{kind: completedTally, agent: agent, number: int64(at) / (24 * time.Hour).Milliseconds()}
}

func (tx *Tx) tally(t *Task, change int) {
	if t == nil {
		return
	}
	if tx.tallies == nil {
		tx.tallies = map[tally]int{}
	}
	tx.tallies[tally{kind: stageTally, number: int64(t.stage), project: t.Project}] += change
	if !t.Conversation {
		tx.tallies[createdIn(t.CreatedAt)] += change
	}
	if t.stage == Finished {
		owners := [...]ActorNumber{Daemon, t.CreatedBy, t.AssignedTo, t.Holder}
		for i, owner := range owners {
			if !slices.Contains(owners[:i], owner) {
				tx.tallies[completedOn(t.CompletedAt, owner)] += change
			}
		}
	}
}

func (tx *Tx) flushTallies() error {
	var rows []any
	for t, change := range tx.tallies {
		if change != 0 {
			rows = append(rows, t.name(), string(t.project), int64(change))
		}
	}
	tx.tallies = nil
	return tx.insertRows("INSERT INTO tallies (name, project, total)", addToTallies, 3, rows)
}

// foldTallies moves a project's counts to no project.
func (tx *Tx) foldTallies(project protocol.ID) error {
	return cmp.Or(
		tx.flushTallies(),
		tx.exec("INSERT INTO tallies (name, project, total) SELECT name, '', total FROM tallies WHERE project = ?"+addToTallies, project),
		tx.exec("DELETE FROM tallies WHERE project = ?", project),
	)
}
