package memory

import (
	"context"
	"sync"

	"delta/daemon/memory/rank"
	"delta/store"
)

// indexes holds the index of each agent that has searched lately. One is built on first use and brought up to date from
// the rows before every search, so it never matters which daemon wrote them.
type indexes struct {
	db     *store.DB
	budget budget

	makingRoom sync.Mutex

	mu      sync.Mutex
	byAgent map[store.ActorNumber]*index
	uses    int64
}

func newIndexes(db *store.DB, budget budget) *indexes {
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

// current returns an agent's index, up to date.
func (all *indexes) current(ctx context.Context, agent store.ActorNumber) (*index, error) {
	// Another daemon may just have erased a text.
	if err := all.db.Sync(ctx); err != nil {
		return nil, err
	}
	x := all.use(agent)
	return x, all.catchUp(ctx, x)
}

// refresh brings an agent's index up to date, if it has one.
func (all *indexes) refresh(ctx context.Context, agent store.ActorNumber) error {
	all.mu.Lock()
	x := all.byAgent[agent]
	all.mu.Unlock()
	if x == nil {
		return nil
	}
	return all.catchUp(ctx, x)
}

func (all *indexes) use(agent store.ActorNumber) *index {
	all.mu.Lock()
	defer all.mu.Unlock()
	x := all.byAgent[agent]
	if x == nil || x.ranked.Err() != nil {
		x = &index{agent: agent, ranked: rank.New()}
		all.byAgent[agent] = x
	}
	all.uses++
	x.lastUse.Store(all.uses)
	return x
}

func (all *indexes) catchUp(ctx context.Context, x *index) error {
	return x.catchUp(ctx, all.db, func() { all.makeRoom(x) })
}
