package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

// acpClient hears what an ACP agent reports, and answers its requests.
type acpClient struct {
	unsupported
	setup *setup

	mu     sync.Mutex
	report report
	turn   context.Context // nil but while the prompt is out: a session that is loaded first tells its past again
	calls  map[acp.ToolCallId]*toolCall
	cost   *float64 // of the whole session
}

// toolCall is what is known of a call. An agent tells it in several updates.
type toolCall struct {
	title   string
	input   gjson.Result
	paths   []string
	content []acp.ToolCallContent
	shown   bool
}

func newACPClient(s *setup) *acpClient {
	return &acpClient{setup: s, report: report{steps: steps{s.stdout}}, calls: map[acp.ToolCallId]*toolCall{}}
}

func (c *acpClient) begin(turn context.Context, session acp.SessionId) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turn, c.report.session = turn, string(session)
}

func (c *acpClient) noteTokens(usage *acp.Usage) {
	if usage == nil || c.setup.program != nil && c.setup.program.miscounts {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Agents differ on whether the input includes what was cached, but the total does.
	output := believable(*plus(&usage.OutputTokens, usage.ThoughtTokens))
	input := max(believable(usage.InputTokens), believable(usage.TotalTokens)-output)
	c.report.usage = tokens(input, output)
}

// finish ends the turn, which failed if there is an error.
func (c *acpClient) finish(failure error, complaints string) Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := &c.report
	c.turn = nil
	r.endWords()
	result := Result{Session: cmp.Or(r.session, c.setup.Session), Usage: r.usage}
	result.Usage.CostUSD = c.turnCost()
	if c.cost != nil {
		c.setup.saveSessionCost(result.Session, *c.cost)
	}
	if failure == nil {
		result.Summary = r.lastWords
		return result
	}
	refusal, ok := errors.AsType[*acp.RequestError](failure)
	if ok {
		r.failed(acpFailure(refusal))
		r.isOutage = refusal.Code == acp.NewAuthRequired(nil).Code || reportedOutage(strconv.Itoa(refusal.Code)) != ""
	}
	result.Outage = cmp.Or(r.outage(), printedOutage(complaints))
	result.Summary = strings.TrimSpace(cmp.Or(r.failure, r.lastWords) + "\n" + complaints)
	return result
}

func (c *acpClient) turnCost() *float64 { return minus(c.cost, c.setup.sessionCost()) }

// SessionUpdate implements [acp.Client].
func (c *acpClient) SessionUpdate(_ context.Context, notification acp.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.turn == nil {
		return nil
	}
	r, update := &c.report, notification.Update
	switch {
	case update.AgentMessageChunk != nil && update.AgentMessageChunk.Content.Text != nil:
		r.pending.WriteString(update.AgentMessageChunk.Content.Text.Text)
	case update.UserMessageChunk != nil:
		r.pending.Reset() // what came before it was the past, told late
	case update.ToolCall != nil:
		call := update.ToolCall
		c.noteCall(acp.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Title: acp.PatchSet(call.Title), Status: acp.PatchSet(call.Status),
			RawInput: acp.PatchSet(call.RawInput), Locations: acp.PatchSet(call.Locations), Content: acp.PatchSet(call.Content),
		})
	case update.ToolCallUpdate != nil:
		call := update.ToolCallUpdate
		c.noteCall(acp.ToolCallUpdate{
			ToolCallId: call.ToolCallId, Title: call.Title, Status: call.Status,
			RawInput: call.RawInput, Locations: call.Locations, Content: call.Content,
		})
	case update.Plan != nil:
		r.endWords()
		r.did("Plan", "")
		for _, entry := range update.Plan.Entries {
			r.output(fmt.Sprintf("%s (%s)", entry.Content, entry.Status))
		}
	case update.UsageUpdate != nil && update.UsageUpdate.Cost != nil && update.UsageUpdate.Cost.Currency == "USD":
		c.cost = new(believable(update.UsageUpdate.Cost.Amount))
		if c.setup.OnUsage != nil && c.setup.meter == nil {
			c.setup.OnUsage(Usage{CostUSD: c.turnCost()})
		}
	}
	return nil
}

