package store

import (
	"cmp"
	"time"

	"delta/protocol"
)

// tally names one running count: the tasks in a stage, or those created in a month or completed on a day.
type tally struct {
	kind    byte
	number  int64
	project protocol.ID
}

const (
	stageTally     = 's'
	createdTally   = 'm'
	completedTally = 'd'

	addToTallies = " ON CONFLICT (name, project) DO UPDATE SET total = tallies.total + excluded.total"
)

func (t tally) name() string { return string(t.kind) + itoa(t.number) }

func createdIn(at protocol.Time) tally {
	year, month, _ := at.Time().Date()
	return tally{kind: createdTally, number: int64(year*100 + int(month))}
}

func completedOn(at protocol.Time) tally {
	return tally{kind: completedTally, number: int64(at) / (24 * time.Hour).Milliseconds()}
}

func (tx *Tx) tally(t *Task, change int) {
	if t == nil {
		return
	}
	if tx.tallies == nil {
		tx.tallies = map[tally]int{}
	}
	tx.tallies[tally{stageTally, int64(t.stage), t.Project}] += change
	if !t.Conversation {
		tx.tallies[createdIn(t.CreatedAt)] += change
	}
	if t.stage == Finished {
		tx.tallies[completedOn(t.CompletedAt)] += change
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

// Tallies are the counts of all tasks, as of the last transaction.
type Tallies struct {
	CreatedThisMonth, CompletedToday int

	stages map[string]map[protocol.ID]int
}

// InStages counts the tasks of a project, or all of them for no project.
func (t Tallies) InStages(project protocol.ID, stages ...Stage) (total int) {
	for _, stage := range stages {
		for of, count := range t.stages[tally{kind: stageTally, number: int64(stage)}.name()] {
			if project == "" || of == project {
				total += count
			}
		}
	}
	return total
}

// Tallies reads the counts.
func (r *Reader) Tallies() (Tallies, error) {
	t := Tallies{stages: map[string]map[protocol.ID]int{}}
	month, day := createdIn(r.Now).name(), completedOn(r.Now).name()
	err := r.conn.query("SELECT name, project, total FROM tallies WHERE name >= ? OR name IN (?, ?)", []any{string(stageTally), month, day},
		func(row row) error {
			var name string
			var project protocol.ID
			var total int
			err := row.Scan(&name, &project, &total)
			switch {
			case name == month:
				t.CreatedThisMonth = total
			case name == day:
				t.CompletedToday = total
			case t.stages[name] == nil:
				t.stages[name] = map[protocol.ID]int{project: total}
			default:
				t.stages[name][project] = total
			}
			return err
		})
	return t, err
}
