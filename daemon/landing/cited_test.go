package landing_test

import (
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestWhatWasReviewedIsWhatLands_ACitedCommitNeedsAPersonToo(t *testing.T) {
	s := newScene(t, "", onGitHub)
	cited := []protocol.Evidence{{Kind: protocol.EvidenceCommit, Ref: pushedCommit}}
	complete := func(task protocol.Task, evidence []protocol.Evidence) protocol.Status {
		held := s.runner.Claim(task)
		return Call(s.runner, protocol.TasksComplete, protocol.Completion{Fence: held.Fence(), Evidence: evidence}).Status
	}
	Equal(t, "where landing is on", complete(s.task, cited), protocol.InReview)
	Equal(t, "in no project", complete(s.Operator.NewTask("work"), cited), protocol.Completed)
	research := s.Operator.NewTask("work", func(f *protocol.TaskFields) { f.ProjectID = "shop" })
	Equal(t, "with no commit", complete(research, nil), protocol.Completed)
}
