package api

import (
	"context"

	"delta/protocol"
	"delta/store"
)

// Look reads an answer, and says whether it is the one that the caller waits for.
type Look[Out any] func(*store.Reader) (out Out, ready bool, err error)

// AwaitTask is [Await] for an answer that changes with a task's events.
func AwaitTask[Out any](ctx context.Context, call *Call, task protocol.ID, seconds float64, look Look[Out]) (Out, error) {
	changed, stop := call.DB().WatchTask(call.DB().Directory().TaskNumber(task))
	defer stop()
	return Await(ctx, call, seconds, changed, look)
}

// Await looks now, and again after each change, until the answer is ready or the seconds have passed. Then it returns
// the last answer.
func Await[Out any](ctx context.Context, call *Call, seconds float64, changed <-chan struct{}, look Look[Out]) (Out, error) {
	var out Out
	var ready bool
	read := func(r *store.Reader) (err error) {
		out, ready, err = look(r)
		return err
	}
	err := call.DB().Read(ctx, read)
	if err != nil || ready || seconds == 0 {
		return out, err
	}
	waiting, finish := call.Waiting(ctx, seconds)
	for err == nil && !ready && waiting.Err() == nil {
		select {
		case <-changed:
			err = call.DB().Read(ctx, read)
		case <-waiting.Done():
		}
	}
	if revoked := finish(); revoked != nil {
		return out, revoked
	}
	return out, err
}
