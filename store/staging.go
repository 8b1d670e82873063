package store

import (
	"time"

	"delta/protocol"
)

// Staging adds any number of tasks so that all appear at once, or none, without one long transaction. It sets a range of
// numbers aside, which every reader leaves out, and fills it in steps. Publishing is then one small write.
type Staging struct {
	First, Last int64

	owner   string
	tallies counts // of the tasks that have been committed
}

// stagedRange is the row of staged_tasks, or zero.
type stagedRange struct {
	first, last int64
	owner       string // empty once the tasks are being discarded
	touchedAt   protocol.Time
}

func (s stagedRange) exists() bool { return s.last != 0 }

// outside is the condition that a column does not name a staged task.
func (s stagedRange) outside(column string) string {
	return column + " NOT BETWEEN " + itoa(s.first) + " AND " + itoa(s.last)
}

// andOutside is to be appended to a condition. It is empty while nothing is staged.
func (s stagedRange) andOutside(column string) string {
	if !s.exists() {
		return ""
	}
	return " AND " + s.outside(column)
}

// stagedTasks must be heeded by any query that finds tasks other than through [Reader.tasksWhere] or a [TaskQuery].
func (r *Reader) stagedTasks() (stagedRange, error) {
	cache := &r.staged
	if r.tx != nil {
		cache = &r.tx.cache.staged
	}
	return cache.get(func() (stagedRange, error) {
		var s stagedRange
		_, err := r.one("SELECT first_task, last_task, owner, touched_at FROM staged_tasks", nil, &s.first, &s.last, &s.owner, &s.touchedAt)
		return s, err
	})
}

var (
	errStagingTaken = protocol.Conflict.Errorf("another import is running; try again when it has ended")
	errStagingLost  = protocol.Conflict.Errorf("the import stood still for too long, and has been undone; run it again")
)

// BeginStaging sets numbers aside for that many tasks. There is one staging at a time.
func (tx *Tx) BeginStaging(count int) (*Staging, error) {
	staged, err := tx.stagedTasks()
	if err != nil {
		return nil, err
	}
	if staged.exists() {
		return nil, errStagingTaken
	}
	first, err := tx.NextTaskNumber()
	if err != nil {
		return nil, err
	}
	// No ordinary task may be left to finish the text index's last block.
	if err := tx.exec(indexTasks, first-searchBlock, first); err != nil {
		return nil, err
	}
	s := &Staging{First: first, Last: first + int64(count) - 1, owner: string(protocol.NewID()), tallies: counts{}}
	tx.forgetTasks()
	return s, tx.exec("INSERT INTO staged_tasks (first_task, last_task, owner, touched_at) VALUES (?, ?, ?, ?)", s.First, s.Last, s.owner, tx.Now)
}

// Continue must come first in each write that adds to the staged tasks. It fails if they have been given up for lost.
func (s *Staging) Continue(tx *Tx) error {
	staged, err := tx.stagedTasks()
	if err != nil {
		return err
	}
	if staged.owner != s.owner {
		return errStagingLost
	}
	if tx.Now.Sub(staged.touchedAt) < time.Second {
		return nil
	}
	staged.touchedAt = tx.Now
	tx.cache.staged.set(staged)
	return tx.exec("UPDATE staged_tasks SET touched_at = ?", tx.Now)
}

// Add stores a task that has one of the numbers. Its comments, facts and dependencies are stored in the usual way.
func (s *Staging) Add(tx *Tx, t *Task) error {
	if err := tx.insertTaskRow(t); err != nil {
		return err
	}
	tx.OnCommit(func() { s.tallies.change(t, nil) })
	if err := tx.indexDone(t, nil); err != nil {
		return err
	}
	return tx.indexLabels(t, nil)
}

// IndexText must be called for all the tasks that were added. A few dozen at a time cost far less than one at a time.
func (s *Staging) IndexText(tx *Tx, first, last int64) error { return tx.exec(indexTasks, first, last) }

// Publish shows all the tasks, which earlier writes have added. An event about the database must go with it.
func (s *Staging) Publish(tx *Tx) error {
	if err := s.Continue(tx); err != nil {
		return err
	}
	for t, change := range s.tallies {
		// An old backlog has about as many of those as it has tasks.
		if !t.period.isPastQuarter(tx.Now) {
			tx.pendingTallies()[t] += change
		}
	}
	return tx.endStaging()
}

func (tx *Tx) endStaging() error {
	tx.forgetTasks()
	return tx.exec("DELETE FROM staged_tasks")
}

// Discard removes the tasks, unless they have been published.
func (s *Staging) Discard(tx *Tx) error {
	staged, err := tx.stagedTasks()
	if err != nil || staged.owner != s.owner {
		return err
	}
	return tx.DiscardStaged()
}

// stagingPatience is how long another daemon's import may stand still before it is taken to have crashed.
const stagingPatience = 30 * time.Second

// StagedUntil returns when the tasks that are staged may be discarded, or zero if there are none. The caller must know that
// its own daemon is not staging them.
func (r *Reader) StagedUntil() (protocol.Time, error) {
	staged, err := r.stagedTasks()
	if err != nil || !staged.exists() {
		return 0, err
	}
	if r.dialect.SQLite || staged.owner == "" {
		return r.Now, nil
	}
	return staged.touchedAt.Add(stagingPatience), nil
}

// DiscardStaged removes the tasks that are staged, whoever by.
func (tx *Tx) DiscardStaged() error {
	tx.cache.staged.known = false
	if err := tx.exec("UPDATE staged_tasks SET owner = ''"); err != nil {
		return err
	}
	return discardStaged.Start(tx, FollowUp{})
}

var discardStaged = DeclareFollowUp("discard an import", func(tx *Tx, _ *FollowUp) (bool, error) {
	staged, err := tx.stagedTasks()
	if err != nil || !staged.exists() || staged.owner != "" {
		return true, err
	}
	tasks, err := tx.scanTasks("number BETWEEN ? AND ? ORDER BY number LIMIT 32", staged.first, staged.last)
	if err != nil {
		return false, err
	}
	if len(tasks) == 0 {
		return true, tx.endStaging()
	}
	for _, t := range tasks {
		done, err := tx.deleteSome("comments", "task", "number", t.Number)
		if err != nil || !done {
			return false, err
		}
		if err := tx.deleteStagedTask(t); err != nil {
			return false, err
		}
	}
	return false, nil
})

func (tx *Tx) deleteStagedTask(t *Task) error {
	facts, err := column[int64](&tx.Reader, "SELECT number FROM facts WHERE task = ?", t.Number)
	if err != nil {
		return err
	}
	for _, fact := range facts {
		if err := tx.unindexWords(factWords, fact); err != nil {
			return err
		}
	}
	if err := tx.indexDone(nil, t); err != nil {
		return err
	}
	if err := tx.indexLabels(&blankTask, t); err != nil {
		return err
	}
	for _, rows := range []string{"facts WHERE task", "dependencies WHERE task", "imports WHERE task", "task_search WHERE rowid", "tasks WHERE number"} {
		if err := tx.exec("DELETE FROM "+rows+" = ?", t.Number); err != nil {
			return err
		}
	}
	return nil
}
