package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"delta/daemon/memory/rank"
	"delta/daemon/words"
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

// relevance is what an index says of a focus.
type relevance struct {
	hits    []rank.Hit
	more    int
	partial bool // not all memories were searched
}

// relevant waits for the agent's index for as long as patience, or with none, for as long as it takes. Then it makes do
// with what has been loaded and with the latest memories, while the load goes on.
func (all *indexes) relevant(ctx context.Context, agent store.ActorNumber, focus rank.Focus, patience time.Duration) (relevance, error) {
	if err := all.db.Sync(ctx); err != nil {
		return relevance{}, err
	}
	x := all.use(agent)
	loaded := make(chan error, 1)
	go func() { loaded <- all.catchUp(context.WithoutCancel(ctx), x) }()
	var outOfPatience <-chan time.Time
	if patience > 0 {
		outOfPatience = time.After(patience)
	}
	select {
	case <-ctx.Done():
		return relevance{}, ctx.Err()
	case <-outOfPatience:
		return all.relevantSoFar(ctx, x, focus)
	case err := <-loaded:
		if err != nil {
			return relevance{}, err
		}
		return x.relevant(focus)
	}
}

func (all *indexes) relevantSoFar(ctx context.Context, x *index, focus rank.Focus) (relevance, error) {
	page, err := store.Reading(ctx, all.db, func(r *store.Reader) (store.MemoryPage, error) { return r.LatestMemories(x.agent, loadPage) })
	if err != nil {
		return relevance{}, err
	}
	latest := rank.New()
	var splitter words.Splitter
	for _, m := range slices.Backward(page.Memories) {
		latest.Add(indexed(m), &splitter)
	}
	hits, _ := latest.Relevant(focus)
	if !page.Full {
		return relevance{hits: hits}, nil
	}
	older, err := x.relevant(focus)
	if err != nil {
		return relevance{}, err
	}
	oldestLatest := page.Memories[len(page.Memories)-1].Number
	for _, hit := range older.hits {
		if hit.Number < oldestLatest {
			hits = append(hits, hit)
		}
	}
	return relevance{hits: hits, partial: true}, nil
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
