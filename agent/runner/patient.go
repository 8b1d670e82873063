package runner

import (
	"context"
	"log/slog"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"delta/protocol"
	"delta/protocol/client"
)

// patient repeats a call for as long as the daemon is away and the context lasts. A daemon that comes back gives
// every lease a fresh period, so work that is done is worth the wait.
type patient struct {
	daemon protocol.Invoker
	log    *slog.Logger
}

// Invoke implements [protocol.Invoker].
func (p patient) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if op.Writes() {
		ctx = client.WithIdempotencyKey(ctx, uuid.Must(uuid.NewV7()).String())
	}
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause / 10, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: 2 * firstPause}
	warned := false
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := p.daemon.Invoke(ctx, op, in, out)
		if err != nil && !client.MayPass(err) {
			return struct{}{}, backoff.Permanent(err)
		}
		if err != nil && !warned {
			warned = true
			p.log.Warn("waiting for the daemon", "call", op.Name, "error", err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
