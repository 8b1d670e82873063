package runs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

func wholeLog(reader *Caller, run protocol.RunRef) string {
	var log strings.Builder
	for query := (protocol.LogQuery{RunRef: run}); ; {
		page := Call(reader, protocol.RunsLog, query)
		log.WriteString(page.Text)
		if !page.More {
			return log.String()
		}
		query.After = page.Next
	}
}

func ending(run protocol.RunRef, outcome protocol.Outcome) protocol.RunEnding {
	return protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: run}, Outcome: outcome}
}

func saveChange(agent *Caller, run protocol.RunRef, diff string) protocol.Change {
	for part, data := range map[protocol.ChangePart]string{protocol.DiffPart: diff, protocol.BundlePart: "packed"} {
		Call(agent, protocol.ChangesUpload, protocol.NewChangePiece{
			ChangePieceRef: protocol.ChangePieceRef{RunRef: run, Part: part, Piece: 1}, ChangePiece: protocol.ChangePiece{Data: []byte(data)},
		})
	}
	fields := protocol.ChangeFields{Base: strings.Repeat("a", 40), Head: strings.Repeat("b", 40), Files: 1, DiffPieces: 1, BundlePieces: 1}
	return Call(agent, protocol.ChangesSave, protocol.NewChange{RunRef: run, ChangeFields: fields})
}

func TestARunnerStoresItsRunAfterTheLeaseHasEnded(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent, next := d.Worker("first"), d.Worker("next")
		run := startRun(d, agent, d.Operator.NewTask("work"))
		d.Advance(6 * time.Minute)
		d.Operator.AwaitEvent(protocol.TaskLeaseExpired)
		next.Claim(run.task)
		Equal(t, "outcome meanwhile", Call(d.Operator, protocol.RunsList, protocol.ByID{ID: run.task.ID})[0].Outcome, protocol.OutcomeLost)

		piece := protocol.LogPiece{RunRef: run.ref, Piece: 1, Text: "last words\n"}
		Call(agent, protocol.RunsAppendLog, piece)
		Call(agent, protocol.RunsAppendLog, piece)
		saveChange(agent, run.ref, "+half\n")
		Refused(agent, protocol.RunsFinish, ending(run.ref, protocol.OutcomeInReview), protocol.LeaseLost)
		failed := ending(run.ref, protocol.OutcomeFailed)
		failed.CostUSD = new(0.25)
		Equal(t, "usage", Call(agent, protocol.RunsFinish, failed).Words(), "$0.25")

		task := d.Operator.Get(run.task.ID)
		Equal(t, "holder and failures", fmt.Sprint(task.ClaimedBy, task.Failures), fmt.Sprint(next.ID, 1))
		Equal(t, "log", wholeLog(d.Operator, run.ref), "last words\n")
		Refused(next, protocol.RunsLog, protocol.LogQuery{RunRef: run.ref}, protocol.Forbidden)
		Refused(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run.ref, Piece: 2, Text: "x"}, protocol.Conflict)
	})
}

func TestALongLogKeepsItsStartAndItsEnd(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	run := startRun(d, agent, d.Operator.NewTask("work"))
	const pieces = protocol.MaxLogBytes/protocol.MaxLogPiece + 8
	for piece := 1; piece <= pieces; piece++ {
		text := fmt.Sprintf("%-*s\n", protocol.MaxLogPiece-1, fmt.Sprint("piece ", piece, "."))
		Call(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run.ref, Piece: piece, Text: text})
	}
	const lastOfHead = protocol.LogHeadBytes / protocol.MaxLogPiece
	head := Call(d.Operator, protocol.RunsLog, protocol.LogQuery{RunRef: run.ref, After: lastOfHead - 1})
	gap := head.Text + Call(d.Operator, protocol.RunsLog, protocol.LogQuery{RunRef: run.ref, After: head.Next}).Text
	Equal(t, "around the gap", strings.Join(strings.Fields(gap)[:18], " "),
		"piece 64. [The log has 130 MiB. About 2.0 MiB of its middle are left out here.] piece")
	Contains(t, Call(d.Operator, protocol.RunsLog, protocol.LogQuery{RunRef: run.ref, After: pieces - 1}).Text, fmt.Sprint("piece ", pieces, "."))
}

func TestAFollowerOfALogWakesForEachPiece(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	run := startRun(d, agent, d.Operator.NewTask("work"))
	pages := make(chan protocol.RunLog)
	go func() {
		page, _ := protocol.RunsLog.Call(t.Context(), d.Operator, protocol.LogQuery{RunRef: run.ref, Wait: protocol.MaxWaitSeconds})
		pages <- page
	}()
	Call(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run.ref, Piece: 1, Text: "building\n"})
	Equal(t, "page", <-pages, protocol.RunLog{Run: 1, Text: "building\n", Next: 1})
}

