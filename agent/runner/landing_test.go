//go:build unix

package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// countedCheck fails while the tree has a file named bad, or both left and right.
const countedCheck = `echo run >> "$SCRATCH/checks"; test ! -f bad || { echo "bad is there"; exit 1; }; test ! -f left -o ! -f right`

func (s *shop) change(task protocol.Task) protocol.Change {
	s.T.Helper()
	return Call(s.Operator, protocol.ChangesGet, protocol.ChangeQuery{ID: task.ID})
}

func (s *shop) part(task protocol.Task, part protocol.ChangePart) string {
	s.T.Helper()
	var text strings.Builder
	Must(s.T, client.CopyChange(s.T.Context(), s.Operator, &text, s.change(task), part, ""))
	return text.String()
}

// handIn makes a task, and has a script do it.
func (s *shop) handIn(script string, changes ...func(*protocol.TaskFields)) protocol.Task {
	s.T.Helper()
	task := s.Operator.NewTask("Work on the shop", append(changes, inShop)...)
	Contains(s.T, s.start(script).exits(0), fmt.Sprintf("task %d in review", task.Number))
	return task
}

func (s *shop) land() string {
	s.T.Helper()
	return s.launch(s.env, "", "land").exits(0)
}

func (s *shop) onMain() []string { return strings.Fields(s.git("ls-tree", "--name-only", "main")) }

func TestTheAgentGetsItsFailedCheckBeforeAPersonDoes(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck)
	task := s.handIn(`if grep -q "Its output: .*"; then git rm -q bad; touch good_test.go; else touch bad; fi`)
	change := s.change(task)
	Equal(t, "passed", change.Check.Passed, true)
	Equal(t, "files that decide the check", change.TouchesChecks, []string{"good_test.go"})
	Contains(t, s.person("task", "log", "1").exits(0), "bad is there")
}

func TestACheckThatKeepsFailingGoesToReviewMarked(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck, "--land", "off")
	task := s.Operator.NewTask("work", inShop)
	Contains(t, s.start(`echo turn >> "$SCRATCH/turns"; touch bad`, "--trust-exit").exits(0), "task 1 in review")
	Equal(t, "turns", strings.Count(s.read("turns"), "turn"), 4)
	Contains(t, s.diff(task), "FAILED", "bad is there")
}

func TestOnlyAProjectsRunnerReportsACheck(t *testing.T) {
	s := newShop(t)
	s.init("--check", "true")
	s.env = append(s.env, "DELTA_AGENT=w")
	task := s.handIn(`touch work`)
	Contains(t, s.diff(task), "not checked")
	s.accept(task)
	Refused(s.worker, protocol.LandingsReport, protocol.LandingReport{RunRef: protocol.RunRef{ID: task.ID, Run: 1}, Status: protocol.Landed}, protocol.Forbidden)
}

func TestWhatWasReviewedIsWhatLands_AndDependentsWaitForIt(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck)
	first := s.Operator.NewTask("Add the first part", inShop)
	second := s.Operator.NewTask("second", inShop, after(first))
	Contains(t, s.start(`deltad memory add "Parts are numbered"; deltad memory recall parts; echo one > first`, "--trust-exit").exits(0), "task 1 in review")
	head := s.change(first).Head

	s.git("checkout", branch(first))
	s.commit("smuggled", "")
	s.git("checkout", "main")
	Refused(s.Operator, protocol.TasksReview, protocol.Review{ID: first.ID, Verdict: protocol.Accept, Head: s.git("rev-parse", branch(first))}, protocol.Conflict)
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: first.ID, Verdict: protocol.Accept, Head: head})
	Equal(t, "stages", []protocol.Stage{s.Operator.Get(first.ID).Stage, s.Operator.Get(second.ID).Stage}, []protocol.Stage{protocol.StageLanding, protocol.StageBlocked})
	Contains(t, s.change(first).Landing.Words(), "no runner is up")

	Contains(t, s.land(), "Task 1 landed as")
	Equal(t, "main", s.onMain(), []string{"first"})
	Contains(t, s.git("log", "-1", "main"), "Add the first part", "shop-runner", OperatorName)
	Contains(t, s.person("why", "first:1").exits(0), "Task 1: Add the first part", "shop-runner", "the operator "+OperatorName,
		"Memories that it read", "Parts are numbered")
	Contains(t, s.start(`test ! -f smuggled; cat first`).exits(0), "one\n", "task 2 in review")
	Contains(t, s.land(), "Nothing is waiting")
}

