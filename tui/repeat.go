package tui

import (
	"time"

	"delta/tui/widget"
)

// repeatPause is longer than a keyboard waits before it repeats a key.
const repeatPause = time.Second

// repeatGuard keeps a key that was pressed twice, or held down, from falling on what its first press brought into sight.
type repeatGuard struct {
	armed bool // the last action was a deliberate one
	since time.Time
}

// allows is asked about every key that is bound, whether or not its action is possible.
func (g *repeatGuard) allows(action widget.Action) bool {
	repeated := g.armed && action.NoRepeat && time.Since(g.since) < repeatPause
	g.armed = action.NoRepeat && (g.armed || !action.Disabled)
	g.since = time.Now()
	return !repeated
}

// jobEnded starts the pause again, as only now does the next row come up.
func (g *repeatGuard) jobEnded() { g.since = time.Now() }
