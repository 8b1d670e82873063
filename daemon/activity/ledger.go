package activity

import (
	"cmp"
	"maps"
	"time"

	"delta/protocol"
	"delta/store"
)

// A call counts at most stride events further back. With more than backlog new ones, it starts afresh from the end.
const stride, backlog = 20_000, 200_000

// minute counts from 1970.
type minute int64

const day minute = 24 * 60

func minuteOf(t protocol.Time) minute { return minute(int64(t) / time.Minute.Milliseconds()) }

func (m minute) start() protocol.Time { return protocol.Time(int64(m) * time.Minute.Milliseconds()) }

// ledger holds the sums of one stretch of the log. They only add up, so it can grow at either end.
type ledger struct {
	counted  store.Stretch
	earliest protocol.Time // of the first event counted
	sums     map[place]*sum
}

type place struct {
	minute minute
	actor  store.ActorNumber
}

type sum struct {
	growth int // of the queue
	results
}

type results struct{ finished, failed, sentBack int }

func (l *ledger) at(t protocol.Time, actor store.ActorNumber) *sum {
	p := place{minuteOf(t), actor}
	if l.sums[p] == nil {
		l.sums[p] = &sum{}
	}
	return l.sums[p]
}

// whole reports whether the last day has been counted.
func (l *ledger) whole(now protocol.Time) bool {
	return l.counted.After == 0 || minuteOf(l.earliest) <= minuteOf(now)-day
}

func (l *ledger) update(r *store.Reader) error {
	last, err := r.LastSeq()
	if err != nil {
		return err
	}
	if behind := last - l.counted.Through; l.sums == nil || behind < 0 || behind > backlog {
		*l = ledger{counted: store.Stretch{After: last, Through: last}, earliest: r.Now, sums: map[place]*sum{}}
	}
	maps.DeleteFunc(l.sums, func(p place, _ *sum) bool { return p.minute <= minuteOf(r.Now)-day })
	fresh := store.Stretch{After: l.counted.Through, Through: last}
	l.counted.Through = last
	if err := l.count(r, fresh); err != nil || l.whole(r.Now) {
		return err
	}
	earlier := store.Stretch{After: max(l.counted.After-stride, 0), Through: l.counted.After}
	first, err := r.Events(store.EventQuery{After: earlier.After, Limit: 1})
	if err != nil {
		return err
	}
	l.counted.After = earlier.After
	l.earliest = first[0].At
	return l.count(r, earlier)
}

// count leaves the common events to the database, and looks at the others one by one.
func (l *ledger) count(r *store.Reader, s store.Stretch) error {
	flows, err := r.TaskFlows(s)
	for _, flow := range flows {
		sum := l.at(flow.At, flow.Actor)
		sum.growth += flow.Created - flow.Completed
		sum.finished += flow.Completed
	}
	turns, turnsErr := r.EventsOfTypes(s, protocol.TaskAccepted, protocol.TaskRejected, protocol.TaskReopened, protocol.TaskDeleted,
		protocol.TaskReleased, protocol.TaskLeaseExpired)
	err = cmp.Or(err, turnsErr)
	for i := 0; i < len(turns) && err == nil; i++ {
		if e := &turns[i]; e.Type == protocol.TaskReleased || e.Type == protocol.TaskLeaseExpired {
			l.countEndOfLease(r, e)
		} else {
			err = l.countVerdict(r, e)
		}
	}
	return err
}

func (l *ledger) countEndOfLease(r *store.Reader, e *store.Event) {
	var change protocol.TaskChange
	if e.Decode(&change) != nil || change.Ref == "" || e.Type == protocol.TaskReleased && change.State != protocol.Errored {
		return
	}
	if holder := r.FindActor(change.Ref); holder != nil {
		l.at(e.At, holder.Number).failed++
	}
}

// countVerdict corrects the sums for a task that is accepted, sent back, reopened or deleted.
func (l *ledger) countVerdict(r *store.Reader, e *store.Event) error {
	handIn, done, err := standingBefore(r, e)
	if err != nil {
		return err
	}
	switch here := l.at(e.At, e.Actor); {
	case e.Type == protocol.TaskAccepted:
		if handIn != nil && !done { // the completion that follows is the agent's work, not the reviewer's
			here.finished--
			l.at(handIn.At, handIn.Actor).finished++
		}
	case done:
		l.at(handIn.At, handIn.Actor).finished--
		if e.Type != protocol.TaskDeleted {
			here.growth++
		}
	case e.Type == protocol.TaskDeleted:
		t, err := r.Task(e.Task)
		if err != nil {
			return err
		}
		if t != nil && !t.Conversation && (t.CompletedAt == 0 || handIn != nil) { // one imported as done has no hand-in
			here.growth--
		}
	}
	if e.Type == protocol.TaskRejected && handIn != nil {
		l.at(e.At, handIn.Actor).sentBack++
	}
	return nil
}

// standingBefore finds the hand-in that an event's task stood on, if any, and whether that had made it done.
func standingBefore(r *store.Reader, e *store.Event) (handIn *store.Event, done bool, err error) {
	past, err := r.EventsLeadingTo(e, 2, protocol.TaskHandedIn, protocol.TaskCompleted, protocol.TaskRejected, protocol.TaskReopened)
	switch {
	case len(past) == 0 || past[0].Type == protocol.TaskRejected || past[0].Type == protocol.TaskReopened:
		return nil, false, err
	case len(past) == 2 && past[1].Type == protocol.TaskHandedIn:
		return &past[1], true, err
	}
	return &past[0], past[0].Type == protocol.TaskCompleted, err
}
