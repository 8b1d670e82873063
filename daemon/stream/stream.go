// Package stream shows the event log to callers, as a list and as a subscription, each with only what it may see.
package stream

import (
	"context"
	"slices"

	"delta/daemon/api"
	"delta/daemon/work"
	"delta/protocol"
	"delta/store"
)

// Bind serves the log.
func Bind(s *api.Server) {
	log := eventLog{s.DB}
	s.Streamer = log.subscribe
	api.Handle(s, protocol.EventsList, log.list)
}

type eventLog struct{ db *store.DB }

// A worker that sees much of the log fills its list from this many pages of it. For any other, the store looks it up.
const plainPages = 3

func (l eventLog) list(ctx context.Context, call *api.Call, in protocol.EventFilter) ([]protocol.Event, error) {
	limit := protocol.Paging{Limit: in.Limit}.Size()
	query := store.EventQuery{After: in.After, Before: in.Before, Latest: in.Latest, Limit: limit}
	var shown []protocol.Event
	for pages := 0; len(shown) < limit; pages++ {
		page, err := store.Reading(ctx, l.db, func(r *store.Reader) ([]*store.Event, error) {
			return readPage(r, call.By, in.TaskID, query, pages)
		})
		if err != nil {
			return nil, err
		}
		if in.Latest {
			slices.Reverse(page)
		}
		visible, err := l.visible(ctx, call.By, page)
		if err != nil {
			return nil, err
		}
		if in.NoSignIns {
			visible = slices.DeleteFunc(slices.Clone(visible), func(e *store.Event) bool { return e.Type.IsSignIn() })
		}
		for _, e := range visible[:min(len(visible), limit-len(shown))] {
			shown = append(shown, l.db.Directory().Event(e))
		}
		if len(page) < query.Limit {
			break
		}
		query.Limit = min(2*query.Limit, protocol.MaxPage)
		if in.Latest {
			query.Before = page[len(page)-1].Seq
		} else {
			query.After = page[len(page)-1].Seq
		}
	}
	if in.Latest {
		slices.Reverse(shown)
	}
	return shown, nil
}

// readPage reads on, after that many pages that did not fill the list.
func readPage(r *store.Reader, by *store.Actor, task protocol.ID, query store.EventQuery, pages int) ([]*store.Event, error) {
	if task != "" {
		number, err := work.FindInHistory(r, by, task)
		if err != nil {
			return nil, err
		}
		query.Task = number
		return r.Events(query)
	}
	if pages >= plainPages && !by.Role.AtLeast(protocol.Coordinator) {
		return r.EventsConcerning(by, query)
	}
	return r.Events(query)
}

func (l eventLog) subscribe(ctx context.Context, call *api.Call, sub protocol.Subscription) (protocol.Subscribed, func(api.Notify) error, error) {
	if err := l.db.Sync(ctx); err != nil {
		return protocol.Subscribed{}, nil, err
	}
	head := l.db.Head()
	started := protocol.Subscribed{After: head, Head: head, Now: l.db.Clock.Now()}
	if sub.After != nil {
		started.After = *sub.After
	}
	if started.After > head {
		return started, nil, protocol.Conflict.Errorf("the history ends at %d, before %d; it was restored or replaced, so load everything again", head, started.After)
	}
	if err := protocol.CheckRange("after", started.After, 0, head); err != nil {
		return started, nil, err
	}
	var signals <-chan protocol.Signal
	if sub.Signals {
		var stop func()
		signals, stop = l.db.Signals()
		context.AfterFunc(ctx, stop)
	}
	stream := func(notify api.Notify) error { return l.stream(ctx, call, started.After, sub.Batch, signals, notify) }
	return started, stream, nil
}

func (l eventLog) stream(ctx context.Context, call *api.Call, after int64, batch bool, signals <-chan protocol.Signal, notify api.Notify) error {
	atOnce := make(chan struct{})
	close(atOnce)
	for {
		events, grown, err := l.db.EventsAfter(ctx, after)
		if err != nil {
			return err
		}
		if len(events) > 0 {
			if err := l.send(ctx, call, events, batch, notify); err != nil {
				return err
			}
			after = events[len(events)-1].Seq
			grown = atOnce // there may be more, but a signal gets its turn too
		}
		select {
		case <-grown:
		case signal := <-signals:
			if err := sendSignal(call, signal, notify); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l eventLog) send(ctx context.Context, call *api.Call, events []*store.Event, batch bool, notify api.Notify) error {
	by, err := call.Current()
	if err != nil {
		return err
	}
	events, err = l.visible(ctx, by, events)
	if err != nil {
		return err
	}
	if len(events) == 0 {
		return nil
	}
	directory := l.db.Directory()
	if batch {
		return notify(protocol.NotifyEvents, encodeBatch(directory, events))
	}
	for _, e := range events {
		if err := notify(protocol.NotifyEvent, directory.EncodedEvent(e)); err != nil {
			return err
		}
	}
	return nil
}

// encodeBatch joins the events' own encodings, which all subscribers share.
func encodeBatch(directory *store.Directory, events []*store.Event) []byte {
	const usualEventBytes = 320
	params := make([]byte, 0, usualEventBytes*len(events))
	params = append(params, `{"events":[`...)
	for i, e := range events {
		if i > 0 {
			params = append(params, ',')
		}
		params = append(params, directory.EncodedEvent(e)...)
	}
	return append(params, "]}"...)
}

func sendSignal(call *api.Call, signal protocol.Signal, notify api.Notify) error {
	by, err := call.Current()
	if err != nil {
		return err
	}
	if !by.Role.AtLeast(protocol.Coordinator) {
		return nil
	}
	params, err := protocol.Marshal(signal)
	if err != nil {
		return err
	}
	return notify(protocol.NotifySignal, params)
}
