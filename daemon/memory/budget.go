package memory

import (
	"cmp"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
)

// These are in bytes, for all agents together, so that the daemon stays within 256 MiB.
const (
	indexBudget    = 96 << 20
	postingsBudget = 24 << 20 // of that
)

// The garbage collector lets the heap grow to twice what is live, which indexes beyond half their budget leave no room
// for. They hold few pointers, so collecting more often costs little.
var collectSooner = sync.OnceFunc(func() {
	const percent = 25
	chosen := debug.SetGCPercent(percent)
	if chosen < percent { // by GOGC
		debug.SetGCPercent(chosen)
	}
})

// budget says how much memory the indexes may take, and where the rest goes.
type budget struct {
	whole, postings int64
	folder          string
	log             *slog.Logger
}

func (all *indexes) makeRoom(used *index) {
	all.makingRoom.Lock()
	defer all.makingRoom.Unlock()
	if err := all.spillLargest(used); err != nil {
		all.budget.log.Warn("a memory index could not be moved to disk, so searches may be slow", "error", err)
	}
	all.dropIdlest(used)
}

// spillLargest moves postings to disk, where they stay searchable, until the rest fit their budget.
func (all *indexes) spillLargest(used *index) error {
	held := all.heldBy(func(a, b *index) int { return cmp.Compare(b.spillable.Load(), a.spillable.Load()) })
	if !slices.Contains(held, used) { // it was dropped, and its load goes on
		held = append(held, used)
	}
	var total int64
	for _, x := range held {
		total += x.spillable.Load()
	}
	for _, x := range held {
		if total <= all.budget.postings {
			break
		}
		total -= x.spillable.Load()
		if err := x.spill(all.budget.folder); err != nil {
			return err
		}
	}
	return nil
}

// dropIdlest is the last resort, as a dropped index must be built again.
func (all *indexes) dropIdlest(used *index) {
	held := all.heldBy(func(a, b *index) int { return cmp.Compare(a.lastUse.Load(), b.lastUse.Load()) })
	var total int64
	for _, x := range held {
		total += x.size.Load()
	}
	if total > indexBudget/2 {
		collectSooner()
	}
	for _, x := range held {
		if total > all.budget.whole && x != used {
			total -= x.size.Load()
			all.drop(x)
		}
	}
}

func (all *indexes) heldBy(order func(a, b *index) int) []*index {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.SortedFunc(maps.Values(all.byAgent), order)
}

func (all *indexes) drop(x *index) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byAgent, x.agent)
}
