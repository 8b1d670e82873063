package store

import (
	"cmp"
	"slices"

	"delta/protocol"
	"delta/task"
)

// everyone is the agent under which all tasks are counted.
const everyone ActorNumber = 0

// tally names one running count, of an agent's own tasks or, for [everyone], of all.
type tally struct {
	agent   ActorNumber
	period  period
	stage   Stage
	project protocol.ID
}

// period is what a tally spans: the present, the day on which tasks were completed (YYYYMMDD), or the month in which
// they were created (YYYYMM).
type period int64

const present period = 0

func dayOf(at protocol.Time) period {
	year, month, day := at.Time().Date()
	return period(year*10000 + int(month)*100 + day)
}

func monthOf(at protocol.Time) period { return dayOf(at) / 100 }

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
		c[tally{agent: agent, period: dayOf(t.CompletedAt)}] += change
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
	CompletedToday   int
	CreatedThisMonth int // by anyone, deleted ones too; not kept for an agent
	present          counts
}

// InStages counts the tasks of a project, or all of them for no project.
func (c Tallies) InStages(project protocol.ID, stages ...Stage) (total int) {
	for t, count := range c.present {
		if slices.Contains(stages, t.stage) && (project == "" || t.project == project) {
			total += count
		}
	}
	return total
}

// Tallies counts all tasks.
func (r *Reader) Tallies() (Tallies, error) { return r.TalliesOf(Daemon) }

// TalliesOf counts an agent's own tasks, or all tasks for [Daemon].
func (r *Reader) TalliesOf(agent ActorNumber) (Tallies, error) {
	tallies := Tallies{present: counts{}}
	today, month := dayOf(r.Now), monthOf(r.Now)
	add := func(t tally, count int) {
		switch {
		case t.agent != agent:
		case t.period == present:
			tallies.present[t] += count
		case t.period == today:
			tallies.CompletedToday += count
		case t.period == month:
			tallies.CreatedThisMonth += count
		}
	}
	if r.tx != nil {
		for t, change := range r.tx.tallyChanges {
			add(t, change)
		}
	}
	t, count := tally{agent: agent}, 0
	err := r.conn.query("SELECT period, stage, project, total FROM tallies WHERE agent = ? AND period IN (0, ?, ?)",
		[]any{int64(agent), int64(today), int64(month)}, func(row row) error {
			err := row.Scan((*int64)(&t.period), &t.stage, &t.project, &count)
			add(t, count)
			return err
		})
	return tallies, cmp.Or(err, r.eachTallyChange(add))
}

const addToTallies = " ON CONFLICT (agent, period, stage, project) DO UPDATE SET total = tallies.total + excluded.total"
