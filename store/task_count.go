package store

import (
	"slices"
	"strings"

	"delta/task"
)

func union(selects []selection, operator string) (string, []any) {
	queries := make([]string, len(selects))
	var args []any
	for i, s := range selects {
		queries[i] = s.query
		args = append(args, s.args...)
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
	case !anyProject.filtered(r):
		return r.countFromTallies(q)
	}
	branches, err := q.branches(r)
	if err != nil || len(branches) == 0 {
		return 0, err
	}
	operator := " UNION ALL "
	if branches[0].overlaps {
		operator = " UNION "
	}
	matching, args := union(q.selects(r.dialect, branches, ""), operator)
	return scalar[int](r, "SELECT count(*) FROM ("+matching+") AS matching", args...)
}

func (r *Reader) countFromTallies(q TaskQuery) (int, error) {
	tallies, err := r.TalliesOf(q.Involving)
	if err != nil {
		return 0, err
	}
	total := tallies.InStages(q.Project, q.Stages...)
	if q.Involving == Nobody || !q.OrFree || !slices.Contains(q.Stages, task.Free) {
		return total, nil
	}
	overall, err := r.Tallies()
	return total - tallies.InStages(q.Project, task.Free) + overall.InStages(q.Project, task.Free), err
}
