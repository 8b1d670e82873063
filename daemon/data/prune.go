package data

import (
	"context"
	"log/slog"
	"time"

	"delta/protocol"
	"delta/store"
)

const (
	// KeepReplies is how long a write may be repeated under its idempotency key.
	KeepReplies = 24 * time.Hour

	// Rows go in bulk, at most this often.
	pruneEvery = 6 * time.Hour
	retryAfter = time.Minute
)

// Retention prunes one log.
type Retention struct {
	Log  store.Log
	Keep time.Duration
}

// Run returns when ctx ends. It sleeps until a row is due, and while the log is empty, until something happens.
func (r Retention) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	for ctx.Err() == nil {
		now := db.Clock.Now()
		head := db.Head()
		oldest, err := db.Prune(ctx, r.Log, now.Add(-r.Keep))
		next := max(oldest.Add(r.Keep+time.Millisecond), now.Add(pruneEvery))
		switch {
		case err != nil && ctx.Err() == nil:
			log.Error("pruning failed, and will be tried again", "error", err)
			next = now.Add(retryAfter)
		case oldest == 0:
			// Rows come with events, or soon after. The others wait for the next event.
			if events, err := db.NextEvents(ctx, head); err == nil {
				next = events[0].At.Add(r.Keep + time.Millisecond)
			}
		}
		sleepUntil(ctx, db, next)
	}
}

func sleepUntil(ctx context.Context, db *store.DB, at protocol.Time) {
	rang, cancel := db.Clock.Alarm(at)
	defer cancel()
	select {
	case <-rang:
	case <-ctx.Done():
	}
}
