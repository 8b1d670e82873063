package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"delta/agent/lease"
	"delta/protocol"
)

// claim is a lease that this process took or was given.
type claim struct {
	fence     protocol.Fence
	number    int64
	untrusted bool
	kept      *lease.Lease // nil for an inherited claim
	report    string       // the last detail of its state
}

func (c claim) is(ref protocol.ID) bool {
	return ref == c.fence.ID || ref == protocol.TaskNumber(c.number)
}

func (c claim) live() bool { return c.kept == nil || c.kept.Err() == nil }

// claims are this process's own, never ones that were read from the daemon: those may be another process's, made with
// the same key. A claim that was lost stays, so that the daemon refuses what is still written under it.
type claims struct {
	mu   sync.Mutex
	list []claim
	// lingering is a task that the conversation stays under after its claim: the one that it was started for, or one
	// whose outside text the model has read.
	lingering protocol.ID
	outside   []claim // every claim that this process has had on ingress work
}

func (c *claims) inherit(fence protocol.Fence, task protocol.Task) {
	fence.ID = cmp.Or(task.ID, fence.ID)
	c.add(claim{fence: fence, number: task.Number, untrusted: task.Untrusted()})
}

func (c *claims) add(added claim) {
	c.drop(added.fence.ID)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = append(c.list, added)
	if added.untrusted || added.kept == nil {
		c.lingering = added.fence.ID
	}
	if added.untrusted {
		c.outside = append(c.outside, added)
	}
}

// drop forgets a claim that this process has ended.
func (c *claims) drop(task protocol.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = slices.DeleteFunc(c.list, func(held claim) bool {
		if held.is(task) && held.kept != nil {
			held.kept.Stop()
		}
		return held.is(task)
	})
}

func (c *claims) noteReport(task protocol.ID, detail string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.list {
		if c.list[i].is(task) {
			c.list[i].report = detail
		}
	}
}

func (c *claims) where(wanted func(claim) bool) []claim {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.list), func(held claim) bool { return !wanted(held) })
}

func (c *claims) on(ref protocol.ID) []claim {
	return c.where(func(held claim) bool { return held.is(ref) })
}

var errNoTask = errors.New("you hold no task; name one with task, or take one with claim_task")

// fence names the task that a write is for, which by default is the one that is held, with this process's claim on it.
func (c *claims) fence(ref protocol.ID) (protocol.Fence, error) {
	candidates := c.on(ref)
	if ref == "" {
		candidates = c.where(claim.live)
		if len(candidates) == 0 {
			all := c.where(func(claim) bool { return true })
			candidates = all[max(len(all)-1, 0):]
		}
	}
	switch {
	case len(candidates) == 1:
		return candidates[0].fence, nil
	case len(candidates) > 1:
		var numbers []string
		for _, held := range candidates {
			numbers = append(numbers, fmt.Sprint(held.number))
		}
		return protocol.Fence{}, fmt.Errorf("you hold tasks %s; name one with task", strings.Join(numbers, " and "))
	case ref == "":
		return protocol.Fence{}, errNoTask
	}
	return protocol.Fence{ID: ref, Generation: new(protocol.NoClaim)}, nil
}

// attribution returns the task that a read or write of memory is traced to. There always is one.
func (s *server) attribution(ctx context.Context, ref protocol.ID) (protocol.ID, error) {
	if ref != "" || len(s.claims.where(claim.live)) > 0 {
		fence, err := s.claims.fence(ref)
		return fence.ID, err
	}
	s.claims.mu.Lock()
	lingering := s.claims.lingering
	s.claims.mu.Unlock()
	if lingering != "" {
		return lingering, nil
	}
	return s.conversation(ctx)
}

func (s *server) conversation(ctx context.Context) (protocol.ID, error) {
	task, err := protocol.ConversationsOpen.Call(ctx, s.Daemon, protocol.NewConversation{Key: s.conversationKey, Title: s.Title})
	return task.ID, err
}

func (s *server) releaseAll() (err error) {
	for _, held := range s.claims.where(func(held claim) bool { return held.kept != nil }) {
		held.kept.Stop()
		note := "The agent's session ended before the task was done."
		if held.report != "" {
			note = protocol.Shorten(note+" Its last report: "+held.report, protocol.MaxNote)
		}
		_, failure := lease.End(held.kept, protocol.TasksRelease, protocol.Release{Fence: held.fence, Handoff: note})
		if failure != nil && protocol.CodeOf(failure) == "" { // a refusal means that the lease had ended already
			err = errors.Join(err, fmt.Errorf("task %d was not released, and returns to the queue when its lease ends: %w", held.number, failure))
		}
	}
	return err
}
