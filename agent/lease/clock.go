package lease

import (
	"time"

	"delta/protocol"
)

// Clock times renewals. Tests pass the daemon's driven clock.
type Clock interface {
	Now() protocol.Time
	// Alarm returns a channel that is closed once the time has come, and a function that cancels it.
	Alarm(at protocol.Time) (rang <-chan struct{}, cancel func())
}

// awakeClock stands still while the machine sleeps. The daemon forgives that time, so it must not count here either.
type awakeClock struct{ start time.Time }

func (c awakeClock) Now() protocol.Time { return protocol.At(c.start).Add(time.Since(c.start)) }

func (c awakeClock) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	rang := make(chan struct{})
	timer := time.AfterFunc(at.Sub(c.Now()), func() { close(rang) })
	return rang, func() { timer.Stop() }
}
