// Package data is the console's side of the daemon. It draws nothing.
//
// A [Query] reads, and reads again when an event concerns it. A [Job] writes. Both run off the loop. The [Session]
// follows the event stream, and holds the few values that every screen shows.
package data

import (
	"context"
	"time"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/loop"
)

// Config says what a session connects to.
type Config struct {
	Client   *client.Client
	Home     client.Home
	ReadOnly bool
	Now      func() protocol.Time // replaces the daemon's clock, if set
}

// Session is one console's connection to the daemon. Apart from Invoke, use it only on the loop.
type Session struct {
	Directory Directory
	Stats     Stats
	Task      TaskCache
	// AwaySince is when the person's last long absence began, if this console saw them come back.
	AwaySince protocol.Time

	config Config
	loop   *loop.Loop
	stream stream
	now    protocol.Time

	reviews map[protocol.ID]*Review

	pass     int           // counts the calls of BeginPass
	watching []*watchState // the queries that were watched in this pass
	running  int           // jobs under way
}

// NewSession returns a session that reads nothing until [Session.Connect].
func NewSession(loop *loop.Loop, config Config) *Session {
	s := &Session{config: config, loop: loop, reviews: map[protocol.ID]*Review{}}
	s.Stats.session = s
	s.Task.session = s
	return s
}

// Now is the daemon's time. It stands still while the daemon is away.
func (s *Session) Now() protocol.Time { return s.now }

// Home is the folder where keys and secrets are saved.
func (s *Session) Home() client.Home { return s.config.Home }

// ReadOnly reports whether the session refuses to write.
func (s *Session) ReadOnly() bool { return s.config.ReadOnly }

// Invoke implements [protocol.Invoker]. A read-only console offers no action that writes; this is the second lock.
func (s *Session) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if s.config.ReadOnly && changesData(op) {
		return protocol.Forbidden.Errorf("this console is read-only")
	}
	return s.config.Client.Invoke(ctx, op, in, out)
}

func changesData(op *protocol.Spec) bool {
	if op == protocol.MemoriesRecall.Spec || op == protocol.TasksBriefing.Spec {
		return false // they record an agent's reads, but not a person's
	}
	return op.Writes() && op.Role != protocol.Anyone
}

// BeginPass starts the pass that follows each message, in which all that is on screen watches its queries.
// Only those queries hear of events; any other is stale when it is next watched.
func (s *Session) BeginPass() {
	s.pass++
	s.watching = s.watching[:0]
	s.readClock()
}

// RefreshAll makes every query fetch again, and drop any reply that is on its way.
func (s *Session) RefreshAll() {
	s.pass++ // so each has missed a pass
}

func (s *Session) readClock() {
	if s.State() != Live {
		return
	}
	if s.config.Now != nil {
		s.now = s.config.Now()
		return
	}
	s.now = protocol.At(time.Now()).Add(s.stream.skew)
}
