package main

import (
	"sync"
	"time"

	"delta/protocol"
	"delta/store/clock"
)

// pace sets how fast the story runs.
type pace struct {
	beat      time.Duration // one line of output, or one thought
	alertIn   time.Duration
	expiresIn time.Duration // the crashed agent's lease
}

var (
	watchable = pace{beat: 700 * time.Millisecond, alertIn: 3 * time.Second, expiresIn: 14 * time.Second}
	brisk     = pace{beat: 60 * time.Millisecond, alertIn: 500 * time.Millisecond, expiresIn: 3 * time.Second}
)

// storyClock is driven through the past hours, so that the demo opens with a history, and then keeps real time.
type storyClock struct {
	past    *clock.Driven
	present clock.System

	mu   sync.RWMutex
	live bool
}

func (c *storyClock) isLive() bool {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.live
}

// moveTo sets the time to so long before the present.
func (c *storyClock) moveTo(ago time.Duration) {
	c.past.Advance(max(c.present.Now().Add(-ago).Sub(c.past.Now()), 0))
}

func (c *storyClock) goLive() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live = true
	c.past.Advance(24 * time.Hour) // wakes every sleeper, to set its alarm again by the real clock
}

func (c *storyClock) Now() protocol.Time {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.current().Now()
}

func (c *storyClock) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.current().Alarm(at)
}

func (c *storyClock) current() clock.Clock {
	if c.live {
		return &c.present
	}
	return c.past
}

// Skipped is never true, or the leap to the present would extend the lease that is meant to run out.
func (*storyClock) Skipped(protocol.Time) bool { return false }
