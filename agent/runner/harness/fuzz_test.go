package harness

import (
	"encoding/json"
	"io"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"
)

func FuzzEvents(f *testing.F) {
	f.Add(`{"type":"result","is_error":true,"usage":{"input_tokens":-5}}`)
	f.Add(`{"type":"assistant","message":{"id":"a","content":[{"type":"tool_use","name":"Edit","input":{"file_path":1}}]}}`)
	f.Add(`{"type":"item.completed","item":{"type":"file_change","changes":[null]}}`)
	f.Add(`{"type":"result","stats":{"input_tokens":9223372036854775807,"total_tokens":-1},"usage":{"input_tokens":9223372036854775807,"cache_read_input_tokens":9}}`)
	f.Add(`{"type":"result","total_cost_usd":1e999}`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, p := range []*program{&claude, &codex, &gemini} {
			r := &report{steps: steps{io.Discard}}
			p.headless.read(r, gjson.Parse(line))
			_, entry := p.usageEntry(gjson.Parse(line))
			requireStorable(t, p.name, r.usage.Plus(entry))
		}
	})
}

func requireStorable(t *testing.T, source string, reported Usage) {
	usage := reported.or(tokens(0, 0)).or(Usage{CostUSD: new(0.0)})
	for _, figure := range []float64{float64(*usage.InputTokens), float64(*usage.OutputTokens), *usage.CostUSD} {
		if believable := figure >= 0 && figure <= 10*beyondBelief; !believable {
			t.Errorf("%s gives a figure of %g, which cannot be stored", source, figure)
		}
	}
}

func FuzzACPUpdates(f *testing.F) {
	f.Add(`{"sessionUpdate":"tool_call","toolCallId":"1","title":"t","status":"completed","content":[{"type":"diff","path":"a","newText":"b"}]}`, `{}`)
	f.Add(`{"sessionUpdate":"plan","entries":[{"content":"a","status":"pending","priority":"low"}]}`, `{"inputTokens":-1,"outputTokens":-5,"totalTokens":0}`)
	f.Add(`{"sessionUpdate":"usage_update","size":1,"used":1,"cost":{"amount":-1e300,"currency":"USD"}}`, `{}`)
	f.Add(`{}`, `{"inputTokens":1,"outputTokens":9223372036854775807,"thoughtTokens":9,"totalTokens":1}`)
	f.Fuzz(func(t *testing.T, update, usage string) {
		c := newACPClient(&setup{Harness: &Harness{}, stdout: io.Discard})
		c.begin(t.Context(), "session")
		var notification acp.SessionNotification
		if json.Unmarshal([]byte(update), &notification.Update) == nil {
			_ = c.SessionUpdate(t.Context(), notification) // it refuses nothing
		}
		var reported acp.Usage
		if json.Unmarshal([]byte(usage), &reported) == nil {
			c.noteTokens(&reported)
		}
		requireStorable(t, "the agent", c.report.usage.or(Usage{CostUSD: c.cost}))
	})
}

func FuzzARunChangesOnlyTheTokensOfALogin(f *testing.F) {
	f.Add(`{"a.b":{"refresh_token":"new","expires":2,"url":"elsewhere"},"command":"added"}`)
	f.Add(`{"a.b":{"refresh_token":"","expires":"soon"}}`)
	f.Add(`{"a.b":{"refresh_token":{"x":1}}}`)
	f.Add(`{"a.b":`)
	f.Fuzz(func(t *testing.T, copied string) {
		var login map[string]struct {
			Token   string          `json:"refresh_token"`
			Expires json.RawMessage `json:"expires"`
			URL     string          `json:"url"`
		}
		result := withTokens([]byte(`{"a.b":{"refresh_token":"old","expires":1,"url":"here"}}`), []byte(copied))
		err := json.Unmarshal(result, &login)
		if err != nil || len(login) != 1 || login["a.b"].Token == "" || login["a.b"].URL != "here" {
			t.Errorf("the login became %s", result)
		}
	})
}
