package store

import (
	"slices"
	"strings"

	"delta/protocol"
	"delta/task"
)

// EventsConcerning is [Reader.Events], by After, Before, Latest and Limit, for a worker that may see little of the log. It
// passes over most of what the worker may not see, and over nothing that it may. It reads the events of the worker's
// tasks through their index, and of the rest of the log only what has come since the worker was added.
func (r *Reader) EventsConcerning(worker *Actor, q EventQuery) ([]*Event, error) {
	visible := TaskQuery{Stages: task.Stages, Involving: worker.Number, OrFree: true}
	tasks, args := union(visible.selects(r.dialect, visible.ownBranches(), "number"), " UNION ALL ")
	ofTasks, err := r.eventNumbers(q, "task IN ("+tasks+")", args...)
	if err != nil {
		return nil, err
	}
	var public []string
	for _, subject := range protocol.PublicSubjects {
		public = append(public, "type LIKE '"+subject+".%'")
	}
	forEveryone, err := r.eventNumbers(q, "task = 0 AND ("+strings.Join(public, " OR ")+")")
	if err != nil {
		return nil, err
	}
	namesWorker := "%" + string(worker.ID) + "%"
	added, err := scalar[int64](r, "SELECT seq FROM events WHERE task = 0 AND type = ? AND data LIKE ? ORDER BY seq DESC LIMIT 1", protocol.AgentCreated, namesWorker)
	if err != nil {
		return nil, err
	}
	numbers := q.page(slices.Concat(ofTasks, forEveryone))
	rest := q
	rest.After = max(q.After, added)
	// What lies beyond a full page cannot get on it.
	if len(numbers) == q.Limit && q.Latest {
		rest.After = max(rest.After, numbers[0])
	} else if len(numbers) == q.Limit {
		rest.Before = numbers[len(numbers)-1]
	}
	own, err := r.eventNumbers(rest, "(actor = ? OR type IN (?, ?) AND data LIKE ?)", worker.Number, protocol.TaskLeaseExpired, protocol.TaskReleased, namesWorker)
	if err != nil {
		return nil, err
	}
	numbers = q.page(append(numbers, own...))
	return r.eventsWhere(" WHERE "+r.dialect.among("seq")+" ORDER BY seq", asJSON(&numbers))
}

func (r *Reader) eventNumbers(q EventQuery, condition string, args ...any) ([]int64, error) {
	c := q.bounds()
	c.add(condition, args...)
	return column[int64](r, "SELECT seq FROM events"+c.where()+q.order(), append(c.args, q.Limit)...)
}

// page returns those of some events' numbers that the query's page holds, in rising order.
func (q EventQuery) page(numbers []int64) []int64 {
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	size := min(len(numbers), q.Limit)
	if q.Latest {
		return numbers[len(numbers)-size:]
	}
	return numbers[:size]
}
