package memory

import (
	"context"
	"slices"
	"time"

	"delta/daemon/memory/rank"
	"delta/daemon/words"
	"delta/store"
)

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
	load := all.startLoad(ctx, x)
	if patience <= 0 {
		return load.relevant(ctx, focus)
	}
	deadline := time.Now().Add(patience)
	// The latest memories are searched while there is still time, since the load competes for the processor.
	if load.endsWithin(ctx, patience/4) {
		return load.relevant(ctx, focus)
	}
	latest, oldest, err := all.relevantAmongLatest(ctx, agent, focus)
	if err != nil || !latest.partial {
		return latest, err
	}
	if load.endsWithin(ctx, time.Until(deadline)) {
		return load.relevant(ctx, focus)
	}
	soFar, err := x.relevant(focus)
	if err != nil {
		return relevance{}, err
	}
	for _, hit := range soFar.hits {
		if hit.Number < oldest {
			latest.hits = append(latest.hits, hit)
		}
	}
	return latest, nil
}

// load is a catching up that outlasts the call that began it.
type load struct {
	index *index
	ended chan struct{}
	err   error
}

func (all *indexes) startLoad(ctx context.Context, x *index) *load {
	l := &load{index: x, ended: make(chan struct{})}
	go func() {
		defer close(l.ended)
		l.err = all.catchUp(context.WithoutCancel(ctx), x)
	}()
	return l
}

func (l *load) endsWithin(ctx context.Context, patience time.Duration) bool {
	select {
	case <-l.ended:
		return true
	case <-ctx.Done():
		return false
	case <-time.After(patience):
		return false
	}
}

// relevant waits for the whole index.
func (l *load) relevant(ctx context.Context, focus rank.Focus) (relevance, error) {
	select {
	case <-ctx.Done():
		return relevance{}, ctx.Err()
	case <-l.ended:
	}
	if l.err != nil {
		return relevance{}, l.err
	}
	return l.index.relevant(focus)
}

// relevantAmongLatest searches one page of memories. If there are older ones, it also returns the page's lowest number.
func (all *indexes) relevantAmongLatest(ctx context.Context, agent store.ActorNumber, focus rank.Focus) (relevance, int64, error) {
	page, err := store.Reading(ctx, all.db, func(r *store.Reader) (store.MemoryPage, error) { return r.LatestMemories(agent, loadPage) })
	if err != nil {
		return relevance{}, 0, err
	}
	latest := rank.New()
	var splitter words.Splitter
	for _, m := range slices.Backward(page.Memories) {
		latest.Add(indexed(m), &splitter)
	}
	hits, more := latest.Relevant(focus)
	if !page.Full {
		return relevance{hits: hits, more: more}, 0, nil
	}
	return relevance{hits: hits, partial: true}, page.Memories[len(page.Memories)-1].Number, nil
}