func TestWhatWasReviewedIsWhatLands_ADiffThatIsNotItsCommitsNeverDoes(t *testing.T) {
	s := newShop(t)
	s.init()
	base := s.git("rev-parse", "main")
	s.git("checkout", "-b", "forged")
	s.commit("backdoor", "open\n")
	s.git("checkout", "main")
	task := s.worker.Claim(s.Operator.NewTask("work", inShop))
	run := protocol.RunRef{ID: task.ID, Run: Call(s.worker, protocol.RunsStart, protocol.NewRun{Fence: task.Fence(), Harness: "sh"}).Number}
	Call(s.worker, protocol.ChangesUpload, protocol.NewChangePiece{
		ChangePieceRef: protocol.ChangePieceRef{RunRef: run, Part: protocol.DiffPart, Piece: 1},
		ChangePiece:    protocol.ChangePiece{Data: []byte("diff --git a/typo b/typo\n--- a/typo\n+++ b/typo\n@@ -1 +1 @@\n-teh\n+the\n")},
	})
	Call(s.worker, protocol.ChangesSave, protocol.NewChange{RunRef: run, ChangeFields: protocol.ChangeFields{Base: base, Head: s.git("rev-parse", "forged"), Files: 1, DiffPieces: 1}})
	Call(s.worker, protocol.RunsFinish, protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: run}, Outcome: protocol.OutcomeCompleted})
	s.accept(task)

	Contains(t, s.land(), "Task 1 went back")
	Equal(t, "main", s.git("rev-parse", "main"), base)
}

func TestAConflictGoesBackToAnAgentAndOnlyItsResolutionIsNew(t *testing.T) {
	s := newShop(t)
	s.commit("shared", "original\n")
	s.init()
	first := s.handIn(`echo first > shared; touch only-first`)
	second := s.handIn(`echo second > shared; touch only-second`)
	Equal(t, "forecast", s.change(first).Forecast.Words(), "conflicts with task 2 in shared")
	s.accept(first)
	s.accept(second)
	Contains(t, s.land(), "Task 1 landed", "Task 2 went back to an agent", "shared")
	Equal(t, "failures", s.Operator.Get(second.ID).Failures, 0)

	s.start(`grep -q "could not land"; echo both > shared; git commit -qam "Resolve"`).exits(0)
	since := s.part(second, protocol.SincePart)
	Contains(t, since, "+both")
	Lacks(t, since, "only-first", "only-second")
	s.accept(second)
	s.land()
	Equal(t, "main", s.git("show", "main:shared"), "both")
}

func TestChangesThatFailTogetherDoNotBothLand(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck)
	for _, name := range []string{"left", "other", "right"} {
		s.accept(s.handIn("touch " + name))
	}
	Contains(t, s.land(), "Task 1 landed", "Task 2 landed", "Task 3 went back")
	Equal(t, "main", s.onMain(), []string{"left", "other"})
}

func TestALoopLandsAsItGoesAndARevertTakesTheSameWay(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck, "--squash")
	task := s.Operator.NewTask("work", inShop)
	p := s.start(`echo turn >> "$SCRATCH/turns"; touch regretted`, "--loop")
	p.prints("task 1 in review")
	s.accept(task)
	p.prints("task 1 landed")
	Equal(t, "the person's checkout", exists(filepath.Join(s.repository, "regretted")), true)

	revert := Call(s.Operator, protocol.TasksRevert, protocol.ByID{ID: task.ID})
	p.prints("task 2 in review")
	Equal(t, "checked", s.change(revert).Check.Passed, true)
	Equal(t, "main before the review", s.onMain(), []string{"regretted"})
	s.accept(revert)
	p.prints("task 2 landed")
	p.stop()
	Equal(t, "main", s.onMain(), nil)
	Equal(t, "turns", s.read("turns"), "turn\n")
}

func TestAChangeWaitsForAPersonsFileAndSaysSo(t *testing.T) {
	s := newShop(t)
	s.init()
	task := s.handIn(`echo theirs > notes`)
	s.accept(task)
	mine := filepath.Join(s.repository, "notes")
	Must(t, os.WriteFile(mine, []byte("mine"), 0o644))
	Contains(t, s.land(), "Task 1 waits to land", "notes")
	Equal(t, "the inbox", Call(s.Operator, protocol.InboxList, protocol.None{})[0].Kind, protocol.InboxLanding)
	Must(t, os.Remove(mine))
	Contains(t, s.land(), "Task 1 landed")
}

