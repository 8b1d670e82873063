package data

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/loop"
)

// State is the state of the event stream.
type State int

// The states.
const (
	NotStarted State = iota // nobody has signed in yet
	Connecting
	Live
	Away
	SignedOut
)

type stream struct {
	state   State
	skew    time.Duration // how far the daemon's clock is ahead
	lostAt  time.Time
	err     error
	head    int64
	updates chan loop.Callback
}

// State says whether the daemon is being followed.
func (s *Session) State() State { return s.stream.state }

// LostAt is when the stream last stopped.
func (s *Session) LostAt() time.Time { return s.stream.lostAt }

// StreamErr is why the daemon ended the stream, in the state [SignedOut].
func (s *Session) StreamErr() error { return s.stream.err }

// Head is the number of the last event heard of.
func (s *Session) Head() int64 { return s.stream.head }

// SignIn is the job that signs an operator in and starts the stream.
func (s *Session) SignIn(in protocol.SignIn) Job {
	return WriteThen(protocol.Login, in, "", func(session protocol.Session) {
		s.config.Client.SetKey(session.Token)
		s.Connect()
		s.config.Home.RememberOperator(session.Name)
	})
}

// Connect starts the stream. All that is on screen is fetched again whenever it connects, so it starts from now.
func (s *Session) Connect() {
	if s.stream.state == NotStarted {
		s.stream.state = Connecting
		s.stream.updates = make(chan loop.Callback, 256)
		s.awaitUpdates()
	} else {
		s.stream.state = Away
	}
	follower := client.Follower{
		Events: func(events []protocol.Event) {
			s.post(func() { s.handleEvents(events) })
		},
		Signal: func(signal protocol.Signal) {
			// A signal makes a query stale just as an event does.
			event := &protocol.Event{Type: protocol.EventType(signal.Type), TaskID: signal.TaskID}
			s.post(func() { s.markStale(event) })
		},
		Connected: func(subscribed protocol.Subscribed) {
			skew := subscribed.Now.Sub(protocol.At(time.Now()))
			s.post(func() { s.connected(skew, subscribed.Head) })
		},
		Disconnected: func(error) {
			s.post(func() { s.disconnected(Away) })
		},
	}
	s.loop.Queue(func() tea.Msg {
		err := s.config.Client.Follow(s.loop.Context(), follower)
		s.post(func() { s.streamEnded(err) })
		return nil
	})
}

// post passes an update from the stream's goroutine to the loop.
func (s *Session) post(update loop.Callback) {
	select {
	case s.stream.updates <- update:
	case <-s.loop.Context().Done():
	}
}

// StreamMsg is what the stream has brought since the loop last looked. Pass it to [Session.Apply].
type StreamMsg []loop.Callback

// Apply takes in the stream's updates, and waits for more.
func (s *Session) Apply(message StreamMsg) {
	for _, update := range message {
		update()
	}
	s.awaitUpdates()
}

// awaitUpdates hands the loop all that has come as one message, and leaves it time for keys in between.
func (s *Session) awaitUpdates() {
	const gap = 8 * time.Millisecond
	earliest := time.Now().Add(gap)
	updates := s.stream.updates
	s.loop.Queue(func() tea.Msg {
		select {
		case first := <-updates:
			time.Sleep(time.Until(earliest))
			batch := StreamMsg{first}
			for range len(updates) {
				batch = append(batch, <-updates)
			}
			return batch
		case <-s.loop.Context().Done():
			return nil
		}
	})
}

func (s *Session) handleEvents(events []protocol.Event) {
	for i := range events {
		event := &events[i]
		s.markStale(event)
		if DatabaseEvents.Has(event) { // an erasure or an import can change anything
			s.RefreshAll()
		}
		s.stream.head = event.Seq
	}
}

func (s *Session) markStale(event *protocol.Event) {
	for _, query := range s.watching {
		if query.urgency < High {
			query.urgency = max(query.urgency, query.trigger(event))
		}
	}
}

func (s *Session) connected(skew time.Duration, head int64) {
	s.stream.state = Live
	s.stream.skew = skew
	s.stream.head = head
	s.RefreshAll()
}

func (s *Session) disconnected(state State) {
	if s.stream.state == Live || s.stream.state == Connecting {
		s.stream.lostAt = time.Now()
	}
	s.stream.state = state
}

func (s *Session) streamEnded(err error) {
	if protocol.CodeOf(err) == protocol.Conflict { // the history was restored or replaced
		s.Connect()
		return
	}
	s.disconnected(SignedOut)
	s.stream.err = err
}
