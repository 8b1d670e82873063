package runs_test

import (
	"fmt"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestARunsSummaryBecomesItsCommitAndAFailureIsMarked(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, task := d.Worker("api-1"), d.Operator.NewTask("Speed up the export")
	attempt := func(note, summary string, outcome protocol.Outcome) {
		d.Advance(time.Hour)
		run := startRun(d, agent, task)
		Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: note})
		end := ending(run.ref, outcome)
		end.Summary = summary
		Call(agent, protocol.RunsFinish, end)
	}
	attempt("The export has no index", "Stopped early", protocol.OutcomeStopped)
	attempt("The export is bound by the network", "Tried a proxy", protocol.OutcomeFailed)
	attempt("The export sorts twice", "Removed\na sort", protocol.OutcomeCompleted)

	text := Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: agent.NewTask("The export").ID}).Text
	Contains(t, text, "no index (about 2 hours ago)", "the network (about 1 hour ago, from a run that failed)", "sorts twice (just now)",
		"- [run] Removed a sort (just now)\n- [run] Tried a proxy (about 1 hour ago, from a run that failed)\n")
	Lacks(t, text, "Stopped early")
}

func TestAMemoryMovesUpForATaskOnTheSameFiles(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	notes := map[string]string{"pay/tax.go": "Rounding happens per line", "ui/chart.go": "Rounding hides small bars"}
	for file, note := range notes {
		run := startRun(d, agent, d.Operator.NewTask("Work"))
		Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: run.task.ID, Text: note})
		saveChange(agent, run.ref, fmt.Sprintf("diff --git a/%s b/%[1]s\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1 +1 @@\n-a\n+b\n", file))
	}
	for file, note := range notes {
		task := agent.NewTask("Correct the rounding in `" + file + "`.")
		Equal(t, file, Call(agent, protocol.TasksBriefing, protocol.BriefingRequest{ID: task.ID}).Memories[0].Text, note)
	}
}
