package postgres

import (
	"sync"
	"sync/atomic"
	"time"

	"delta/protocol"
	"delta/store/clock"
)

// A server's clock that moves by more than this between two readings has been set.
const clockJump = 5 * time.Second

// serverClock tells the database's time, so that daemons whose own clocks differ agree on when a lease ends.
type serverClock struct {
	local   clock.Clock
	ahead   atomic.Int64 // of the local clock, in milliseconds
	skipped atomic.Bool

	mu    sync.Mutex
	known bool
}

// set takes a reading that the server made between two local times. It corrects no more than the reading proves, so a
// slow round trip does not disturb the clock.
func (c *serverClock) set(reading, sent, received protocol.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := protocol.Time(c.ahead.Load())
	ahead := min(max(was, reading-received), reading-sent)
	if c.known && ahead.Sub(was).Abs() > clockJump {
		c.skipped.Store(true)
	}
	c.ahead.Store(int64(ahead))
	c.known = true
}

func (c *serverClock) toLocal(at protocol.Time) protocol.Time {
	return at - protocol.Time(c.ahead.Load())
}

func (c *serverClock) Now() protocol.Time { return c.local.Now() + protocol.Time(c.ahead.Load()) }

func (c *serverClock) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	return c.local.Alarm(c.toLocal(at))
}

// Skipped also reports that the database was away, as nobody could renew a lease meanwhile.
func (c *serverClock) Skipped(dueBy protocol.Time) bool {
	if dueBy != 0 {
		dueBy = c.toLocal(dueBy)
	}
	local := c.local.Skipped(dueBy)
	return c.skipped.Swap(false) || local
}
