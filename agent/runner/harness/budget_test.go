package harness_test

import (
	"errors"
	"math"
	"testing"

	"delta/agent/runner/harness"
	. "delta/agent/runner/harness/harnesstest"
	. "delta/daemon/daemontest"
)

func TestClaudeCodeStopsWithinOneReplyOfWhatABudgetHasLeft(t *testing.T) {
	b := newBench(t, "claude")
	first := b.run(Shell("echo one"), Shell("echo two"), Shell("echo three"), Say("Begun."))
	reply := *first.Usage.CostUSD / 4

	// What the conversation has cost so far does not count again.
	b.turn.Session, b.turn.DollarsLeft = first.Session, new(2.5*reply)
	second, err := b.try(Shell("echo a"), Shell("echo b"), Shell("echo c"), Shell("echo d"), Say("Never said."))
	if !errors.Is(err, harness.ErrSpent) {
		t.Fatalf("the turn ended with %v", err)
	}
	Equal(t, "the turn's cost, in replies", math.Round(*second.Usage.CostUSD/reply), 3)
	Equal(t, "the conversation", second.Session, first.Session)
}
