package clock

import (
	"sync"
	"time"

	"delta/protocol"
)

// Driven is a clock that moves only when it is told to.
type Driven struct {
	mu      sync.Mutex
	now     protocol.Time
	skipped bool
	ticking bool
	alarms  map[chan struct{}]protocol.Time
}

// NewDriven returns a clock that stands at start.
func NewDriven(start time.Time) *Driven {
	return &Driven{now: protocol.At(start), alarms: map[chan struct{}]protocol.Time{}}
}

// Advance lets time pass with the daemon awake.
func (d *Driven) Advance(by time.Duration) { d.move(by, false) }

// Tick makes each later reading a millisecond after the last, so that no two transactions have the same time.
func (d *Driven) Tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ticking = true
}

// Jump moves the clock, either way, as a laptop's sleep or a reset would.
func (d *Driven) Jump(by time.Duration) { d.move(by, true) }

func (d *Driven) move(by time.Duration, skip bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.now = d.now.Add(by)
	d.skipped = d.skipped || skip
	d.ring()
}

func (d *Driven) ring() {
	for alarm, at := range d.alarms {
		if at <= d.now {
			close(alarm)
			delete(d.alarms, alarm)
		}
	}
}

// Now implements [Clock].
func (d *Driven) Now() protocol.Time {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ticking {
		d.now = d.now.Add(time.Millisecond)
	}
	return d.now
}

// Alarm implements [Clock].
func (d *Driven) Alarm(at protocol.Time) (<-chan struct{}, func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	alarm := make(chan struct{})
	d.alarms[alarm] = at
	d.ring()
	return alarm, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.alarms, alarm)
	}
}

// Skipped implements [Clock].
func (d *Driven) Skipped(protocol.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	skipped := d.skipped
	d.skipped = false
	return skipped
}
