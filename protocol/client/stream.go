package client

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// Follower receives the event stream. Its functions are called one at a time, and any may be nil. A slow one holds
// back only its own stream.
type Follower struct {
	After *int64 // where to start; nil is from now on

	Events       func([]protocol.Event)    // in order, without gaps or repeats
	Signal       func(protocol.Signal)     // coordinators and above
	Connected    func(protocol.Subscribed) // each time the stream starts or resumes
	Disconnected func(error)               // each time it breaks or cannot start
}

// Follow streams events until ctx ends or the daemon refuses the caller. When the connection breaks it reconnects,
// for as long as it takes, and resumes after the last event that it delivered.
func (c *Client) Follow(ctx context.Context, f Follower) error {
	pauses := newPauses()
	for {
		err := c.followOnce(ctx, &f, pauses.Reset)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !IsAway(err) {
			return err
		}
		if f.Disconnected != nil {
			f.Disconnected(err)
		}
		pause(ctx, pauses)
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

func (c *Client) followOnce(ctx context.Context, f *Follower, onConnect func()) error {
	started := make(chan struct{})
	s, err := c.dial(ctx, func(method string, params *jsontext.Decoder) error {
		<-started
		return f.receive(method, params)
	})
	if err != nil {
		return err
	}
	defer func() {
		s.close()
		<-s.ended
	}()

	var subscribed protocol.Subscribed
	err = s.call(ctx, protocol.MethodSubscribe, "", protocol.Subscription{After: f.After, Batch: true, Signals: f.Signal != nil}, &subscribed)
	if err != nil {
		close(started)
		return err
	}
	f.After = &subscribed.After
	onConnect()
	if f.Connected != nil {
		f.Connected(subscribed)
	}
	close(started)
	select {
	case <-s.ended:
		return unreachable(ctx, s.cause)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Follower) receive(method string, params *jsontext.Decoder) error {
	switch method {
	case protocol.NotifyEvents:
		var batch protocol.EventBatch
		if err := json.UnmarshalDecode(params, &batch); err != nil {
			return err
		}
		if len(batch.Events) == 0 {
			return nil
		}
		f.After = new(batch.Events[len(batch.Events)-1].Seq)
		if f.Events != nil {
			f.Events(batch.Events)
		}
	case protocol.NotifySignal:
		var signal protocol.Signal
		if err := json.UnmarshalDecode(params, &signal); err != nil {
			return err
		}
		f.Signal(signal)
	}
	return nil
}
