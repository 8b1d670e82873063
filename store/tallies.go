package store

import (
	"slices"
	"time"

	"delta/protocol"
	"delta/task"
)

// everyone is the agent under which all tasks are counted.
const everyone ActorNumber = 0

// tally names one running count, of an agent's own tasks or, for [everyone], of all.
type tally struct {
	agent   ActorNumber
	period  period
	stage   task.Stage
	project protocol.ID
}

// period is what a tally spans: the present, the month in which tasks were created (YYYYMM), or the quarter of an hour
// in which they were completed. Those add up to a day in any time zone.
type period int64

const (
	present      period = 0
	firstQuarter period = 1_000_000_000 // that of 1970
)

func quarterOf(at protocol.Time) period { return firstQuarter + period(at.Sub(0)/(15*time.Minute)) }

func monthOf(at protocol.Time) period {
	year, month, _ := at.Time().Date()
	return period(year*100 + int(month))
}

// isPastQuarter tells a quarter of an hour that is part of today in no time zone. Nothing reads its tally, so that need
// not be right.
func (p period) isPastQuarter(now protocol.Time) bool {
	return p >= firstQuarter && p < quarterOf(now.Add(-48*time.Hour))
}

// isFormat9Day tells a tally of a day (YYYYMMDD). The migration to quarters counted those anew, but cannot reach into
// the changes that were waiting.
func (p period) isFormat9Day() bool { return p >= 10_000_000 && p < 100_000_000 }

// counts holds tallies, or changes to them.
type counts map[tally]int

func (c counts) add(t *Task, change int) {
	c.addFor(everyone, t, change)
	owners := t.Owners()
	for i, owner := range owners {
		if owner != task.Nobody && !slices.Contains(owners[:i], owner) {
			c.addFor(owner, t, change)
		}
	}
}

func (c counts) addFor(agent ActorNumber, t *Task, change int) {
	stage := t.Stage()
	c[tally{agent: agent, stage: stage, project: t.Project}] += change
	if stage == task.Finished {
		c[tally{agent: agent, period: quarterOf(t.CompletedAt)}] += change
	}
}

// change moves a task from the tallies of what it was, if anything, to those of what it is.
func (c counts) change(t, old *Task) {
	c.add(t, +1)
	if old != nil {
		c.add(old, -1)
	} else if !t.Conversation {
		c[tally{period: monthOf(t.CreatedAt)}]++
	}
}

// pendingTallies returns the changes that the transaction has yet to store.
func (tx *Tx) pendingTallies() counts {
	if tx.tallyChanges == nil {
		tx.tallyChanges = counts{}
	}
	return tx.tallyChanges
}

// Tallies count an agent's own tasks, or all tasks.
type Tallies struct {
	CreatedThisMonth int // by anyone, deleted ones too; not kept for an agent
	present          counts
}

// InStages counts the tasks of a project, or all of them for no project.
func (c Tallies) InStages(project protocol.ID, stages ...task.Stage) int {
	total := 0
	for t, count := range c.present {
		if slices.Contains(stages, t.stage) && (project == "" || t.project == project) {
			total += count
		}
	}
	return total
}

// Tallies counts all tasks.
func (r *Reader) Tallies() (Tallies, error) { return r.TalliesOf(Nobody) }

// TalliesOf counts an agent's own tasks, or all tasks for [Nobody].
func (r *Reader) TalliesOf(agent ActorNumber) (Tallies, error) {
	tallies := Tallies{present: counts{}}
	month := monthOf(r.Now)
	add := func(t tally, count int) {
		switch {
		case t.agent != agent:
		case t.period == present:
			tallies.present[t] += count
		case t.period == month:
			tallies.CreatedThisMonth += count
		}
	}
	if r.tx != nil {
		for t, change := range r.tx.tallyChanges {
			add(t, change)
		}
	}
	t := tally{agent: agent}
	count := 0
	err := r.conn.Query("SELECT period, stage, project, total FROM tallies WHERE agent = ? AND period IN (0, ?)",
		[]any{int64(agent), int64(month)}, func(row row) error {
			err := row.Scan((*int64)(&t.period), &t.stage, &t.project, &count)
			add(t, count)
			return err
		})
	if err != nil {
		return Tallies{}, err
	}
	err = r.eachTallyChange(add)
	return tallies, err
}

// Today is the day in the daemon's time zone.
func (r *Reader) Today() protocol.Day {
	if r.tx != nil {
		return r.Now.DayIn(r.tx.db.Zone)
	}
	return r.Now.DayIn(r.zone)
}

// CompletedToday counts an agent's own tasks, or all for [Nobody], that are done and were handed in today. It reads
// what has been committed.
func (r *Reader) CompletedToday(agent ActorNumber) (int, error) {
	today := r.Today()
	from, until := quarterOf(today.Start()), quarterOf(today.Plus(1).Start())
	total, err := scalar[int](r, "SELECT CAST(coalesce(sum(total), 0) AS BIGINT) FROM tallies WHERE agent = ? AND period >= ? AND period < ?",
		int64(agent), int64(from), int64(until))
	if err != nil {
		return 0, err
	}
	err = r.eachTallyChange(func(t tally, change int) {
		if t.agent == agent && t.period >= from && t.period < until {
			total += change
		}
	})
	return total, err
}

const addToTallies = " ON CONFLICT (agent, period, stage, project) DO UPDATE SET total = tallies.total + excluded.total"
