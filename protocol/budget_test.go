package protocol_test

import (
	"testing"

	"delta/protocol"
)

func TestALimitIsReadAsPeopleWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		"5": "$5", " $0.5 ": "$0.50", "2M Tokens": "2M tokens", "1.5k tokens": "1500 tokens", "5 or 300k tokens": "$5 or 300k tokens", "None": "none",
		"": "", "0": "", "-1": "", "1,5": "", "NaN": "", "1e3": "", "2M": "", "5 or 6": "", "$5 tokens": "",
	} {
		limit, err := protocol.ParseLimit(text)
		if (err != nil) != (want == "") || err == nil && limit.Words() != want {
			t.Errorf("%q gave %q and %v, want %q", text, limit.Words(), err, want)
		}
	}
}

func TestABudgetsUseInventsNoPrice(t *testing.T) {
	budget := protocol.Budget{Limit: protocol.Limit{CostUSD: new(5.0), Tokens: new(int64(2e6))}}
	budget.Spent.InputTokens = new(int64(3000))
	if got := budget.Use(); got != "an unknown part of $5, 3k of 2M tokens" {
		t.Errorf("got %q", got)
	}
}

func FuzzALimitReadsBackTheSame(f *testing.F) {
	f.Add("$12.345 or 1.25m tokens")
	f.Fuzz(func(t *testing.T, text string) {
		limit, err := protocol.ParseLimit(text)
		if err != nil {
			return
		}
		again, err := protocol.ParseLimit(limit.Words())
		if err != nil || again.Words() != limit.Words() {
			t.Errorf("%q became %q, and then %q and %v", text, limit.Words(), again.Words(), err)
		}
	})
}
