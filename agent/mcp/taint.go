package mcp

import (
	"context"
	"fmt"
	"slices"

	"delta/protocol"
)

// underlying is what a new task is made under, if anything. Which of several claims the model means is unknown, so one
// on ingress work comes first. With no claim, it is the ingress work that the conversation read last.
func (c *claims) underlying() *protocol.Fence {
	if held := c.where(claim.live); len(held) > 0 {
		return &held[max(slices.IndexFunc(held, func(c claim) bool { return c.untrusted }), 0)].fence
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.outside) == 0 {
		return nil
	}
	return &protocol.Fence{ID: c.outside[len(c.outside)-1].fence.ID}
}

// refuseLaundering carries the daemon's rule of taint past the end of a lease. The daemon marks what an agent writes
// only while it holds ingress work, but this conversation has read that text for good. So once it has let such work go,
// it may write only on that work, where the daemon still marks it, or under another claim. task may be empty.
func (s *server) refuseLaundering(ctx context.Context, task protocol.ID) error {
	s.claims.mu.Lock()
	outside := slices.Clone(s.claims.outside)
	s.claims.mu.Unlock()
	if len(outside) == 0 || slices.ContainsFunc(outside, func(c claim) bool { return c.is(task) }) {
		return nil
	}
	for _, held := range s.claims.where(func(c claim) bool { return c.live() && (c.untrusted || c.is(task)) }) {
		if _, live := s.stillHeld(ctx, held.fence.ID); live {
			return nil
		}
	}
	return fmt.Errorf("this session has read text from outside in task %d and no longer holds it, so this would pass for trusted; "+
		"nothing was changed: tell the user what you wanted to do", outside[len(outside)-1].number)
}

// writingFence is [claims.fence] for a write that stores the model's words.
func (s *server) writingFence(ctx context.Context, ref protocol.ID) (protocol.Fence, error) {
	fence, err := s.claims.fence(ref)
	if err != nil {
		return fence, err
	}
	return fence, s.refuseLaundering(ctx, fence.ID)
}

// writingTask is [server.attribution] for a write.
func (s *server) writingTask(ctx context.Context, ref protocol.ID) (protocol.ID, error) {
	task, err := s.attribution(ctx, ref)
	if err != nil {
		return "", err
	}
	return task, s.refuseLaundering(ctx, task)
}
