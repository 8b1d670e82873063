package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
)

const (
	maxToolResult      = 20000
	maxTruncatedInARow = 3
)

const standingInstructions = "You work on one task for Delta. The briefing is rebuilt before each of your turns, and the messages after it " +
	"start with their age. Act only by calling tools."

const truncatedNotice = "Your reply was cut off at the token limit, so none of its calls was run. Reply more briefly."

// stop is returned by a tool after which the model gets no more turns. err says how the work went.
type stop struct{ err error }

func (stop) Error() string { return "the conversation is over" }

func isStop(err error) bool { return errors.As(err, new(stop)) }

// unwrapStop returns how the work went, where err only says that the conversation is over.
func unwrapStop(err error) error {
	if end, ok := errors.AsType[stop](err); ok {
		return end.err
	}
	return err
}

// conversation is a model's turns with one set of tools.
type conversation struct {
	*session
	tools     []tool
	history   []Message
	times     []protocol.Time
	truncated int // replies in a row
}

func (c *conversation) add(m Message) {
	c.history = append(c.history, m)
	c.times = append(c.times, c.now())
}

// turn gets one reply and runs its calls. The model's mistakes go back to it, and are not errors.
func (c *conversation) turn() error {
	reply, err := c.nextReply()
	if err != nil {
		return err
	}
	c.add(reply)
	if reply.Truncated {
		return c.rejectTruncated(reply)
	}
	c.truncated = 0
	if len(reply.Calls) == 0 {
		c.add(Message{Role: FromEngine, Text: "Nobody reads a reply in plain text. Call one of your tools."})
	}
	for _, call := range reply.Calls {
		result, err := c.run(call)
		if isStop(err) {
			return err
		}
		if protocol.CodeOf(err) == protocol.LeaseLost && c.Check() != nil {
			return err
		}
		if c.ctx.Err() != nil {
			return c.Err()
		}
		if err != nil {
			result = "Error: " + protocol.Inert(protocol.Shorten(err.Error(), maxToolResult))
		}
		c.add(Message{Role: FromTool, CallID: call.ID, Text: result})
	}
	return nil
}

func (c *conversation) nextReply() (Message, error) {
	prompt, err := c.prompt()
	if err != nil {
		return Message{}, err
	}
	ctx, cancel := context.WithTimeout(c.ctx, c.TurnTimeout)
	defer cancel()
	reply, err := catchPanic(func() (Message, error) { return c.Model.Reply(ctx, prompt) })
	if err != nil {
		return Message{}, fmt.Errorf("the model failed: %w", err)
	}
	reply.Role = FromModel
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		if reply.Calls[i].ID == "" {
			reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", len(c.history), i)
		}
	}
	return reply, nil
}

// rejectTruncated runs no call, because one that was cut short may still parse, and do something else than was meant.
func (c *conversation) rejectTruncated(reply Message) error {
	for _, call := range reply.Calls {
		c.add(Message{Role: FromTool, CallID: call.ID, Text: "Error: " + truncatedNotice})
	}
	if len(reply.Calls) == 0 {
		c.add(Message{Role: FromEngine, Text: truncatedNotice})
	}
	c.truncated++
	if c.truncated >= maxTruncatedInARow {
		return fmt.Errorf("%d replies in a row were cut off at the model's token limit; raise its output limit or context length", c.truncated)
	}
	return nil
}

func (c *conversation) run(call Call) (string, error) {
	names := make([]string, len(c.tools))
	for i, t := range c.tools {
		names[i] = t.Name
		if t.Name == call.Name {
			return t.call(c.session, call.Arguments)
		}
	}
	return "", fmt.Errorf("there is no tool %.80q; the tools are %s", call.Name, strings.Join(names, ", "))
}

func (c *conversation) prompt() (Prompt, error) {
	request := protocol.BriefingRequest{ID: c.Task.ID, Timezone: c.Timezone, CommitLimit: c.CommitLimit}
	if len(c.history) > 0 {
		request.Query = protocol.Shorten(protocol.Storable(c.history[len(c.history)-1].Text), protocol.MaxQuery)
	}
	briefing, err := protocol.TasksBriefing.Call(c.ctx, c.daemon, request)
	if err != nil {
		return Prompt{}, err
	}
	prompt := Prompt{Instructions: strings.TrimSpace(c.Instructions + "\n\n" + standingInstructions), Briefing: briefing.Text}
	for i, m := range c.history {
		if m.Text != "" || m.Role != FromModel {
			m.Text = fmt.Sprintf("(%s) %s", protocol.Age(c.times[i], c.now()), m.Text)
		}
		prompt.History = append(prompt.History, m)
	}
	for _, t := range c.tools {
		prompt.Tools = append(prompt.Tools, t.ToolSpec)
	}
	return prompt, nil
}
