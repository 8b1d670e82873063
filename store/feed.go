package store

import (
	"context"
	"slices"
	"sync"
)

const (
	tailLength = 2048
	feedPage   = 512
)

// feed hands committed events to their readers. Readers that keep up share the tail in memory; one that falls behind
// reads the table. The writer never waits for either.
type feed struct {
	// publishing is held while events and the directory that goes with them are made known.
	publishing sync.Mutex

	mu       sync.Mutex
	head     int64
	tail     []*Event // ends at head
	grown    chan struct{}
	watchers map[int64][]chan struct{}
	replaced chan struct{} // closed when the directory is

	observers []*func(*Event)
}

func (f *feed) start(head int64) {
	f.head = head
	f.watchers = map[int64][]chan struct{}{}
	f.grown = make(chan struct{})
	f.replaced = make(chan struct{})
}

// Head is the number of the last committed event.
func (db *DB) Head() int64 {
	db.feed.mu.Lock()
	defer db.feed.mu.Unlock()
	return db.feed.head
}

// EventsAfter returns the next events, without waiting. When there are none, grown is closed once there are.
func (db *DB) EventsAfter(ctx context.Context, seq int64) (events []*Event, grown <-chan struct{}, err error) {
	f := &db.feed
	f.mu.Lock()
	head := f.head
	tail := f.tail
	grown = f.grown
	f.mu.Unlock()
	switch behind := int(head - seq); {
	case behind <= 0:
		return nil, grown, nil
	case behind <= len(tail):
		return tail[len(tail)-behind:][:min(behind, feedPage)], grown, nil
	}
	events, err = Reading(ctx, db, func(r *Reader) ([]*Event, error) {
		return r.Events(EventQuery{After: seq, Before: head + 1, Limit: feedPage})
	})
	return events, grown, err
}

// NextEvents waits until there are events after seq, and returns the next of them.
func (db *DB) NextEvents(ctx context.Context, seq int64) ([]*Event, error) {
	for {
		events, grown, err := db.EventsAfter(ctx, seq)
		if err != nil || len(events) > 0 {
			return events, err
		}
		select {
		case <-grown:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// WatchTask returns a channel that holds a value whenever an event about the task has come since it was last read.
func (db *DB) WatchTask(task int64) (changed <-chan struct{}, stop func()) {
	f := &db.feed
	watcher := make(chan struct{}, 1)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watchers[task] = append(f.watchers[task], watcher)
	return watcher, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.watchers[task] = slices.DeleteFunc(f.watchers[task], func(w chan struct{}) bool { return w == watcher })
		if len(f.watchers[task]) == 0 {
			delete(f.watchers, task)
		}
	}
}

// Observe calls see with each event from now on. It runs on the writer's path, so it must be quick, and must neither
// block nor use the DB. Unlike a reader that waits for events, it costs no wake-up for those that it ignores.
func (db *DB) Observe(see func(*Event)) (stop func()) {
	f := &db.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	f.observers = append(f.observers, &see)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.observers = slices.DeleteFunc(f.observers, func(observer *func(*Event)) bool { return observer == &see })
	}
}

// DirectoryReplaced returns a channel that is closed at the next change to agents, operators, sessions or projects.
func (db *DB) DirectoryReplaced() <-chan struct{} {
	db.feed.mu.Lock()
	defer db.feed.mu.Unlock()
	return db.feed.replaced
}

// forgetTail sends readers to the table, after events there have had text erased.
func (f *feed) forgetTail() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tail = nil
}

// publish makes committed events known, and with them the directory, if it has changed.
func (db *DB) publish(events []*Event, directory *Directory) {
	db.feed.publishing.Lock()
	defer db.feed.publishing.Unlock()
	db.publishLocked(events, directory)
}

func (db *DB) publishLocked(events []*Event, directory *Directory) {
	f := &db.feed
	f.mu.Lock()
	defer f.mu.Unlock()
	// Catching up with other daemons may have read these very events from the table already.
	for len(events) > 0 && events[0].Seq <= f.head {
		events = events[1:]
	}
	if len(events) == 0 {
		return
	}
	if directory != nil {
		db.directory.Store(directory)
		close(f.replaced)
		f.replaced = make(chan struct{})
	}
	if events[0].Seq != f.head+1 {
		f.tail = nil
	}
	f.tail = append(f.tail, events...)
	if len(f.tail) > 2*tailLength {
		f.tail = slices.Clone(f.tail[len(f.tail)-tailLength:])
	}
	f.head = events[len(events)-1].Seq
	close(f.grown)
	f.grown = make(chan struct{})
	for _, e := range events {
		for _, see := range f.observers {
			(*see)(e)
		}
		for _, watcher := range f.watchers[e.Task] {
			select {
			case watcher <- struct{}{}:
			default:
			}
		}
	}
}

// Sync learns of what other daemons on the same database have committed.
func (db *DB) Sync(ctx context.Context) error {
	if db.dialect.SQLite {
		return nil
	}
	return db.Read(ctx, func(r *Reader) error {
		if head, err := r.head(); err != nil || head.seq <= db.Head() {
			return err
		}
		return db.catchUp(r)
	})
}

func (db *DB) catchUp(r *Reader) error {
	db.feed.publishing.Lock()
	defer db.feed.publishing.Unlock()
	for {
		events, err := r.Events(EventQuery{After: db.Head(), Limit: feedPage})
		if err != nil {
			return err
		}
		var directory *Directory
		if slices.ContainsFunc(events, changesDirectory) {
			directory, err = r.loadDirectory()
			if err != nil {
				return err
			}
		}
		db.publishLocked(events, directory)
		if len(events) < feedPage {
			return nil
		}
	}
}
