package work

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"delta/daemon/api"
	"delta/protocol"
	"delta/store"
)

const (
	// A write follows this many waits itself. A longer search runs on a snapshot, where it holds nobody up.
	waitsPerWrite = 200
	maxSearches   = 10
	// A longer cycle is named by its two ends.
	maxShownCycle = 20
)

var errLongSearch = protocol.Conflict.Errorf("dependencies are changing too quickly to check this one for a cycle; try again")

// CycleCheck carries a long search for a cycle from one attempt at a write to the next. With a nil one, the write
// searches as far as it takes.
type CycleCheck struct {
	wanted *cycleSearch // that the last attempt could not finish

	// The last search on a snapshot.
	searched cycleSearch
	version  string
	cycle    []int64
}

// cycleSearch asks whether any of the targets waits for a task, through dependencies and children.
type cycleSearch struct {
	task    int64
	targets []int64
}

// CheckingCycles runs a write that adds dependencies, and runs it again after any long search that it asks for.
func CheckingCycles[Out any](ctx context.Context, db *store.DB, write func(*CycleCheck) (Out, error)) (Out, error) {
	var c CycleCheck
	for searches := 0; ; searches++ {
		out, err := write(&c)
		if !errors.Is(err, errLongSearch) || searches == maxSearches {
			return out, err
		}
		if err := db.Read(ctx, c.search); err != nil {
			return out, err
		}
	}
}

// writeCheckingCycles is [api.Write] for an operation that may add dependencies.
func writeCheckingCycles[In, Out any](s *api.Server, op protocol.Op[In, Out], handler func(*store.Tx, *store.Actor, In, *CycleCheck) (Out, error)) {
	api.Handle(s, op, func(ctx context.Context, call *api.Call, in In) (Out, error) {
		return CheckingCycles(ctx, s.DB, func(cycles *CycleCheck) (Out, error) {
			return api.Commit(ctx, call, func(tx *store.Tx, by *store.Actor) (Out, error) { return handler(tx, by, in, cycles) })
		})
	})
}

func (c *CycleCheck) search(r *store.Reader) error {
	version, err := r.GraphVersion()
	if err != nil {
		return err
	}
	cycle, err := c.wanted.run(r, math.MaxInt32)
	if err != nil {
		return err
	}
	c.searched = *c.wanted
	c.version = version
	c.cycle = cycle
	return nil
}

// Admit refuses to make t wait for targets if one of them already waits for t. t may be one that has no number yet.
// Nothing is written before a refusal.
func (c *CycleCheck) Admit(tx *store.Tx, t *store.Task, targets []*store.Task) error {
	// A new task has only its parent waiting for it, if anything.
	start := cmp.Or(t.Number, t.Parent)
	if start == 0 || len(targets) == 0 {
		return nil
	}
	cycle, err := c.find(tx, cycleSearch{start, Each(targets, numberOf)})
	if err != nil {
		return err
	}
	if cycle == nil {
		return tx.NextGraphVersion()
	}
	number := t.Number
	if number == 0 {
		number, err = tx.NextTaskNumber()
		if err != nil {
			return err
		}
		cycle = append(slices.Clip(cycle), number)
	}
	return protocol.Cycle.Errorf("that would make a cycle, in which each task waits for the next: %d → %s", number, describeCycle(cycle))
}

func (c *CycleCheck) find(tx *store.Tx, s cycleSearch) ([]int64, error) {
	if c == nil {
		return s.run(&tx.Reader, math.MaxInt32)
	}
	if c.searched.task == s.task && slices.Equal(c.searched.targets, s.targets) {
		version, err := tx.GraphVersion()
		if err != nil {
			return nil, err
		}
		// A cycle in the snapshot was there during this call, which is reason enough to refuse.
		if c.cycle != nil || version == c.version {
			return c.cycle, nil
		}
	}
	c.wanted = &s
	return s.run(&tx.Reader, waitsPerWrite)
}

// run returns the way from a target to the task, or nil. It goes from the task towards what waits for it, which for most
// tasks is next to nothing, and gives up after following that many waits.
func (s cycleSearch) run(r *store.Reader, budget int) ([]int64, error) {
	waitsFor := map[int64]int64{s.task: 0}
	for frontier := []int64{s.task}; len(frontier) > 0; {
		for _, number := range frontier {
			if slices.Contains(s.targets, number) {
				return pathFrom(number, waitsFor), nil
			}
		}
		waits, err := r.WaitsFor(frontier, budget)
		if err != nil {
			return nil, err
		}
		budget -= len(waits)
		if budget <= 0 {
			return nil, errLongSearch
		}
		frontier = nil
		for _, wait := range waits {
			if _, seen := waitsFor[wait.Task]; !seen {
				waitsFor[wait.Task] = wait.For
				frontier = append(frontier, wait.Task)
			}
		}
	}
	return nil, nil
}

func pathFrom(number int64, waitsFor map[int64]int64) []int64 {
	var path []int64
	for ; number != 0; number = waitsFor[number] {
		path = append(path, number)
	}
	return path
}

func describeCycle(path []int64) string {
	const arrow, end = " → ", maxShownCycle / 2
	if len(path) <= maxShownCycle {
		return joinNumbers(path, arrow)
	}
	return fmt.Sprintf("%s → (%d more) → %s", joinNumbers(path[:end], arrow), len(path)-2*end, joinNumbers(path[len(path)-end:], arrow))
}
