package tui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/protocol/client"
)

// link is the state of the event stream.
type link int

const (
	unstarted link = iota // nobody has signed in yet
	connecting
	live
	away
	signedOut
)

type connection struct {
	link    link
	skew    time.Duration // how far the daemon's clock is ahead
	lostAt  time.Time
	refusal error // why the daemon ended the stream
	news    chan step
	head    int64 // the last event heard of
}

// follow starts the stream. All that is on screen is fetched again whenever it connects, so it starts from now.
func (sh *shell) follow() {
	if sh.news == nil {
		sh.news = make(chan step, 256)
		sh.awaitNews()
	}
	if sh.link == unstarted {
		sh.link = connecting
	} else {
		sh.link = away
	}
	post := func(s step) {
		select {
		case sh.news <- s:
		case <-sh.ctx.Done():
		}
	}
	follower := client.Follower{
		Events: func(events []protocol.Event) { post(func() { sh.hear(events) }) },
		// A signal makes a query stale just as an event does.
		Signal: func(s protocol.Signal) {
			post(func() { sh.notice(&protocol.Event{Type: protocol.EventType(s.Type), TaskID: s.TaskID}) })
		},
		Connected: func(s protocol.Subscribed) {
			skew := s.Now.Sub(protocol.At(time.Now()))
			post(func() { sh.connected(skew, s.Head) })
		},
		Disconnected: func(error) { post(func() { sh.lose(away) }) },
	}
	sh.commands = append(sh.commands, func() tea.Msg {
		err := sh.options.Client.Follow(sh.ctx, follower)
		post(func() { sh.ended(err) })
		return nil
	})
}

// news is what the stream has brought since the loop last looked.
type news []step

// awaitNews hands the loop all that has come as one message, and leaves it time for keys in between.
func (sh *shell) awaitNews() {
	const gap = 8 * time.Millisecond
	earliest := time.Now().Add(gap)
	sh.commands = append(sh.commands, func() tea.Msg {
		select {
		case first := <-sh.news:
			time.Sleep(time.Until(earliest))
			batch := news{first}
			for range len(sh.news) {
				batch = append(batch, <-sh.news)
			}
			return batch
		case <-sh.ctx.Done():
			return nil
		}
	})
}

func (sh *shell) hear(events []protocol.Event) {
	for i := range events {
		if sh.notice(&events[i]); events[i].Type.Subject() == "database" { // an erasure or an import can change anything
			sh.refreshAll()
		}
	}
	sh.head = events[len(events)-1].Seq
}

func (sh *shell) connected(skew time.Duration, head int64) {
	sh.link, sh.skew, sh.head = live, skew, head
	sh.refreshAll()
}

func (sh *shell) lose(to link) {
	if sh.link == live || sh.link == connecting {
		sh.lostAt = time.Now()
	}
	sh.link = to
}

func (sh *shell) ended(cause error) {
	if protocol.CodeOf(cause) == protocol.Conflict { // the history was restored or replaced
		sh.follow()
		return
	}
	sh.lose(signedOut)
	sh.refusal = cause
}

func (sh *shell) readClock() {
	switch {
	case sh.link != live:
	case sh.options.Now != nil:
		sh.now = sh.options.Now()
	default:
		sh.now = protocol.At(time.Now()).Add(sh.skew)
	}
}
