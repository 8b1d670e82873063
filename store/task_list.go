package store

import (
	"cmp"
	"slices"
)

// place is a task's position in a list: its priority or the time of its last change, and then its number.
type place struct{ key, number int64 }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.key, other.key), cmp.Compare(p.number, other.number))
}

func (r *Reader) places(query string, args []any) ([]place, error) {
	return all(r, func(p *place) []any { return []any{&p.key, &p.number} }, query, args...)
}

// Tasks returns one page of the tasks that match.
func (r *Reader) Tasks(q TaskQuery) ([]*Task, error) {
	if len(q.Stages) == 0 {
		return nil, nil
	}
	branches, err := q.branches(r)
	if err != nil || len(branches) == 0 {
		return nil, err
	}
	find := r.mostUrgent
	if q.ByUpdate {
		find = r.lastChanged
	}
	end := q.Offset + q.Limit
	places, err := find(&q, branches, end)
	if err != nil {
		return nil, err
	}
	places = slices.Compact(places)
	var numbers []int64
	for _, p := range places[min(q.Offset, len(places)):min(end, len(places))] {
		numbers = append(numbers, p.number)
	}
	return r.TasksByNumber(numbers)
}

func (r *Reader) mostUrgent(q *TaskQuery, branches []branch, wanted int) ([]place, error) {
	if branches[0].overlaps {
		wanted *= 3
	}
	return r.places(r.dialect.merge(q.selects(r.dialect, branches, ""), " ORDER BY 1, 2 LIMIT ?", wanted))
}

// lastChanged has no index that both filters and sorts. Where many tasks match, the latest changes to all tasks soon
// fill the page; where few do, they can be read and sorted. It tries both, with an effort that grows until one will do.
func (r *Reader) lastChanged(q *TaskQuery, branches []branch, wanted int) ([]place, error) {
	matching, args := union(q.selects(r.dialect, branches, ""), " UNION ALL ")
	for effort := int64(wanted)*4 + 64; ; effort *= 8 {
		since, err := scalar[int64](r, "SELECT updated_at FROM tasks ORDER BY updated_at DESC LIMIT 1 OFFSET ?", effort)
		if err != nil {
			return nil, err
		}
		recent := []branch{{term: "updated_at >= ? AND " + q.scope(), args: []any{since}}}
		places, err := r.places(r.dialect.merge(q.selects(r.dialect, recent, ""), " ORDER BY 1 DESC, 2 DESC LIMIT ?", wanted))
		if err != nil || len(places) == wanted {
			return places, err
		}
		places, err = r.places(matching+" LIMIT ?", append(args, effort))
		if err != nil || int64(len(places)) < effort {
			slices.SortFunc(places, func(a, b place) int { return b.compare(a) })
			return places, err
		}
	}
}
