package data

import (
	"context"
	"sync"

	"delta/protocol"
	"delta/tui/loop"
)

// Pages fetches a list page by page, until it has as many items as are wanted, or ends.
func Pages[T any](wanted int, readPage func(context.Context, protocol.Invoker, protocol.Paging) ([]T, error)) Fetch[[]T] {
	return func(ctx context.Context, daemon protocol.Invoker) ([]T, error) {
		var items []T
		for len(items) < wanted {
			paging := protocol.Paging{Offset: len(items), Limit: min(wanted-len(items), protocol.MaxPage)}
			page, err := readPage(ctx, daemon, paging)
			if err != nil {
				return nil, err
			}
			items = append(items, page...)
			if len(page) < paging.Limit {
				break
			}
		}
		return items, nil
	}
}

// Group runs reads side by side, so that a preview costs one round trip.
type Group struct {
	ctx    context.Context
	daemon protocol.Invoker
	reads  sync.WaitGroup
	failed sync.Once
	err    error
}

// NewGroup returns an empty group.
func NewGroup(ctx context.Context, daemon protocol.Invoker) *Group {
	return &Group{ctx: ctx, daemon: daemon}
}

// ReadInto starts a read. Its reply is there once [Group.Wait] has returned.
func ReadInto[In, Out any](g *Group, into *Out, op protocol.Op[In, Out], in In) {
	g.reads.Go(func() {
		out, err := op.Call(g.ctx, g.daemon, in)
		if err != nil {
			g.failed.Do(func() { g.err = err })
			return
		}
		*into = out
	})
}

// Wait waits for every read, and returns the first failure.
func (g *Group) Wait() error {
	g.reads.Wait()
	return g.err
}

// Once reads a value that is too large or too steady for a [Query], and calls done on the loop.
func Once[T any](s *Session, fetch Fetch[T], done func(T, error)) {
	s.loop.Go(func(ctx context.Context) loop.Callback {
		value, err := fetch(ctx, s)
		return func() { done(value, err) }
	})
}
