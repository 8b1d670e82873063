package memory

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"delta/daemon/memory/rank"
	"delta/daemon/words"
	"delta/store"
)

// An index is loaded in pages, each from a snapshot of its own, so that it never keeps a reader for long.
const loadPage = 1000

// index is one agent's. It can be searched between the pages of a load.
type index struct {
	agent store.ActorNumber

	loading sync.Mutex // guards reached
	reached cursor

	mu     sync.RWMutex
	ranked *rank.Index

	// These are read without waiting for the index.
	lastUse         atomic.Int64
	size, spillable atomic.Int64 // in bytes
}

// cursor says how far an agent's rows have been read.
type cursor struct{ memory, revision int64 }

// update is what one snapshot holds beyond a cursor.
type update struct {
	store.MemoryPage
	revisions []store.MemoryRevision
	reached   cursor
}

func (x *index) readUpdate(ctx context.Context, db *store.DB, from cursor, most int) (update, error) {
	u := update{reached: from}
	err := db.Read(ctx, func(r *store.Reader) error {
		var err error
		if from.memory == 0 {
			u.reached.revision, err = r.LastMemoryRevision(x.agent) // there is nothing yet to revise
		} else {
			u.revisions, err = r.MemoryRevisionsAfter(x.agent, from.revision)
		}
		if err != nil {
			return err
		}
		u.MemoryPage, err = r.MemoriesAfter(x.agent, from.memory, most)
		return err
	})
	if len(u.revisions) > 0 {
		u.reached.revision = u.revisions[len(u.revisions)-1].Revision
	}
	if len(u.Memories) > 0 {
		u.reached.memory = u.Memories[len(u.Memories)-1].Number
	}
	return u, err
}

func (x *index) apply(u update, splitter *words.Splitter) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, v := range u.revisions {
		if v.Current {
			x.ranked.Restate(v.Memory, v.OccurredAt, v.Project)
		} else {
			x.ranked.Remove(v.Memory)
		}
	}
	for _, m := range u.Memories {
		x.ranked.Add(indexed(m), splitter)
	}
	x.reached = u.reached
	x.measure()
}

// A splitter grows to about 10 MiB in a long load, so however many agents load at once, they share a few.
var (
	turns     = make(chan struct{}, 2)
	splitters = sync.Pool{New: func() any { return new(words.Splitter) }}
)

func (x *index) applyInTurn(u update, grown func()) {
	turns <- struct{}{}
	defer func() { <-turns }()
	splitter := splitters.Get().(*words.Splitter)
	defer splitters.Put(splitter)
	x.apply(u, splitter)
	grown()
}

func (x *index) spill(folder string) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	defer x.measure()
	return x.ranked.Spill(folder)
}

func (x *index) measure() {
	x.size.Store(int64(x.ranked.Bytes()))
	x.spillable.Store(int64(x.ranked.SpillableBytes()))
}

func indexed(m store.Memory) rank.Memory {
	text := m.Text
	if m.About != "" {
		text = m.About + "\n" + text
	}
	return rank.Memory{Number: m.Number, Task: m.Task, Kind: m.Kind, Text: text, At: m.OccurredAt, Project: m.Project, SendBack: m.Reviewer != store.Nobody}
}

// catchUp reads each page while it indexes the one before, and calls grown after each. It keeps what it has loaded
// when ctx ends.
func (x *index) catchUp(ctx context.Context, db *store.DB, grown func()) error {
	x.loading.Lock()
	defer x.loading.Unlock()
	page, err := x.readUpdate(ctx, db, x.reached, loadPage)
	for err == nil && page.Full {
		current := page
		var reading errgroup.Group
		reading.Go(func() error {
			var err error
			// A page of long texts ends early, and a server would still send all the rows that were asked for.
			page, err = x.readUpdate(ctx, db, current.reached, min(loadPage, 2*len(current.Memories)))
			return err
		})
		x.applyInTurn(current, grown)
		err = reading.Wait()
	}
	if err != nil {
		return err
	}
	x.apply(page, new(words.Splitter))
	if len(page.Memories) > 0 {
		grown()
	}
	return nil
}

func (x *index) search(q rank.Query) ([]rank.Hit, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	hits := x.ranked.Search(q)
	return hits, x.ranked.Err()
}

func (x *index) relevant(focus rank.Focus) (relevance, error) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	hits, more := x.ranked.Relevant(focus)
	return relevance{hits: hits, more: more}, x.ranked.Err()
}
