package hook

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/mcp"
	"delta/protocol"
)

var errNotOurs = errors.New("the event does not concern Delta")

// conversation is one event in one conversation.
type conversation struct {
	daemon    protocol.Invoker
	harness   Harness
	event     event
	inherited *protocol.Fence
	*state
}

func (c conversation) answer(ctx context.Context) (string, error) {
	switch name := c.event.Name; {
	case name == "":
		return "", errors.New("the input names no event")
	case name == c.harness.Start:
		if c.event.Source != "resume" {
			c.Seen = nil
		}
		c.sweep()
		return c.brief(ctx)
	case name == c.harness.Prompt:
		return c.brief(ctx)
	case name == c.harness.BeforeCompaction:
		// This event cannot inject, so the next one does.
		c.Seen, c.Compacted = nil, true
		return "", nil
	case name == c.harness.AfterTool && strings.HasSuffix(c.event.ToolName, mcp.ClaimTool):
		return "", c.learnClaim(ctx)
	case name == c.harness.AfterTool && c.Compacted:
		return c.brief(ctx)
	default:
		return "", errNotOurs
	}
}

// learnClaim notes the task that the conversation has just claimed. The tool's result held the briefing, so that is
// noted as seen, and not injected.
func (c conversation) learnClaim(ctx context.Context) error {
	number, fence, found := mcp.ClaimIn(string(c.event.ToolResponse) + string(c.event.ToolOutput))
	if !found {
		return errNotOurs
	}
	c.Claim = &claim{Fence: fence, Number: number}
	briefing, err := protocol.TasksBriefing.Call(ctx, c.daemon, protocol.BriefingRequest{ID: fence.ID})
	if err != nil {
		return nil // the claim is known all the same, and the next prompt brings its briefing
	}
	if c.Seen != nil {
		memories := append(c.Seen.Memories, briefing.Seen.Memories...)
		briefing.Seen.Memories = slices.Clone(memories[max(len(memories)-protocol.MaxSeen, 0):])
	}
	c.Seen, c.Compacted = &briefing.Seen, false
	return nil
}

// brief returns the news about the conversation's claims, and then what it has not been told of its task.
func (c conversation) brief(ctx context.Context) (string, error) {
	if err := c.inherit(ctx); err != nil {
		return "", err
	}
	news, err := c.news(ctx)
	if err != nil {
		return "", err
	}
	request := protocol.BriefingRequest{Query: c.event.query(), Seen: c.Seen, MaxBytes: max(protocol.DefaultBriefingBytes-len(news), protocol.MinBriefingBytes)}
	briefing, err := c.briefing(ctx, request)
	if protocol.CodeOf(err) == protocol.NotFound { // the conversation's task was deleted
		c.Task = ""
		briefing, err = c.briefing(ctx, request)
	}
	c.Seen, c.Compacted = &briefing.Seen, false
	return news + briefing.Text, err
}

func (c conversation) briefing(ctx context.Context, request protocol.BriefingRequest) (protocol.Briefing, error) {
	if c.Claim == nil && c.Task == "" {
		task, err := protocol.ConversationsOpen.Call(ctx, c.daemon, protocol.NewConversation{
			Key:   protocol.Shorten(protocol.PrintableLine(c.harness.Name+":"+c.event.conversation()), protocol.MaxIdempotencyKey),
			Title: Title(c.harness.Title, c.event.folder()),
		})
		if err != nil {
			return protocol.Briefing{}, err
		}
		c.Task = task.ID
	}
	if request.ID = c.Task; c.Claim != nil {
		request.ID = c.Claim.ID
	}
	return protocol.TasksBriefing.Call(ctx, c.daemon, request)
}

// Title names the task of a program's conversation in a folder.
func Title(program, folder string) string {
	if folder == "" {
		return program
	}
	return protocol.Shorten(protocol.PrintableLine(program+" in "+filepath.Base(folder)), protocol.MaxName)
}

func (c conversation) inherit(ctx context.Context) error {
	if c.inherited == nil || c.Inherited {
		return nil
	}
	task, err := protocol.TasksGet.Call(ctx, c.daemon, protocol.ByID{ID: c.inherited.ID})
	if err != nil {
		return fmt.Errorf("the task in the environment cannot be read: %w", err)
	}
	c.Claim, c.Inherited = &claim{Fence: protocol.Fence{ID: task.ID, Generation: c.inherited.Generation}, Number: task.Number}, true
	return nil
}
