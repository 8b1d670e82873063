package hook

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"delta/agent/mcp"
	"delta/protocol"
	"delta/protocol/client"
)

const allowOption, denyOption = "Allow", "Deny"

// permit answers a permission prompt. Under the runner nobody is at the terminal, so it asks in the inbox.
func (c conversation) permit(ctx context.Context) (answer, error) {
	tool, ofDelta := strings.CutPrefix(c.event.ToolName, mcp.Name+"/")
	if ofDelta && slices.Contains(mcp.EverydayTools(), tool) {
		return answer{verdict: allow}, nil
	}
	if !c.inRun || c.Claim == nil {
		return answer{}, nil
	}
	question := fmt.Sprintf("May %s use %s?\n%s", c.harness.Title, c.event.ToolName, c.request())
	if utf8.RuneCountInString(question) > protocol.MaxQuestion {
		return answer{verdict: deny, text: "This needs a person's permission, and is too long to show to them whole. Do it in shorter steps."}, nil
	}
	decision, err := c.ask(ctx, protocol.Question{Fence: c.Claim.Fence, Question: question, Options: []string{allowOption, denyOption}})
	if err != nil {
		return answer{verdict: deny, text: "This needs a person's permission, and asking for it failed: " + protocol.Inert(err.Error())}, nil
	}
	if decision.Status != protocol.Answered {
		return answer{verdict: deny, text: "This needs a person's permission, and the question was withdrawn."}, nil
	}
	heard := []protocol.HeardWords{{Fence: c.Claim.Fence, IDs: []protocol.ID{decision.ID}}}
	if strings.EqualFold(strings.TrimSpace(string(decision.Answer)), allowOption) {
		return answer{verdict: allow, heard: heard}, nil
	}
	return answer{verdict: deny, text: "This was not allowed: " + protocol.ByPerson(string(decision.AnsweredBy), decision.Answer), heard: heard}, nil
}

// request is exactly what would be allowed: the files, the command, or else the tool's whole input.
func (c conversation) request() string {
	files := c.event.writtenFiles()
	if c.harness.writesWith(c.event.ToolName) && len(files) > 0 {
		return strings.Join(files, "\n")
	}
	command := gjson.GetBytes(c.event.ToolInput, "command").Str
	if c.event.ToolName == "Bash" && command != "" {
		return command
	}
	return string(c.event.ToolInput)
}

// ask waits for as long as the question is open, also through a restart of the daemon.
func (c conversation) ask(ctx context.Context, question protocol.Question) (protocol.Decision, error) {
	decision, err := protocol.DecisionsAsk.Call(ctx, c.daemon, question)
	if err != nil {
		return decision, err
	}
	await := protocol.AwaitDecision{ID: decision.ID, Wait: protocol.MaxWaitSeconds}
	for decision.Status == protocol.Pending {
		latest, err := protocol.DecisionsGet.Call(ctx, c.daemon, await)
		switch {
		case err == nil:
			decision = latest
		case ctx.Err() == nil && client.IsAway(err):
			pause(ctx, retryPause)
		default:
			return decision, err
		}
	}
	return decision, nil
}
