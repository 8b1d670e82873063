package runner

import (
	"slices"
	"sync"
	"time"

	"delta/agent/lease"
	"delta/protocol"
)

const (
	// So many different tasks failing in a row with nothing changed is taken for an outage.
	tasksInAnOutage = 3

	firstPause       = time.Second
	longestOutageGap = 15 * time.Minute
)

// failures tells a task's own failure from an outage that the harness did not name. All of a runner's jobs share it.
type failures struct {
	mu sync.Mutex
	// counted are the runs that have failed with nothing changed since the last that got somewhere, and that have not
	// been excused.
	counted []protocol.RunRef
	failing []protocol.ID // the tasks of all such runs
	// atFault are tasks that were failing when another got somewhere, so their failures are their own.
	atFault map[protocol.ID]bool
	avoid   []protocol.ID
}

// fruitless records a run that failed with nothing changed. In an outage it returns the earlier runs to excuse.
func (f *failures) fruitless(run protocol.RunRef) (outage bool, excuse []protocol.RunRef) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.atFault[run.ID] {
		return false, nil
	}
	if !slices.Contains(f.failing, run.ID) {
		f.failing = append(f.failing, run.ID)
	}
	if len(f.failing) < tasksInAnOutage {
		f.counted = append(f.counted, run)
		return false, nil
	}
	excuse, f.counted = f.counted, nil
	return true, excuse
}

// progressed records a run that shows that the harness works.
func (f *failures) progressed(task protocol.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.atFault == nil {
		f.atFault = map[protocol.ID]bool{}
	}
	for _, failing := range f.failing {
		f.atFault[failing] = true
	}
	delete(f.atFault, task)
	f.counted, f.failing, f.avoid = nil, nil, nil
}

// tryOthers has the next claims prefer other tasks. One task could otherwise use up its attempts before anything
// showed whether it was at fault.
func (f *failures) tryOthers(task protocol.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Contains(f.avoid, task) || len(f.avoid) == protocol.MaxAvoided {
		f.avoid = nil // each has had its turn
	}
	f.avoid = append(f.avoid, task)
}

func (f *failures) toAvoid() []protocol.ID {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.avoid)
}

func pauseAfter(outcome protocol.Outcome) lease.Pause {
	switch outcome {
	case protocol.OutcomeOutage:
		return lease.Pause{Shortest: 2 * firstPause, Longest: longestOutageGap}
	case protocol.OutcomeFailed, protocol.OutcomeLost, protocol.OutcomeGivenUp:
		return lease.AfterFailure
	default:
		return lease.Pause{}
	}
}
