package memory

import (
	"context"
	"sync"

	"delta/daemon/memory/rank"
	"delta/daemon/words"
	"delta/store"
)

const (
	indexBudget = 256 << 20 // bytes, for all agents together
	// An index is loaded in pages, each from a snapshot of its own, so that it never keeps a reader for long.
	loadPage = 1000
)

// indexes holds the index of each agent that has searched lately. One is built on first use and brought up to date from
// the rows before every search, so it never matters which daemon wrote them.
type indexes struct {
	db     *store.DB
	budget int

	mu      sync.Mutex
	byAgent map[store.ActorNumber]*index
	uses    int64
}

type index struct {
	mu sync.RWMutex
	*rank.Index
	lastMemory, lastForgetting int64

	lastUse int64 // these two are guarded by indexes.mu
	size    int
}

func newIndexes(db *store.DB, budget int) *indexes {
	all := &indexes{db: db, budget: budget, byAgent: map[store.ActorNumber]*index{}}
	db.Observe(func(e *store.Event) {
		// An erasure or an import changes rows that have been indexed.
		if e.Type.Subject() == "database" {
			all.mu.Lock()
			defer all.mu.Unlock()
			clear(all.byAgent)
		}
	})
	return all
}

func (all *indexes) search(ctx context.Context, agent store.ActorNumber, q rank.Query) (best []rank.Hit, matches int, err error) {
	// Another daemon may just have erased a text. No agent is meant where an operator previews a task that has none.
	if err := all.db.Sync(ctx); err != nil || agent == store.Nobody {
		return nil, 0, err
	}
	x := all.use(agent)
	if err := all.catchUp(ctx, agent, x); err != nil {
		return nil, 0, err
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	best, matches = x.Search(q)
	return best, matches, nil
}

// refresh brings an agent's index up to date, if it has one.
func (all *indexes) refresh(ctx context.Context, agent store.ActorNumber) error {
	all.mu.Lock()
	x := all.byAgent[agent]
	all.mu.Unlock()
	if x == nil {
		return nil
	}
	return all.catchUp(ctx, agent, x)
}

func (all *indexes) use(agent store.ActorNumber) *index {
	all.mu.Lock()
	defer all.mu.Unlock()
	x := all.byAgent[agent]
	if x == nil {
		x = &index{Index: rank.New()}
		all.byAgent[agent] = x
	}
	all.uses++
	x.lastUse = all.uses
	return x
}

// catchUp keeps what it has loaded when ctx ends, so callers with little patience still get there.
func (all *indexes) catchUp(ctx context.Context, agent store.ActorNumber, x *index) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer all.evictFor(x)
	var splitter words.Splitter
	for {
		var added []store.Memory
		var lost []store.Forgetting
		if err := all.db.Read(ctx, func(r *store.Reader) (err error) {
			if lost, err = r.ForgettingsAfter(agent, x.lastForgetting); err == nil {
				added, err = r.MemoriesAfter(agent, x.lastMemory, loadPage)
			}
			return err
		}); err != nil {
			return err
		}
		for _, f := range lost {
			x.Remove(f.Memory)
			x.lastForgetting = f.Nth
		}
		for _, m := range added {
			x.Add(rank.Memory{Number: m.Number, Task: m.Task, Kind: m.Kind, Text: m.Text, At: m.OccurredAt}, &splitter)
			x.lastMemory = m.Number
		}
		if len(added) < loadPage {
			return nil
		}
	}
}

// evictFor drops the indexes that have been idle longest, until they and the one in use fit the budget.
func (all *indexes) evictFor(used *index) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if used.size == used.Bytes() {
		return
	}
	for used.size = used.Bytes(); ; {
		var idlest store.ActorNumber
		total := 0
		for agent, x := range all.byAgent {
			if total += x.size; x != used && (idlest == store.Nobody || x.lastUse < all.byAgent[idlest].lastUse) {
				idlest = agent
			}
		}
		if total <= all.budget || idlest == store.Nobody {
			return
		}
		delete(all.byAgent, idlest)
	}
}
