package harness

import (
	"encoding/json"
	"io"
	"testing"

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
			usage := r.usage.Plus(entry).or(tokens(0, 0)).or(Usage{CostUSD: new(0.0)})
			_, err := json.Marshal(usage)
			if err != nil || *usage.InputTokens < 0 || *usage.OutputTokens < 0 || *usage.CostUSD < 0 {
				t.Errorf("%s gives a usage that cannot be stored", p.name)
			}
		}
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
