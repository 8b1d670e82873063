package store

import (
	"slices"
	"strings"

	"delta/protocol"
)

// Tallies count tasks by stage and project, as of the last transaction.
type Tallies struct {
	CompletedToday int
	counts         []stageCount
}

type stageCount struct {
	stage   Stage
	project protocol.ID
	total   int
}

func (c *stageCount) fields() []any { return []any{&c.stage, &c.project, &c.total} }

// InStages counts the tasks of a project, or all of them for no project.
func (c Tallies) InStages(project protocol.ID, stages ...Stage) (total int) {
	for _, count := range c.counts {
		if slices.Contains(stages, count.stage) && (project == "" || count.project == project) {
			total += count.total
		}
	}
	return total
}

// sumTallies adds up the tallies whose names lie in a range.
func (r *Reader) sumTallies(from, to string) (int, error) {
	return scalar[int](r, "SELECT CAST(coalesce(sum(total), 0) AS BIGINT) FROM tallies WHERE name BETWEEN ? AND ?", from, to)
}

// CreatedThisMonth counts tasks, deleted ones too.
func (r *Reader) CreatedThisMonth() (int, error) {
	return r.sumTallies(createdIn(r.Now).name(), createdIn(r.Now).name())
}

// Tallies counts all tasks.
func (r *Reader) Tallies() (Tallies, error) { return r.TalliesOf(Daemon) }

// TalliesOf counts an agent's own tasks, or all tasks for [Daemon]. An agent's finished tasks are not told apart by
// project, and its unfinished ones are counted one by one, because tallies of them would slow every claim.
func (r *Reader) TalliesOf(agent ActorNumber) (tallies Tallies, err error) {
	today := completedOn(r.Now, agent)
	if tallies.CompletedToday, err = r.sumTallies(today.name(), today.name()); err != nil {
		return tallies, err
	}
	if agent == Daemon {
		prefix := tally{kind: stageTally}.prefix()
		tallies.counts, err = all(r, (*stageCount).fields,
			"SELECT CAST(substr(name, "+itoa(len(prefix)+1)+") AS INTEGER), project, total FROM tallies WHERE name >= ?", prefix)
		return tallies, err
	}
	finished, err := r.sumTallies(today.prefix(), today.prefix()+"z")
	if err != nil {
		return tallies, err
	}
	q := TaskQuery{Stages: UnfinishedStages, Involving: agent}
	own, args := union(q.selects(r.dialect, q.ownBranches(), "stage, project, number"), " UNION ")
	tallies.counts, err = all(r, (*stageCount).fields, "SELECT stage, project, count(*) FROM ("+own+") AS own GROUP BY stage, project", args...)
	tallies.counts = append(tallies.counts, stageCount{stage: Finished, total: finished})
	return tallies, err
}

func union(selects []selection, operator string) (query string, args []any) {
	queries := make([]string, len(selects))
	for i, s := range selects {
		queries[i], args = s.query, append(args, s.args...)
	}
	return strings.Join(queries, operator), args
}

// CountTasks counts the tasks that match, whatever the page.
func (r *Reader) CountTasks(q TaskQuery) (int, error) {
	q.ByUpdate = false
	anyProject := q
	anyProject.Project = ""
	switch {
	case len(q.Stages) == 0:
		return 0, nil
	case !anyProject.filtered(r) && q.Involving == Daemon, !q.filtered(r) && !slices.Contains(q.Stages, Talk):
		return r.countFromTallies(q)
	}
	branches, err := q.branches(r)
	if err != nil {
		return 0, err
	}
	operator := " UNION ALL "
	if q.Involving != Daemon {
		operator = " UNION "
	}
	matching, args := union(q.selects(r.dialect, branches, ""), operator)
	return scalar[int](r, "SELECT count(*) FROM ("+matching+") AS matching", args...)
}

func (r *Reader) countFromTallies(q TaskQuery) (int, error) {
	tallies, err := r.TalliesOf(q.Involving)
	total := tallies.InStages(q.Project, q.Stages...)
	if err != nil || q.Involving == Daemon || !q.OrFree || !slices.Contains(q.Stages, Free) {
		return total, err
	}
	everyone, err := r.Tallies()
	return total - tallies.InStages("", Free) + everyone.InStages("", Free), err
}
