package lease

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"delta/protocol"
	"delta/protocol/client"
)

// Next claims a task, and waits for one for as long as it takes.
func Next(ctx context.Context, daemon protocol.Invoker, request protocol.ClaimNext) (protocol.Task, error) {
	request.Wait = protocol.MaxWaitSeconds
	for {
		claim, err := protocol.TasksClaim.Call(ctx, daemon, request)
		if err != nil {
			return protocol.Task{}, err
		}
		if claim.Task != nil {
			return *claim.Task, nil
		}
	}
}

// Serve hands one claimed task after another to work, until ctx ends or the daemon refuses the caller. It pauses for
// longer after each failure in a row, so that a broken worker does not use up the attempts of the whole queue.
func Serve(ctx context.Context, daemon protocol.Invoker, request protocol.ClaimNext, log *slog.Logger, work func(context.Context, protocol.Task) error) error {
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: time.Minute}
	for ctx.Err() == nil {
		task, err := Next(ctx, daemon, request)
		switch {
		case err == nil:
			err = work(ctx, task)
		case ctx.Err() != nil:
			return nil
		case isTransient(err):
			log.Warn("cannot claim; trying again", "error", err)
		default:
			return err
		}
		if err == nil {
			pauses.Reset()
			continue
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
		}
	}
	return nil
}

// isTransient reports whether a claim that failed may succeed later.
func isTransient(err error) bool {
	code := protocol.CodeOf(err)
	daemonFailed := code != "" && code.Status() >= http.StatusInternalServerError
	return daemonFailed || code == protocol.RateLimited || errors.Is(err, client.ErrUnreachable)
}

// End makes the call that ends a lease. Under the lease's own context, that call could cancel itself before its reply.
func End[In any](l *Lease, op protocol.Op[In, protocol.Task], in In) (protocol.Task, error) {
	ctx, cancel := l.Outlasting()
	defer cancel()
	return op.Call(ctx, l.daemon, in)
}
