package landing_test

import (
	"slices"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestStuckLandingsGiveWayToLaterOnesAndTakeTurns(t *testing.T) {
	s := newScene(t, "", onGitHub)
	accept := func() protocol.RunRef {
		return s.accept(s.Operator.NewTask("part", func(f *protocol.TaskFields) { f.ProjectID = "shop" }), pushedCommit)
	}
	getsStuck := func(run protocol.RunRef) {
		Call(s.runner, protocol.LandingsReport, protocol.LandingReport{RunRef: run, Status: protocol.LandingWaits, Reason: "your file is in the way"})
	}
	offered := func() (runs []protocol.RunRef, version string) {
		work := Call(s.runner, protocol.LandingsWork, protocol.AwaitLandingWork{ID: "shop"})
		for _, change := range work.Accepted {
			runs = append(runs, protocol.RunRef{ID: change.TaskID, Run: change.Run})
		}
		return runs, work.Version
	}
	var stuck []protocol.RunRef
	for range protocol.DefaultPage {
		run := accept()
		getsStuck(run)
		stuck = append(stuck, run)
	}
	_, before := offered()

	later := accept()
	first, version := offered()
	Equal(t, "with a later change", first, slices.Concat(stuck[:len(stuck)-1], []protocol.RunRef{later}))
	Equal(t, "it is news", version != before, true)

	s.Advance(time.Second)
	for _, run := range first {
		getsStuck(run)
	}
	second, same := offered()
	Equal(t, "once those have been tried", second, stuck)
	Equal(t, "the version", same, version)
}
