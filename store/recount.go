package store

import (
	"maps"

	"delta/protocol"
)

// Recount is how the tallies differed from the tasks at one moment. Later writes change both alike, so the difference
// stays the same until it is repaired.
type Recount struct {
	corrections counts
	unreadable  [][]byte // rows of tally_changes
	head        int64
}

// Wrong is the number of tallies that are wrong, or cannot be read.
func (c *Recount) Wrong() int { return len(c.corrections) + len(c.unreadable) }

// Recount reads every task, and compares the tallies with what it finds.
func (r *Reader) Recount() (*Recount, error) {
	head, err := r.head()
	if err != nil {
		return nil, err
	}
	c := &Recount{corrections: counts{}, head: head.seq}
	if err := c.addTasks(r); err != nil {
		return nil, err
	}
	if err := c.subtractTallies(r); err != nil {
		return nil, err
	}
	maps.DeleteFunc(c.corrections, func(t tally, change int) bool { return change == 0 || t.period.isPastQuarter(r.Now) })
	return c, nil
}

func (c *Recount) addTasks(r *Reader) error {
	for after := int64(0); ; {
		tasks, err := r.tasksWhere("number > ? ORDER BY number LIMIT 500", after)
		if err != nil || len(tasks) == 0 {
			return err
		}
		for _, t := range tasks {
			c.corrections.change(t, nil)
			after = t.Number
		}
	}
}

func (c *Recount) subtractTallies(r *Reader) error {
	err := r.conn.Query("SELECT agent, period, stage, project, total FROM tallies", nil, func(row row) error {
		var t tally
		var total int
		if err := row.Scan(&t.agent, (*int64)(&t.period), &t.stage, &t.project, &total); err != nil {
			return err
		}
		c.corrections[t] -= total
		return nil
	})
	if err != nil {
		return err
	}
	rows, err := column[[]byte](r, "SELECT changes FROM tally_changes")
	if err != nil {
		return err
	}
	for _, encoded := range rows {
		changes := counts{}
		if err := decodeCounts(encoded, func(t tally, change int) { changes[t] += change }); err != nil {
			c.unreadable = append(c.unreadable, encoded)
			continue
		}
		for t, change := range changes {
			c.corrections[t] -= change
		}
	}
	return nil
}

// RepairTallies corrects what a recount has found.
func (tx *Tx) RepairTallies(by ActorNumber, c *Recount) (protocol.Recounted, error) {
	repaired, err := tx.emittedSince(c.head, protocol.TalliesRepaired)
	if err != nil {
		return protocol.Recounted{}, err
	}
	if repaired {
		return protocol.Recounted{}, protocol.Conflict.Errorf("the counts have just been repaired by another call; verify them again")
	}
	for _, encoded := range c.unreadable {
		if err := tx.exec("DELETE FROM tally_changes WHERE changes = ?", encoded); err != nil {
			return protocol.Recounted{}, err
		}
	}
	for t, change := range c.corrections {
		tx.pendingTallies()[t] += change
	}
	result := protocol.Recounted{Corrected: c.Wrong()}
	tx.Emit(by, protocol.TalliesRepaired, 0, result)
	return result, nil
}
