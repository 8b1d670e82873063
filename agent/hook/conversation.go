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

// IndexPatienceMS is the share of [Patience] that a briefing may wait for memories to be loaded.
const IndexPatienceMS = 1000

// conversation is one event in one conversation.
type conversation struct {
	daemon    protocol.Invoker
	harness   Harness
	event     event
	inherited *protocol.Fence
	inRun     bool
	*state
}

func (c conversation) answer(ctx context.Context) (answer, error) {
	if c.event.Name == "" {
		return answer{}, errors.New("the input names no event")
	}
	err := c.inherit(ctx)
	if err != nil {
		return answer{}, err
	}
	h := c.harness
	switch c.event.Name {
	case h.BeforeTool:
		return c.guardWrite(ctx)
	case h.Permission:
		return c.permit(ctx)
	case h.Start:
		return c.start(ctx)
	case h.Prompt:
		c.leaveIdle()
		if c.inRun {
			return answer{}, nil
		}
		return c.briefWithWords(ctx)
	case h.BeforeCompaction:
		// This event cannot inject, so the next one does.
		c.Seen = nil
		c.Compacted = true
		return answer{}, nil
	case h.AfterTool, h.AfterFailedTool:
		return c.afterTool(ctx)
	case h.Stop:
		return c.stop(ctx)
	}
	return answer{}, nil
}

func (c conversation) start(ctx context.Context) (answer, error) {
	if c.inRun && c.event.Source != "compact" {
		return answer{}, nil // the runner's prompt holds the briefing
	}
	if c.event.Source != "resume" {
		c.Seen = nil
	}
	c.sweep()
	return c.briefWithWords(ctx)
}

func (c conversation) afterTool(ctx context.Context) (answer, error) {
	c.leaveIdle()
	switch {
	case c.event.isDeltaTool(mcp.ClaimTool):
		c.learnClaim(ctx)
	case c.event.isDeltaTool(mcp.AskTool):
		task, found := mcp.AskedOnIn(c.event.result())
		if found {
			c.AskedOn = task
		}
	}
	// Gemini CLI announces a compaction before every request, so there only a prompt brings the briefing again.
	if c.Compacted && c.harness != Gemini {
		return c.briefWithWords(ctx)
	}
	if c.harness.unsureResults || !strings.Contains(c.event.ToolName, mcp.Name) {
		return c.words(ctx, "")
	}
	return c.words(ctx, c.event.resultText())
}

// stop keeps the model going while there is something that it has not heard.
func (c conversation) stop(ctx context.Context) (answer, error) {
	a, err := c.words(ctx, "")
	if a.text != "" {
		a.verdict = deny
	}
	return a, err
}

func (c conversation) briefWithWords(ctx context.Context) (answer, error) {
	briefing, err := c.brief(ctx)
	if err != nil {
		return answer{}, err
	}
	a, err := c.words(ctx, briefing)
	if err != nil || len(briefing)+len(a.text) > maxInjected {
		c.Told = nil
		return answer{text: briefing}, nil // the words come after the next tool call
	}
	a.text = briefing + a.text
	return a, nil
}

// maxInjected is under the 10,000 characters at which Claude Code moves a hook's text to a file.
const maxInjected = 9500

// learnClaim notes the task that the conversation has just claimed. The tool's result held the briefing, so that is
// noted as seen, and not injected.
func (c conversation) learnClaim(ctx context.Context) {
	number, fence, found := mcp.ClaimIn(c.event.result())
	if !found {
		return
	}
	if c.Claim != nil {
		c.Earlier = append(c.Earlier[max(len(c.Earlier)-maxEarlier, 0):], c.Claim.Fence)
	}
	c.Claim = &claim{Fence: fence, Number: number}
	briefing, err := protocol.TasksBriefing.Call(ctx, c.daemon, protocol.BriefingRequest{ID: fence.ID, WaitMS: IndexPatienceMS})
	if err != nil {
		return // the claim is known all the same, and the next prompt brings its briefing
	}
	if c.Seen != nil {
		memories := append(c.Seen.Memories, briefing.Seen.Memories...)
		briefing.Seen.Memories = slices.Clone(memories[max(len(memories)-protocol.MaxSeen, 0):])
	}
	c.Seen = &briefing.Seen
	c.Compacted = false
}

// brief returns the news about the conversation's claims, and then what it has not been told of its task.
func (c conversation) brief(ctx context.Context) (string, error) {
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
	c.Seen = &briefing.Seen
	c.Compacted = false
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
	request.ID = c.Task
	request.WaitMS = IndexPatienceMS
	if c.Claim != nil {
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
	if c.inherited == nil {
		return nil
	}
	// A resumed conversation may be under a later claim than the one that it took up.
	given := fmt.Sprint(c.inherited.ID, " ", *c.inherited.Generation)
	if c.TakenUp == given {
		return nil
	}
	task, err := protocol.TasksGet.Call(ctx, c.daemon, protocol.ByID{ID: c.inherited.ID})
	if err != nil {
		return fmt.Errorf("the task in the environment cannot be read: %w", err)
	}
	c.Claim = &claim{Fence: protocol.Fence{ID: task.ID, Generation: c.inherited.Generation}, Number: task.Number}
	c.TakenUp = given
	return nil
}
