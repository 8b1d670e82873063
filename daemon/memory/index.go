package memory

import (
	"context"
	"sync"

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

	lastUse int64 // these two are guarded by indexes.mu
	size    int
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

// apply returns the index's new size.
func (x *index) apply(u update, splitter *words.Splitter) int {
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
	return x.ranked.Bytes()
}

func indexed(m store.Memory) rank.Memory {
	text := m.Text
	if m.About != "" {
		text = m.About + "\n" + text
	}
	return rank.Memory{Number: m.Number, Task: m.Task, Kind: m.Kind, Text: text, At: m.OccurredAt, Project: m.Project, SendBack: m.Reviewer != store.Nobody}
}

// catchUp reads each page while it indexes the one before, and reports its size after each. It keeps what it has
// loaded when ctx ends.
func (x *index) catchUp(ctx context.Context, db *store.DB, resized func(bytes int)) error {
	x.loading.Lock()
	defer x.loading.Unlock()
	var splitter words.Splitter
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
		resized(x.apply(current, &splitter))
		err = reading.Wait()
	}
	if err != nil {
		return err
	}
	resized(x.apply(page, &splitter))
	return nil
}

func (x *index) search(q rank.Query) []rank.Hit {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.ranked.Search(q)
}

func (x *index) relevant(focus rank.Focus) ([]rank.Hit, int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.ranked.Relevant(focus)
}
