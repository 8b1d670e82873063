package access

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// lane lets checks through at a steady pace. Each caller has one waiting at a time, so a flood queues behind itself.
type lane struct {
	pace *rate.Limiter

	mu    sync.Mutex
	turns map[string]*turn
}

type turn struct {
	taken   chan struct{}
	waiting int
}

func newLane(every time.Duration) *lane {
	return &lane{pace: rate.NewLimiter(rate.Every(every), 1), turns: map[string]*turn{}}
}

func (l *lane) inTurn(ctx context.Context, caller string, act func() error) error {
	l.mu.Lock()
	t := l.turns[caller]
	if t == nil {
		t = &turn{taken: make(chan struct{}, 1)}
		l.turns[caller] = t
	}
	t.waiting++
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		t.waiting--
		if t.waiting == 0 {
			delete(l.turns, caller)
		}
	}()
	return holding(ctx, t.taken, act)
}