// noteCall shows a call once it runs, and its output once it has ended.
func (c *acpClient) noteCall(update acp.ToolCallUpdate) *toolCall {
	r := &c.report
	r.endWords()
	call := c.calls[update.ToolCallId]
	if call == nil {
		call = &toolCall{}
		c.calls[update.ToolCallId] = call
	}
	call.update(update)

	status, _ := update.Status.Value()
	ended := status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed
	if !call.shown && (ended || status == acp.ToolCallStatusInProgress) {
		call.shown = true
		r.say(call.String())
	}
	if !ended {
		return call
	}
	for _, content := range call.content {
		switch {
		case content.Diff != nil:
			before := cmp.Or(content.Diff.OldText, new(""))
			r.changed(withoutCommonLines(*before, content.Diff.NewText))
		case content.Content != nil && content.Content.Content.Text != nil:
			r.output(content.Content.Content.Text.Text)
		}
	}
	if status == acp.ToolCallStatusFailed {
		r.output("Failed.")
	}
	delete(c.calls, update.ToolCallId)
	return call
}

func (t *toolCall) update(update acp.ToolCallUpdate) {
	title, _ := update.Title.Value()
	t.title = cmp.Or(title, t.title)
	input, _ := update.RawInput.Value()
	if len(input) > len("{}") {
		t.input = gjson.ParseBytes(input)
	}
	locations, _ := update.Locations.Value()
	for _, location := range locations {
		if !slices.Contains(t.paths, location.Path) {
			t.paths = append(t.paths, location.Path)
		}
	}
	content, ok := update.Content.Value()
	if ok {
		t.content = content
	}
}

// String gives the exact command or paths, where the agent has told them.
func (t *toolCall) String() string {
	command := t.input.Get("command")
	switch {
	case command.Exists():
		return "$ " + command.String()
	case len(t.paths) > 0:
		return "> " + t.title + " (" + strings.Join(t.paths, ", ") + ")"
	}
	return strings.TrimSpace("> " + t.title + " " + t.input.Raw)
}

// withoutCommonLines trims two states of a file to the part in which they differ.
func withoutCommonLines(before, after string) (string, string) {
	old, fresh := strings.Split(before, "\n"), strings.Split(after, "\n")
	for len(old) > 0 && len(fresh) > 0 && old[0] == fresh[0] {
		old, fresh = old[1:], fresh[1:]
	}
	for len(old) > 0 && len(fresh) > 0 && old[len(old)-1] == fresh[len(fresh)-1] {
		old, fresh = old[:len(old)-1], fresh[:len(fresh)-1]
	}
	return strings.Join(old, "\n"), strings.Join(fresh, "\n")
}

// RequestPermission implements [acp.Client].
func (c *acpClient) RequestPermission(_ context.Context, request acp.RequestPermissionRequest) (acp.RequestPermissionResponse, error) {
	cancelled := acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}
	c.mu.Lock()
	turn := c.turn
	call := c.noteCall(request.ToolCall).String()
	c.mu.Unlock()
	if turn == nil {
		return cancelled, nil
	}

	// A person's yes is for this call alone, so "always" will do only inside the sandbox.
	kinds := []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce, acp.PermissionOptionKindAllowAlways}
	if c.setup.Policy.Off {
		kinds = kinds[:1]
		if c.setup.Permit == nil || !c.setup.Permit(turn, call) {
			c.report.problem("Not permitted: " + call)
			kinds = []acp.PermissionOptionKind{acp.PermissionOptionKindRejectOnce, acp.PermissionOptionKindRejectAlways}
		}
	}
	for _, kind := range kinds {
		i := slices.IndexFunc(request.Options, func(option acp.PermissionOption) bool { return option.Kind == kind })
		if i >= 0 && turn.Err() == nil {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(request.Options[i].OptionId)}, nil
		}
	}
	return cancelled, nil
}
