package tui_test

import (
	"image/color"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/tui/virtual"
)

const pageDown = "\x1b[6~"

var priceFix = edited("price.go", 40, " func Price() int {", "-\treturn cents * 10", "+\treturn cents * 100", " }")

func TestALineCommentASecondAttemptAndALanding(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	task := s.task("Fix the price")
	s.handIn(task, attempt{diff: priceFix + edited("tax.go", 1, "+const rate = 20", "+const zone = 1", " // end"), summary: "Prices are right now."})
	p := watch(s.Daemon, 80, 24)
	p.sees("a review", "✓ check passed in 3s")
	p.types("a", "Review #1", "return cents * 100", "merges cleanly", "delta/work", "$0.42", "Agent says │ Prices are right now.", "2 of 2 viewed")
	Equal(t, "the status after opening", s.Operator.Get(task.ID).Status, protocol.InReview)

	p.types("]jc", "Comment on price.go:41")
	p.types("Name this number."+enter, "1 draft", "┃ Name this number.")
	p.types(tab+"jvjc", "Comment on tax.go:1-2")
	p.types("Read these from the settings."+enter, "2 drafts")
	p.leaves("Agent says │")
	p.types("q", "You would lose 2 draft comments")
	p.types("n"+enter, "┃ Name this number.")
	p.types("b", "Send back · #1", "tax.go:1-2")
	p.types(enter, "Sent back #1", "Nothing needs you")
	var sent []protocol.Lines
	for _, comment := range s.Operator.Get(task.ID).Comments {
		sent = append(sent, *comment.Lines)
	}
	Equal(t, "what the agent gets", sent, []protocol.Lines{
		{File: "price.go", Line: 41, Code: "\treturn cents * 100", Run: 1},
		{File: "tax.go", Line: 1, EndLine: 2, Code: "const rate = 20\nconst zone = 1", Run: 1},
	})

	second := attempt{
		diff:  edited("price.go", 40, " func Price() int {", "-\treturn cents * 10", "+\treturn cents * perEuro", " }"),
		since: edited("price.go", 40, " func Price() int {", "-\treturn cents * 100", "+\treturn cents * perEuro", " }"),
	}
	run := s.handIn(task, second)
	p.sees("a review")
	p.types(enter, "d since last review")
	p.types("d", "since run 1", "tax.go  not changed", "Read these from the settings.")
	if !regexp.MustCompile(`cents \* 100\s+◆ boss on run 1.*\s+┃ Name this number.\s+41 │\+\s+return cents \* perEuro`).MatchString(p.Text()) {
		t.Errorf("the comment is not between the old line and the new:\n%s", p.Text())
	}
	p.types("a", "Accepted #1")
	p.types("3"+tabs(4), "◑ waiting", "no runner is up")
	Call(s.runner, protocol.LandingsReport, protocol.LandingReport{RunRef: run, Status: protocol.LandingWaits, Reason: "price.go has edits in the checkout"})
	p.types("1", "◑ landing", "price.go has edits")
	Call(s.runner, protocol.LandingsReport, protocol.LandingReport{RunRef: run, Status: protocol.Landed, Commit: second.head()})
	p.types("3", "■ landed", "landed as "+second.head()[:10], "Z revert")
	p.types("Z", "Added #2 to revert #1")
	p.types("7", "landed as "+second.head()[:10], "run 2 forecast")
}

func TestASecondPressAcceptsNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	worker := d.Worker("api-1")
	finish(worker, worker.Claim(d.Operator.NewTask("First", needsReview)))
	second := worker.Claim(d.Operator.NewTask("Second", needsReview))
	finish(worker, second)
	p := watch(d, 120, 30)
	p.sees("a accept")
	p.types("a", "Review #2", "Finished by", "a accept")
	p.types("a", "too soon")
	Equal(t, "the next review", worker.Get(second.ID).Status, protocol.InReview)
}

func TestMarkedChangesAreNotAcceptedUnread(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	read, unread := s.task("Read"), s.task("Unread")
	s.handIn(read, attempt{diff: priceFix})
	s.handIn(unread, attempt{diff: edited("tax.go", 1, "+x")})
	p := watch(s.Daemon, 120, 30)
	p.sees("a review")
	p.types(enter, "cents * 100")
	p.types("q", "a accept")
	p.types("  a", "Accept 2 tasks?")
	p.types("y", "you have not opened the diff of #2")
	Equal(t, "the one that was read", s.Operator.Get(read.ID).Status, protocol.InReview)
}

