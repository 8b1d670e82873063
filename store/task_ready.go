package store

import (
	"slices"

	"delta/task"
)

// readyCache holds the first few ready tasks of each assignee, and under [task.Nobody] those that anyone may claim, so
// that most claims need no query.
type readyCache map[ActorNumber]*queueHead

type queueHead struct {
	places   []place
	complete bool // no task stands behind those
}

const queueHeadLength = 32

func placeOf(t *Task) place { return place{int64(t.Priority), t.Number} }

// update keeps the cache right through a change to a task. old is nil for a new one.
func (c readyCache) update(t, old *Task) {
	if head := c.headFor(old); head != nil {
		head.remove(placeOf(old))
	}
	if head := c.headFor(t); head != nil {
		head.insert(placeOf(t))
	}
}

func (c readyCache) headFor(t *Task) *queueHead {
	if t == nil || !slices.Contains(task.ReadyStages, t.Stage()) {
		return nil
	}
	return c[t.AssignedTo]
}

func (h *queueHead) remove(p place) {
	i, found := slices.BinarySearchFunc(h.places, p, place.compare)
	if found {
		h.places = slices.Delete(h.places, i, i+1)
	}
}

func (h *queueHead) insert(p place) {
	i, _ := slices.BinarySearchFunc(h.places, p, place.compare)
	if i < len(h.places) || h.complete {
		h.places = slices.Insert(h.places, i, p)
	}
	if len(h.places) > queueHeadLength {
		h.places = h.places[:queueHeadLength]
		h.complete = false
	}
}

// firstReady returns at most one place.
func (tx *Tx) firstReady(stage task.Stage, assignee ActorNumber) ([]place, error) {
	head := tx.cache.ready[assignee]
	if head == nil || len(head.places) == 0 && !head.complete {
		var q TaskQuery
		if err := q.hideStaged(&tx.Reader); err != nil {
			return nil, err
		}
		places, err := tx.mostUrgent(&q, q.byStage([]task.Stage{stage}, assignee, ""), queueHeadLength)
		if err != nil {
			return nil, err
		}
		head = &queueHead{places: places, complete: len(places) < queueHeadLength}
		if tx.cache.ready == nil {
			tx.cache.ready = readyCache{}
		}
		tx.cache.ready[assignee] = head
	}
	return head.places[:min(1, len(head.places))], nil
}
