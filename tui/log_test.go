package tui_test

import (
	"slices"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestALogIsFollowedAndSearchedBeyondWhatIsHeld(t *testing.T) {
	t.Parallel()
	s := newProject(Start(t))
	task := s.task("Build it")
	first := s.start(task)
	Call(s.runner, protocol.RunsAppendLog, protocol.LogPiece{RunRef: first, Piece: 1, Text: "\x1b[31mthe first try\x1b[0m\n" + hostile})
	Call(s.runner, protocol.RunsFinish, protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: first}, Outcome: protocol.OutcomeGivenUp})

	run, pieces := s.start(task), 0
	prints := func(text string) {
		for part := range slices.Chunk([]byte(text), protocol.MaxLogPiece) { // so lines span pieces
			pieces++
			Call(s.runner, protocol.RunsAppendLog, protocol.LogPiece{RunRef: run, Piece: pieces, Text: string(part)})
		}
	}
	prints(strings.Join(numbered("compiled unit %d; "+strings.Repeat(". ", 150), 1, 32000), "\n") + "\nlinking")
	p := watch(s.Daemon, 100, 24)
	p.types("2", "l log")
	p.types("l", "run 2 of 2", "following", "32001 │ linking")
	prints(" is done\nthe tests run\n")
	p.sees("32001 │ linking is done", "32002 │ the tests run")

	p.types("/UNIT 777;"+enter, "777 │ compiled unit 777;")
	Lacks(t, p.Text(), "following")
	p.types("/no such line"+enter, "The log does not hold no such line")
	p.types("g", " 1 │ compiled unit 1;")
	p.types(" ", "compiled unit 7;")
	p.types("G", "following", "the tests run")
	p.types("[", "run 1 of 2", "1 │ the first try", "␛[2J")
	Lacks(t, p.Text(), "◆ boss answered")
	p.types("q", "Held by")
}
