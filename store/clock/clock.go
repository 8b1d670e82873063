// Package clock is the daemon's one source of time.
package clock

import (
	"sync"
	"time"

	"delta/protocol"
)

// Clock tells the time and wakes sleepers. Tests use a [Driven] one.
type Clock interface {
	Now() protocol.Time
	// Alarm returns a channel that is closed once the time has come, and a function that cancels it.
	Alarm(at protocol.Time) (rang <-chan struct{}, cancel func())
	// Skipped reports whether time has jumped since the last call: the machine slept, the clock was set, or the
	// process was frozen past dueBy, a time by which it meant to ask again (zero for none).
	Skipped(dueBy protocol.Time) bool
}

// tolerance is more than scheduling or clock discipline explains.
const tolerance = 5 * time.Second

// System is the machine's clock.
type System struct {
	mu   sync.Mutex
	last time.Time
}

// Now implements [Clock].
func (*System) Now() protocol.Time { return protocol.At(time.Now()) }

// Alarm implements [Clock].
func (s *System) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	rang := make(chan struct{})
	timer := time.AfterFunc(at.Sub(s.Now()), func() { close(rang) })
	return rang, func() { timer.Stop() }
}

// Skipped implements [Clock]. The monotonic clock stands still while a machine sleeps, and the wall clock does not.
func (s *System) Skipped(dueBy protocol.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	last := s.last
	s.last = now
	drift := now.Round(0).Sub(last.Round(0)) - now.Sub(last)
	return drift.Abs() > tolerance || dueBy != 0 && protocol.At(now).Sub(dueBy) > tolerance
}
