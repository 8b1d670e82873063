// Package duty holds the two shapes that the daemon's background work takes: a loop that sleeps until a deadline or
// an event, and a reader of the log that deals with each event once.
package duty

import (
	"context"
	"log/slog"
	"time"

	"delta/protocol"
	"delta/store"
)

const (
	retryAfter = time.Second
	// Timers stand still while a laptop sleeps, so a far deadline is looked at again this often.
	longestSleep = 5 * time.Minute
)

// Loop runs Step at once, and again when the time that it returned has come or when WakesOn matches an event.
type Loop struct {
	Name string
	// WakesOn runs on the writer's path for every event, so it should look at little more than the type.
	WakesOn func(*store.Event) bool
	// Step returns when it wants to run next, or zero for no deadline. After an error it is run again in a second.
	Step func(context.Context) (next protocol.Time, err error)
}

// Run returns when ctx ends.
func (l Loop) Run(ctx context.Context, db *store.DB, log *slog.Logger) {
	woken := make(chan struct{}, 1)
	defer db.Observe(func(e *store.Event) {
		if l.WakesOn != nil && len(woken) == 0 && l.WakesOn(e) {
			woken <- struct{}{}
		}
	})()
	failing := false
	for ctx.Err() == nil {
		next, err := l.Step(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			log.Error("background work failed, and is being tried again", "duty", l.Name, "error", err)
		}
		failing = err != nil
		if failing {
			select {
			case <-time.After(retryAfter):
			case <-ctx.Done():
			}
			continue
		}
		sleep(ctx, db, next, woken)
	}
}

func sleep(ctx context.Context, db *store.DB, until protocol.Time, woken <-chan struct{}) {
	var rang <-chan struct{}
	if until != 0 {
		var cancel func()
		rang, cancel = db.Clock.Alarm(min(until, db.Clock.Now().Add(longestSleep)))
		defer cancel()
	}
	select {
	case <-rang:
	case <-woken:
	case <-ctx.Done():
	}
}
