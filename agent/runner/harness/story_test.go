//go:build unix

package harness_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "delta/agent/runner/harness/harnesstest"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

const couponPlan = `# Coupons

Customers can enter a code for a discount.

## Add the table
## Apply a coupon
After: Add the table
## Show the discount
After: Apply a coupon
## Expire coupons
After: Show the discount
## Write the help page
After: Expire coupons
`

// turnTo makes a part of the plan the task that the shop's helpers are about.
func (s *shop) turnTo(number int64) { s.task = s.Operator.Get(protocol.TaskNumber(number)).Task }

func (s *shop) acceptRun(number int) {
	s.t.Helper()
	s.runEnds(number, protocol.OutcomeInReview)
	s.do("deltad", "task", "review", string(s.task.ID), "accept")
}

func (s *shop) awaitFile(name string) {
	s.t.Helper()
	s.await("the file "+name, func() bool {
		_, err := os.Stat(s.workspaceFile(name))
		return err == nil
	})
}

func TestAPlanGoesFromAFileToMain(t *testing.T) {
	s := newShop(t, "claude")
	s.do("deltad", "init", "--name", "shop", "--check", "test ! -f broken")
	plan := filepath.Join(s.Installation.Home, "coupons.md")
	Must(t, os.WriteFile(plan, []byte(couponPlan), 0o600))
	s.do("deltad", "plan", plan)
	s.do("deltad", "budget", "task", "5", "1 tokens")
	s.model.Then(Shell("touch table"), Delta("ask_human", `{"question":"Per cent or cents?","wait":0}`), Say("I need to know the unit."))
	s.startRunner("--loop -- claude")
	Equal(t, "a part before the approval", s.Operator.Get("2").Stage, protocol.StageDraft)
	s.do("deltad", "plan", "approve", "1")

	// A question.
	s.turnTo(2)
	s.runEnds(1, protocol.OutcomeWaiting)
	Contains(t, s.model.Heard(), "Customers can enter a code for a discount.")
	s.model.Then(Say("Added the table, in per cent."))
	s.answer("Per cent")
	s.runEnds(2, protocol.OutcomeInReview)

	// A standing instruction, and a check that the agent has to mend.
	s.do("deltad", "note", "add", "Never round in the customer's disfavour")
	s.model.Then(Shell("test -f table && touch apply broken"), Say("Applied."), Shell("rm broken"), Say("Applied, and mended."))
	s.acceptRun(2)
	s.turnTo(3)
	s.runEnds(1, protocol.OutcomeInReview)
	Contains(t, s.model.Heard(), "Never round in the customer's disfavour", "Added the table, in per cent.", "check failed")

	// A hold.
	s.model.Then(Shell("touch show && tail -f /dev/null"))
	s.acceptRun(1)
	s.turnTo(4)
	s.awaitFile("show")
	s.do("deltad", "task", "hold", "4", "Wait for the design")
	s.runEnds(1, protocol.OutcomeHeld)
	s.model.Then(Say("Shown, as designed."))
	s.do("deltad", "task", "unpark", "4")
	s.runEnds(2, protocol.OutcomeInReview)
	Contains(t, s.model.Heard(), "Wait for the design")

	// A budget.
	s.model.Then(Shell("tail -f /dev/null"))
	s.acceptRun(2)
	s.turnTo(5)
	s.runEnds(1, protocol.OutcomeOverBudget)
	s.model.Then(Shell("touch expire"), Say("They expire."))
	s.do("deltad", "budget", "task", "5", "none")
	s.runEnds(2, protocol.OutcomeInReview)

	s.model.Then(Shell("touch help"), Say("Wrote the page."))
	s.acceptRun(2)
	s.turnTo(6)
	s.acceptRun(1)
	s.Operator.AwaitEvent(protocol.TaskCompleted, OnTask(s.Operator.Get("1").ID))
	Equal(t, "main", strings.Fields(s.do("git", "ls-tree", "--name-only", "main")), []string{"apply", "expire", "help", "show", "table"})
	Contains(t, s.do("deltad", "report"), "Write the help page", "$")
}