func TestWhatWasReviewedIsWhatLands_NotAChangeSentBackDuringItsCheck(t *testing.T) {
	s := newShop(t)
	s.init("--check", `test ! -p "$SCRATCH/checking" || { cat "$SCRATCH/checking"; rm "$SCRATCH/checking"; }`)
	regretted, kept := s.handIn(`touch regretted`), s.handIn(`touch kept`)
	s.accept(regretted)
	s.accept(kept)
	reached := s.gate("checking")
	p := s.launch(s.env, "", "land")
	open := reached()
	s.sendBack(regretted, "On second thought, no")
	open()
	Contains(t, p.exits(0), "Task 2 landed")
	Equal(t, "main", s.onMain(), []string{"kept"})
}

func TestALanderThatIsKilledLeavesTheChangeToLandOnce(t *testing.T) {
	s := newShop(t)
	s.init("--check", `test ! -p "$SCRATCH/checking" || cat "$SCRATCH/checking"`)
	s.accept(s.handIn(`touch work`))
	reached := s.gate("checking")
	p := s.launch(s.env, "", "land")
	open := reached()
	Must(t, p.Process.Kill())
	Must(t, os.Remove(s.scratch("checking")))
	open()
	Equal(t, "main meanwhile", s.onMain(), nil)
	Contains(t, s.land(), "Task 1 landed")
	Equal(t, "landings", strings.Count(s.git("log", "main"), "Delta-Task"), 1)
}

func TestLineCommentsReachTheAgentWithTheirCode(t *testing.T) {
	s := newShop(t)
	s.init()
	task := s.handIn(`seq 20 > numbers`)
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Comments: []protocol.LineComment{
		{Lines: protocol.Lines{File: "numbers", Line: 13, EndLine: 14, Code: "13\n14"}, Text: "Skip the unlucky one"},
	}})
	s.start(`cat > "$SCRATCH/prompt"; sed -i /^13$/d numbers`).exits(0)
	Contains(t, s.read("prompt"), "numbers:13-14", "Code: 13", protocol.ByPerson(OperatorName, "Skip the unlucky one"))
	Contains(t, s.part(task, protocol.SincePart), "\n-13\n")
	Contains(t, s.part(task, protocol.ContextPart), "+1\n", "+20\n")
}

func TestAHandInsCheckStartsFromCachesThatOnlyAcceptedCodeWrote(t *testing.T) {
	s := newShop(t)
	s.commit("base", "")
	s.init("--check", `cache="$XDG_CACHE_HOME"; mkdir -p "$cache"; ls "$cache" | xargs echo cached:; cp * "$cache"`)
	accepted := s.handIn(`mkdir -p "$XDG_CACHE_HOME"; touch accepted "$XDG_CACHE_HOME/run"`)
	Contains(t, s.change(accepted).Check.Log, "cached: base\n")
	Contains(t, s.change(s.handIn(`touch poison`)).Check.Log, "cached: base\n")
	s.accept(accepted)
	s.land()
	Contains(t, s.change(s.handIn(`touch later`)).Check.Log, "cached: accepted base\n")
}

func TestCompleteTaskGoesThroughTheRunnersHandIn(t *testing.T) {
	s := newShop(t)
	s.init("--check", countedCheck)
	first := s.Operator.NewTask("first", inShop)
	second := s.Operator.NewTask("second", inShop, after(first))
	reached := s.gate("completed")
	p := s.start(`
		mkfifo /tmp/replies
		{
			exec 3< /tmp/replies
			echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}'
			read -r reply <&3
			echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
			echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"complete_task","arguments":{"evidence":[{"kind":"command_output","ref":"all is well"}]}}}'
			grep -m1 '"id":2' <&3 > "$SCRATCH/reply"
			exec 3<&-
		} | deltad mcp > /tmp/replies
		cat "$SCRATCH/completed"
		touch afterwards`, "--trust-exit")
	open := reached()
	Contains(t, s.read("reply"), `"result"`)
	Lacks(t, s.read("reply"), `"isError":true`)
	Equal(t, "until the command exits", s.Operator.Get(first.ID).Stage, protocol.StageClaimed)
	open()
	Contains(t, p.exits(0), "task 1 in review")
	Contains(t, s.diff(first), "afterwards", "passed")
	Contains(t, fmt.Sprint(s.Operator.Get(first.ID).Evidence), "all is well")
	Equal(t, "the dependent", s.Operator.Get(second.ID).Stage, protocol.StageBlocked)
}
