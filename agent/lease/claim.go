package lease

import (
	"context"

	"delta/protocol"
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

// End makes the call that ends a lease. Under the lease's own context, that call could cancel itself before its reply.
func End[In, Out any](l *Lease, op protocol.Op[In, Out], in In) (Out, error) {
	ctx, cancel := l.Outlasting()
	defer cancel()
	return op.Call(ctx, l.daemon, in)
}

// CompleteAndClaim completes a lease's task and claims another in the same write. It returns nil if none is ready.
func CompleteAndClaim(l *Lease, completion protocol.Completion, next protocol.ClaimNext) (*protocol.Task, error) {
	claim, err := End(l, protocol.TasksCompleteAndClaim, protocol.CompleteAndClaim{Completion: completion, Next: next})
	if protocol.CodeOf(err) == "" {
		return claim.Task, err
	}
	// The refusal may be the claim's, which must not cost work that is done.
	_, err = End(l, protocol.TasksComplete, completion)
	return nil, err
}
