package api

import (
	"context"
	"strconv"
	"strings"

	"delta/protocol"
	"delta/store"
)

// Confiner decides on a valid call by a run's command. It calls handle to let the call through.
type Confiner func(ctx context.Context, call *Call, handle func() (any, error)) (any, error)

// splitRunKey undoes [protocol.RunKey]. The claim is nil for an ordinary key.
func splitRunKey(secret string) (key string, claim *protocol.Fence) {
	key, limit, isRun := strings.Cut(secret, protocol.RunKeySeparator)
	if !isRun {
		return key, nil
	}
	task, number, _ := strings.Cut(limit, ":")
	generation, _ := strconv.ParseInt(number, 10, 64) // 0 is no claim's
	return key, &protocol.Fence{ID: protocol.ID(task), Generation: &generation}
}

// identify returns who is calling. A run's command is a worker, whatever its runner's key may do.
func (c *Call) identify(d *store.Directory, now protocol.Time) (*store.Actor, error) {
	by, err := identify(d, c.Credential, now)
	if err != nil || c.Run == nil {
		return by, err
	}
	if by.IsPerson() {
		return nil, protocol.Forbidden.Errorf("a run needs an agent's key, not a person's token")
	}
	worker := *by
	worker.Role = protocol.Worker
	return &worker, nil
}

// handle runs the operation's handler, for a run's command only if [Server.Confine] lets it.
func (s *Server) handle(ctx context.Context, b *binding, call *Call) (any, error) {
	if call.Run == nil {
		return b.run(ctx, call)
	}
	return s.Confine(ctx, call, func() (any, error) { return b.run(ctx, call) })
}
