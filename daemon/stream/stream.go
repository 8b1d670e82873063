// Package stream shows the event log to callers, as a list and as a subscription, each with only what it may see.
package stream

import (
	"cmp"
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
	started := protocol.Subscribed{After: *cmp.Or(sub.After, &head), Head: head, Now: l.db.Clock.Now()}
	if started.After > head {
		return started, nil, protocol.Conflict.Errorf("the history ends at %d, before %d; it was restored or replaced, so load everything again", head, started.After)
	}
	var signals <-chan protocol.Signal
	if sub.Signals {
		var stop func()
		signals, stop = l.db.Signals()
		context.AfterFunc(ctx, stop)
	}
	stream := func(notify api.Notify) error { return l.stream(ctx, call, started.After, sub.Batch, signals, notify) }
	return started, stream, protocol.CheckRange("after", started.After, 0, head)
}

func (l eventLog) stream(ctx context.Context, call *api.Call, after int64, batch bool, signals <-chan protocol.Signal, notify api.Notify) error {
	more := make(chan struct{})
	close(more)
	for {
		events, grown, err := l.db.EventsAfter(ctx, after)
		if err == nil && len(events) > 0 {
			after, grown = events[len(events)-1].Seq, more
			err = l.send(ctx, call, events, batch, notify)
		}
		if err != nil {
			return err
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
	if err == nil {
		events, err = l.visible(ctx, by, events)
	}
	if err != nil || len(events) == 0 {
		return err
	}
	directory := l.db.Directory()
	if batch {
		params := append(make([]byte, 0, 320*len(events)), `{"events":[`...)
		for _, e := range events {
			params = append(append(params, directory.EncodedEvent(e)...), ',')
		}
		return notify(protocol.NotifyEvents, append(params[:len(params)-1], "]}"...))
	}
	for _, e := range events {
		if err := notify(protocol.NotifyEvent, directory.EncodedEvent(e)); err != nil {
			return err
		}
	}
	return nil
}

func sendSignal(call *api.Call, signal protocol.Signal, notify api.Notify) error {
	by, err := call.Current()
	if err != nil || !by.Role.AtLeast(protocol.Coordinator) {
		return err
	}
	params, err := protocol.Marshal(signal)
	if err != nil {
		return err
	}
	return notify(protocol.NotifySignal, params)
}
