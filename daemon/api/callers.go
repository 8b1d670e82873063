package api

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"delta/protocol"
	"delta/store"
)

// Limits bound what one agent or operator can ask of one daemon.
type Limits struct {
	CallsPerSecond int // with a burst of twice that
	Connections    int // websockets
}

const seenEvery = time.Minute

type callers struct {
	limits Limits
	known  sync.Map // store.ActorNumber to *caller
	mu     sync.Mutex
}

type caller struct {
	calls       *rate.Limiter
	seenAt      atomic.Int64
	connections int // guarded by callers.mu
}

func (cs *callers) of(by *store.Actor) *caller {
	known, ok := cs.known.Load(by.Number)
	if !ok {
		limiter := rate.NewLimiter(rate.Limit(cs.limits.CallsPerSecond), 2*cs.limits.CallsPerSecond)
		known, _ = cs.known.LoadOrStore(by.Number, &caller{calls: limiter})
	}
	return known.(*caller)
}

// noteCall applies the rate limit, and keeps last_seen_at right to the minute.
func (s *Server) noteCall(by *store.Actor) error {
	c := s.callers.of(by)
	if !c.calls.Allow() {
		return protocol.RateLimited.Errorf("%s is making more than %d calls a second; slow down", by.Name, s.callers.limits.CallsPerSecond)
	}
	now := s.DB.Clock.Now()
	last := c.seenAt.Load()
	if now.Sub(protocol.Time(last)).Abs() < seenEvery {
		return nil
	}
	first := c.seenAt.CompareAndSwap(last, int64(now))
	if first {
		// Presence is not worth a wait, nor an error.
		go s.DB.Write(context.Background(), func(tx *store.Tx) error { return tx.SaveLastSeen(by.Number) }) //nolint:errcheck // see above
	}
	return nil
}

func (s *Server) connect(by *store.Actor) (disconnect func(), err error) {
	c := s.callers.of(by)
	s.callers.mu.Lock()
	defer s.callers.mu.Unlock()
	switch {
	case s.stopping.Err() != nil:
		return nil, protocol.Unavailable.Errorf("the daemon is shutting down; try again in a moment")
	case c.connections >= s.callers.limits.Connections:
		return nil, protocol.RateLimited.Errorf("%s already has %d connections; close some", by.Name, c.connections)
	}
	c.connections++
	s.sockets.Add(1)
	return func() {
		s.callers.mu.Lock()
		defer s.callers.mu.Unlock()
		c.connections--
		s.sockets.Done()
	}, nil
}