func TestAVerdictFallsOnlyOnWhatWasShownAndARefusalKeepsTheDrafts(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	task := s.task("Fix the price")
	s.handIn(task, attempt{diff: priceFix})
	p := watch(s.Daemon, 100, 30)
	p.sees("a review")
	p.types(enter, "cents * 100")
	p.types("]jc"+"Why 100?"+enter, "1 draft")

	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: "Again."})
	s.handIn(task, attempt{diff: priceFix + edited("steal.go", 1, "+func Steal() {}")})
	p.sees("out of date")
	Lacks(t, p.Text(), "Steal")
	p.types("a", "1 draft comment will be dropped")
	p.types("y", "read it again")
	p.types("b"+enter, "Send back · #1", "read it again")
	p.leaves("Send back · #1")
	Equal(t, "the status", s.Operator.Get(task.ID).Status, protocol.InReview)
	// The console may have caught up only with the send-back, and is then out of date once more.
	p.until(func() bool {
		if strings.Contains(p.Text(), "out of date") {
			Must(t, p.Type("r"))
		}
		return strings.Contains(p.Text(), "Steal")
	})
	p.sees("┃ Why 100?")
}

func TestFailedWorkHasNoGreenMark(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	task := s.task("Fix the price")
	s.handIn(task, attempt{diff: edited("price_test.go", 1, "-check()"), summary: "All tests pass.", failure: "--- FAIL: TestPrice\n"})
	p := watch(s.Daemon, 120, 30)
	p.sees("✗ check FAILED", "changes what decides the check: price_test.go", "a review")
	Lacks(t, p.Text(), "✓")
	p.types(enter, "✗ check FAILED  C its output", "Agent says │ All tests pass.", "-check()")
	Lacks(t, p.Text(), "✓")
	p.types("C", "--- FAIL: TestPrice", "make test")
	p.types("qa", "Its check failed.")
	p.types("n!", "The workspace is on another machine")
}

func TestReadingALongChange(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	added := numbered("+step%d()", 1, 60)
	s.handIn(s.task("Add the steps"), attempt{
		diff: edited("go.sum", 1, "+module needle") + edited("steps.go", 50, slices.Concat([]string{" old50"}, added)...) + priceFix +
			"diff --git a/run.sh b/run.sh\nold mode 100644\nnew mode 100755\n" +
			"diff --git a/logo.png b/logo.png\nindex 1111111..2222222 100644\nBinary files a/logo.png and b/logo.png differ\n",
		context: edited("steps.go", 1, slices.Concat(numbered(" old%d", 1, 50), added, numbered(" old%d", 51, 55))...),
	})
	p := watch(s.Daemon, 80, 24)
	p.sees("a review")
	p.types(enter, "1/5 steps.go", "▸○ M steps.go", "49 unchanged lines", "step1()", "0 of 5 viewed")
	p.types("a", "You have not seen all of 3 files")
	p.types("n ", "step16()", "step34()")
	p.types(pageDown, "step35()", "step52()")
	p.types("G", "mode 100644 → 100755", "lock file · folded", "binary", "3 of 5 viewed")
	Lacks(t, p.Text(), "module needle")
	p.types("\x02", "step53()", "4 of 5 viewed") // a page up, to the one line that the jump passed over
	p.types("/NEEDLE"+enter, "module needle")
	p.types("ge", "29 unchanged lines", "old30")
	p.types("E", "old1")
	p.types("f"+"price"+enter, "2/5 price.go")
	p.types("s")
	p.until(func() bool { return regexp.MustCompile(`cents \* 10 .*cents \* 100`).MatchString(p.Text()) })
}

func TestHostileCodeStaysText(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	oneLine := strings.ReplaceAll(hostile, "\n", "")
	long := "+" + strings.Repeat("宽x", 100) + "theEnd"
	s.handIn(s.task("Hide things"), attempt{diff: edited("a\u202eog.go", 1, "+"+oneLine, long, "+\xff") + "@@ smuggled\n", summary: hostile, failure: hostile})
	paged := filepath.Join(t.TempDir(), "paged")
	p := sit(t, 100, 40, color.Black)
	p.launch(NewHome(t), []string{"PAGER=cat >" + paged}, "--url", s.URL)
	p.sees("Sign in")
	p.types(Passphrase+enter, "a review")
	p.types(enter, "adds hidden characters", "<U+001B>[2J", "<U+202E>", "theEnd", "<0xFF>", "smuggled")
	Lacks(t, p.Text(), "◆ boss answered", "┃")
	p.types("i", "What the agent says")
	p.types("qC", "␛[2J")
	p.types("qp")
	var text []byte
	p.until(func() bool {
		text, _ = os.ReadFile(paged)
		return strings.Contains(string(text), "smuggled")
	})
	Lacks(t, string(text), "\x1b", "\u202e", "\r", "\a")
	Lacks(t, p.Received(), "\x1b]0;owned", "\x1b]52", "\u202e", "\x1b[8m")
}

func TestAnOutageIsDismissedAndOverwrittenTextShown(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	task := s.task("Keep the orders table")
	ending := protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: s.start(task)}, Outcome: protocol.OutcomeOutage, Detail: "the login has expired"}
	Call(s.runner, protocol.RunsFinish, ending)
	Call(s.Operator, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: task.ID}, Content: protocol.Set("Drop the orders table")})
	p := watch(s.Daemon, 120, 40)
	p.sees("! outage", "the login has expired", "enter dismiss")
	p.types(enter, "Dismissed the outage", "Nothing needs you")
	p.types("3"+virtual.Right, "api-1 · claude · outage", "replaced the title", "│ Keep the orders table")
}
