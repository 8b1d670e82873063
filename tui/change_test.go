package tui_test

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"strings"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// project has a runner that the test plays over the API.
type project struct {
	*Daemon
	runner   *Caller
	identity protocol.RepositoryIdentity
}

func newProject(d *Daemon) project {
	d.T.Helper()
	s := project{Daemon: d, runner: d.Worker("api-1"), identity: protocol.RepositoryIdentity{GitDir: "/elsewhere/shop/.git"}}
	made := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	Call(d.Operator, protocol.ProjectsConfigure, protocol.ProjectSettings{
		ID: made.ID, Repository: s.identity, Base: "main", Check: "make test", Land: protocol.LandLocal, Runners: []string{"api-1"},
	})
	return s
}

func (s project) task(title string) protocol.Task {
	return s.Operator.NewTask(title, func(f *protocol.TaskFields) { f.ProjectID = "shop" })
}

// attempt is what one run leaves.
type attempt struct {
	diff, context, since string
	summary, failure     string
}

func (a attempt) head() string { return fmt.Sprintf("%x", sha1.Sum([]byte(a.diff))) }

func (s project) start(task protocol.Task) protocol.RunRef {
	s.T.Helper()
	held := s.runner.Claim(task)
	unheard := Call(s.runner, protocol.WordsUnheard, protocol.AwaitWords{Fence: held.Fence()})
	Call(s.runner, protocol.WordsHeard, protocol.HeardWords{Fence: held.Fence(), IDs: unheard.IDs()})
	run := Call(s.runner, protocol.RunsStart, protocol.NewRun{Fence: held.Fence(), Harness: "claude"})
	return protocol.RunRef{ID: task.ID, Run: run.Number}
}

func (s project) handIn(task protocol.Task, a attempt) protocol.RunRef {
	s.T.Helper()
	run := s.start(task)
	change := protocol.NewChange{RunRef: run, ChangeFields: protocol.ChangeFields{
		Repository: s.identity, Branch: "delta/work", Base: strings.Repeat("b", 40), Head: a.head(),
		Commits: []protocol.GitCommit{{Hash: a.head(), Subject: "Do it"}}, Files: strings.Count(a.diff, "diff --git"),
	}}
	if a.since != "" {
		change.SinceRun = run.Run - 1
	}
	for part, text := range map[protocol.ChangePart]string{protocol.DiffPart: a.diff, protocol.ContextPart: a.context, protocol.SincePart: a.since} {
		for data := range slices.Chunk([]byte(text), protocol.MaxChangePiece) {
			*change.PieceCount(part)++
			piece := protocol.ChangePieceRef{RunRef: run, Part: part, Piece: change.Pieces(part)}
			Call(s.runner, protocol.ChangesUpload, protocol.NewChangePiece{ChangePieceRef: piece, ChangePiece: protocol.ChangePiece{Data: data}})
		}
	}
	Call(s.runner, protocol.ChangesSave, change)
	check := protocol.CheckResult{Command: "make test", Passed: a.failure == "", Seconds: 3, Log: a.failure}
	Call(s.runner, protocol.ChangesChecked, protocol.NewCheckResult{RunRef: run, Head: a.head(), CheckResult: check})
	progress := protocol.RunProgress{RunRef: run, Summary: a.summary, RunUsage: protocol.RunUsage{CostUSD: new(0.42)}}
	Call(s.runner, protocol.RunsFinish, protocol.RunEnding{RunProgress: progress, Outcome: protocol.OutcomeInReview})
	Call(s.runner, protocol.ChangesForecast, protocol.NewForecast{RunRef: run})
	return run
}

// edited is the diff of one hunk that begins at a line. Each of its lines has its sign.
func edited(path string, at int, lines ...string) string {
	before, after := 0, 0
	for _, line := range lines {
		if line[0] != '+' {
			before++
		}
		if line[0] != '-' {
			after++
		}
	}
	span := func(count int) string {
		if count == 0 {
			return fmt.Sprint(at-1, ",0")
		}
		return fmt.Sprint(at, ",", count)
	}
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nindex 1111111..2222222 100644\n--- a/%[1]s\n+++ b/%[1]s\n@@ -%s +%s @@\n%s\n",
		path, span(before), span(after), strings.Join(lines, "\n"))
}

func numbered(format string, from, to int) []string {
	var lines []string
	for i := from; i <= to; i++ {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}
