package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/virtual"
)

func init() { suites = append(suites, suite{"review", measureReview}) }

const reviewFiles, reviewLinesPerFile = 500, 100

func measureReview(r *run) {
	d := r.serve(r.newHome())
	worker := d.worker("builder")
	c, _ := d.openConsole()
	run := startRun(r, worker)
	logBytes := appendLog(r, worker, run, r.large(100_000_000))
	c.drawn("read by nobody", func() { handInLargeChange(r, worker, run) })

	var opens []time.Duration
	for range 3 * r.rounds {
		time.Sleep(200 * time.Millisecond)
		opens = append(opens, c.latency(virtual.Enter, "step0x0"))
		c.drawn("Needs you", c.typing("q"))
	}
	size := fmt.Sprintf("%d files, %d lines", reviewFiles, reviewFiles*reviewLinesPerFile)
	r.atMost("review: a change opens, slowest", ms(slices.Max(opens)), 200, " ms", fmt.Sprintf("p50 %.0f ms; %s", ms(median(opens)), size))

	// Each key brings a whole screen of code that has not been drawn before.
	c.drawn("step0x0", c.typing(virtual.Enter))
	var keys []time.Duration
	for file := 1; file < reviewFiles; file++ {
		time.Sleep(20 * time.Millisecond)
		keys = append(keys, c.latency(virtual.Tab, fmt.Sprintf("step%dx30", file)))
	}
	r.atMost("review: a key scrolls a screen, p99", ms(percentile(keys, 0.99)), 16, " ms", fmt.Sprintf("p50 %.1f ms", ms(median(keys))))
	r.atMost("review: the console's peak memory", peakMiB(c.command.Process.Pid), 100, " MiB", size)

	toEnd := c.latency("l", "the last line")
	search := c.latency("/no such line"+virtual.Enter, "does not hold")
	r.atMost("review: the same, after a log was read and searched", peakMiB(c.command.Process.Pid), 100, " MiB",
		fmt.Sprintf("%d MB; its end in %.1f s, searched in %.1f s", logBytes/1_000_000, toEnd.Seconds(), search.Seconds()))
}

// latency is the time from some keys until a text is drawn.
func (c *console) latency(keys, text string) time.Duration {
	pressed := time.Now()
	return c.drawn(text, c.typing(keys)).Sub(pressed)
}

func startRun(r *run, worker *client.Client) protocol.RunRef {
	in := newTask()
	in.Content = "Change 50,000 lines"
	id := must(protocol.TasksCreate.Call(r.ctx, worker, in)).ID
	held := must(protocol.TasksClaimByID.Call(r.ctx, worker, protocol.ClaimByID{ID: id, LeaseSeconds: new(protocol.MaxLeaseSeconds)})).Task
	started := must(protocol.RunsStart.Call(r.ctx, worker, protocol.NewRun{Fence: held.Fence(), Harness: "bench"}))
	return protocol.RunRef{ID: id, Run: started.Number}
}

func appendLog(r *run, worker *client.Client, run protocol.RunRef, size int) (written int) {
	const line = "ok   shop/orders   0.012s   coverage: 81.5% of statements in the package\n"
	piece := protocol.LogPiece{RunRef: run, Text: strings.Repeat(line, protocol.MaxLogPiece/len(line))}
	piece.Piece = 1
	for ; written < size; piece.Piece++ {
		must(protocol.RunsAppendLog.Call(r.ctx, worker, piece))
		written += len(piece.Text)
	}
	piece.Text = "the last line\n"
	must(protocol.RunsAppendLog.Call(r.ctx, worker, piece))
	return written
}

// largeDiff replaces every line of every file, so that each is paired, compared by words and coloured.
func largeDiff() []byte {
	const half = reviewLinesPerFile / 2
	var diff bytes.Buffer
	for file := range reviewFiles {
		fmt.Fprintf(&diff, "diff --git a/%[1]s b/%[1]s\nindex 1111111..2222222 100644\n--- a/%[1]s\n+++ b/%[1]s\n@@ -1,%[2]d +1,%[2]d @@\n",
			fmt.Sprintf("shop/part%03d.go", file), half)
		for line := range half {
			fmt.Fprintf(&diff, "-\ttotal, err = step%dx%d(ctx, total, \"net\", 10) // before tax\n", file, line)
		}
		for line := range half {
			fmt.Fprintf(&diff, "+\ttotal, err = step%dx%d(ctx, total, \"gross\", 12) // after tax\n", file, line)
		}
	}
	return diff.Bytes()
}

func handInLargeChange(r *run, worker *client.Client, run protocol.RunRef) {
	change := protocol.NewChange{RunRef: run, ChangeFields: protocol.ChangeFields{
		Repository: protocol.RepositoryIdentity{GitDir: "/shop/.git"}, Branch: "delta/large",
		Base: strings.Repeat("a", 40), Head: strings.Repeat("b", 40), Files: reviewFiles,
	}}
	for data := range slices.Chunk(largeDiff(), protocol.MaxChangePiece) {
		change.DiffPieces++
		ref := protocol.ChangePieceRef{RunRef: run, Part: protocol.DiffPart, Piece: change.DiffPieces}
		must(protocol.ChangesUpload.Call(r.ctx, worker, protocol.NewChangePiece{ChangePieceRef: ref, ChangePiece: protocol.ChangePiece{Data: data}}))
	}
	must(protocol.ChangesSave.Call(r.ctx, worker, change))
	progress := protocol.RunProgress{RunRef: run, Summary: "It has been read by nobody."}
	must(protocol.RunsFinish.Call(r.ctx, worker, protocol.RunEnding{RunProgress: progress, Outcome: protocol.OutcomeInReview}))
}
