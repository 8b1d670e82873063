package main

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestTheStoryPlaysToItsEndAndLeavesNothing(t *testing.T) {
	s, err := newStage(t.Context(), brisk)
	Must(t, err)
	defer func() {
		Must(t, s.close())
		if _, err := os.Stat(string(s.home)); !os.IsNotExist(err) {
			t.Errorf("%s is still there", s.home)
		}
	}()
	Must(t, s.playHistory(t.Context()))
	answered, err := protocol.DecisionsList.Call(t.Context(), s.operator, protocol.DecisionFilter{Status: protocol.Answered})
	Must(t, err)
	Equal(t, "there are answers enough for a chart", len(answered) >= 12, true)
	var told strings.Builder
	err = s.play(t.Context(), func(ctx context.Context) error { return s.narrate(ctx, &told) })
	Contains(t, told.String(),
		"parked", "checked the commit: confirmed", "checked the commit: contradicted", "sent it back", "disputes a fact",
		"answers: Drop it now", "signed CI failure", "routed it by a rule to "+onCall, "accepted: CI failed",
		"back from "+crasher, "answers: Approve", "completed: Release 2.14", "completed: Add guest checkout",
		"lib/coupon.sh:5: On a 9 euro order", "accepted: Take coupons", "landed it on main",
		"put it on hold", "planned: Gift cards", "accepted: Raise the price of shipping", "accepted: Explain cards", "completed: Gift cards")
	Must(t, err)
	Equal(t, "times that the release was built", strings.Count(told.String(), "finished the step build"), 1)

	landed, err := (&repository{path: s.storefrontPath("base")}).git(operatorName, time.Now(), "show", "main:lib/coupon.sh")
	Must(t, err)
	Contains(t, landed, "never more than that")

	commits, err := protocol.CommitsSearch.Call(t.Context(), s.operator, protocol.CommitFilter{Workflow: "release"})
	Must(t, err)
	Equal(t, "the release's commits", len(commits), 1)
	Equal(t, "its notes", commits[0].Notes, releaseNotes)
}
