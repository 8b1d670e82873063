package store

import "slices"

// lines remembers the first few ready tasks of each assignee, and under [Daemon] those that anyone may claim, so that
// most claims need no query.
type lines map[ActorNumber]*line

type line struct {
	first []place
	whole bool // no task stands behind those
}

const lineLength = 32

func (t *Task) place() place { return place{int64(t.Priority), t.Number} }

// follow keeps the lines right through a change to a task. old is nil for a new one.
func (ls lines) follow(t, old *Task) {
	if l := ls.of(old); l != nil {
		if i, found := slices.BinarySearchFunc(l.first, old.place(), place.compare); found {
			l.first = slices.Delete(l.first, i, i+1)
		}
	}
	if l := ls.of(t); l != nil {
		if i, _ := slices.BinarySearchFunc(l.first, t.place(), place.compare); i < len(l.first) || l.whole {
			l.first = slices.Insert(l.first, i, t.place())
		}
		if len(l.first) > lineLength {
			l.first, l.whole = l.first[:lineLength], false
		}
	}
}

func (ls lines) of(t *Task) *line {
	if t == nil || !slices.Contains(ReadyStages, t.stage) {
		return nil
	}
	return ls[t.AssignedTo]
}

// firstInLine returns at most one place.
func (tx *Tx) firstInLine(stage Stage, assignee ActorNumber) ([]place, error) {
	l := tx.memo.lines[assignee]
	if l == nil || len(l.first) == 0 && !l.whole {
		var q TaskQuery
		first, err := tx.mostUrgent(&q, q.byStage([]Stage{stage}, assignee, ""), lineLength)
		if err != nil {
			return nil, err
		}
		if l = (&line{first, len(first) < lineLength}); tx.memo.lines == nil {
			tx.memo.lines = lines{}
		}
		tx.memo.lines[assignee] = l
	}
	return l.first[:min(1, len(l.first))], nil
}