func TestADiffStaysExactAndItsCredentialsAreFlagged(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	run := startRun(d, agent, d.Operator.NewTask("work"))
	diff := "+key = " + d.Worker("other").Key + "\n+caf\xe9\n"
	change := saveChange(agent, run.ref, diff)
	Equal(t, "flagged", len(change.Credentials), 1)
	var stored strings.Builder
	Must(t, client.CopyChange(t.Context(), d.Operator, &stored, change, protocol.DiffPart, ""))
	Equal(t, "diff", stored.String(), diff)
}

func TestAPersonsWordsArrive_NothingIsHandedInWhileOneIsUnheard(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("w")
		run := startRun(d, agent, d.Operator.NewTask("work"))
		fence := run.task.Fence()
		question := Call(run.command, protocol.DecisionsAsk, protocol.Question{Fence: fence, Question: "Which region?"})
		Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "Frankfurt"})
		Call(run.command, protocol.CommentsCreate, protocol.NewComment{Fence: fence, Content: "an agent's remark"})
		first := Call(run.command, protocol.WordsUnheard, protocol.AwaitWords{Fence: fence})
		Contains(t, first.Text(), "Which region?", protocol.ByPerson(OperatorName, "Frankfurt"))
		Lacks(t, first.Text(), "an agent's remark")

		Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: fence.ID}, Content: "And hurry"})
		Call(run.command, protocol.WordsHeard, protocol.HeardWords{Fence: fence, IDs: first.IDs()})
		Refused(run.command, protocol.TasksComplete, protocol.Completion{Fence: fence, RequireHeard: true}, protocol.UnheardWords)
		Refused(agent, protocol.RunsFinish, ending(run.ref, protocol.OutcomeCompleted), protocol.UnheardWords)

		second := Call(run.command, protocol.WordsUnheard, protocol.AwaitWords{Fence: fence})
		Equal(t, "words left", len(second.Words), 1)
		Call(run.command, protocol.WordsHeard, protocol.HeardWords{Fence: fence, IDs: second.IDs()})
		Equal(t, "outcome", Call(agent, protocol.RunsFinish, ending(run.ref, protocol.OutcomeCompleted)).Outcome, protocol.OutcomeCompleted)
	})
}

func TestErasingReachesARun(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("w")
	run := startRun(d, agent, d.Operator.NewTask("work"))
	Call(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run.ref, Piece: 1, Text: "the code is hunt"})
	Call(agent, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run.ref, Piece: 2, Text: "er-two\n"})
	change := saveChange(agent, run.ref, "+hunter-two\n")
	Call(agent, protocol.RunsFinish, ending(run.ref, protocol.OutcomeInReview))

	Call(d.Operator, protocol.HistoryErase, protocol.Erasure{Text: "hunter-two"})
	var diff strings.Builder
	Must(t, client.CopyChange(t.Context(), d.Operator, &diff, change, protocol.DiffPart, ""))
	Lacks(t, wholeLog(d.Operator, run.ref)+diff.String(), "hunter-two")
	Contains(t, wholeLog(d.Operator, run.ref), "the code is")
	Equal(t, "pieces of the bundle", Call(d.Operator, protocol.ChangesGet, protocol.ChangeQuery{ID: run.task.ID}).BundlePieces, 0)
}

func TestAPersonsWordsArrive_AgainAfterARunThatWasCutShort(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, task := d.Worker("w"), d.Operator.NewTask("work")
	Call(d.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: "Mind the gap"})
	for _, outcome := range []protocol.Outcome{protocol.OutcomeOutage, protocol.OutcomeStopped, protocol.OutcomeFailed, protocol.OutcomeWaiting} {
		run := startRun(d, agent, task)
		unheard := Call(agent, protocol.WordsUnheard, protocol.AwaitWords{Fence: run.task.Fence()})
		Contains(t, unheard.Text(), "Mind the gap")
		Call(agent, protocol.WordsHeard, protocol.HeardWords{Fence: run.task.Fence(), IDs: unheard.IDs()})
		Call(agent, protocol.RunsFinish, ending(run.ref, outcome))
	}
	run := startRun(d, agent, task)
	Equal(t, "after one that came to its end", Call(agent, protocol.WordsUnheard, protocol.AwaitWords{Fence: run.task.Fence()}).Text(), "")
}
