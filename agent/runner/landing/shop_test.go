//go:build unix

package landing_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"testing"

	"delta/agent/runner/git/gittest"
	"delta/agent/runner/landing"
	"delta/agent/runner/workspace"
	. "delta/daemon/daemontest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// shop is a person's repository, whose check fails on a file with "bad" in its name.
type shop struct {
	gittest.Folder
	landing.Lander
	tasks   int64
	checked []string
	during  func() // runs within the next check
}

func newShop(t *testing.T, way landing.Way, script string) *shop {
	t.Parallel()
	folder := gittest.New(t)
	if way == landing.Push {
		folder.Publish()
	}
	folder.Sh(script)
	return shopIn(folder, way)
}

func shopIn(folder gittest.Folder, way landing.Way) *shop {
	r, err := workspace.Open(folder.T.Context(), folder.Dir, "main")
	Must(folder.T, err)
	folder.T.Cleanup(r.Close)
	s := &shop{Folder: folder}
	s.Lander = landing.Lander{Repository: r, Way: way, Check: func(_ context.Context, commit string) (landing.Verdict, error) {
		s.checked = append(s.checked, commit)
		if during := s.during; during != nil {
			s.during = nil
			during()
		}
		files := s.Files(commit)
		return landing.Verdict{Passed: !strings.Contains(files, "bad"), Log: "saw " + files}, nil
	}}
	return s
}

// accept makes a change from main with a script, on a branch of its own.
func (s *shop) accept(script string) landing.Change {
	s.T.Helper()
	s.tasks++
	branch := fmt.Sprintf("delta/%d-x", s.tasks)
	commits := strings.Fields(s.Sh(`git worktree add -q -b ` + branch + ` ../work main; (cd ../work; ` + script + `) >&2
		git worktree remove --force ../work; git rev-parse main ` + branch))
	change := landing.Change{Task: s.tasks, Run: 2, Title: "Task " + branch, Agent: "api-1", AcceptedBy: "ada", Branch: branch}
	return s.between(change, commits[0], commits[1])
}

func (s *shop) between(change landing.Change, base, head string) landing.Change {
	digest := sha256.New()
	Must(s.T, s.Repository.Diff(s.T.Context(), base, head, digest))
	change.Base, change.Head, change.Digest = base, head, fmt.Sprintf("%x", digest.Sum(nil))
	change.Fetch = func(ctx context.Context, out io.Writer) error { return s.Repository.Bundle(ctx, base, head, out) }
	return change
}

// land fails unless the changes have these outcomes.
func (s *shop) land(outcomes string, changes ...landing.Change) []landing.Result {
	s.T.Helper()
	results, err := s.Land(s.T.Context(), changes)
	Must(s.T, err)
	var got []string
	for _, result := range results {
		got = append(got, string(result.Outcome))
	}
	if strings.Join(got, " ") != outcomes {
		s.T.Fatalf("wanted %s, got %+v", outcomes, results)
	}
	return results
}

// base is the repository whose main moves.
func (s *shop) base() gittest.Folder {
	if s.Way == landing.Push {
		return s.Beside("origin.git")
	}
	return s.Folder
}

func eachWay(t *testing.T, test func(*testing.T, *shop)) {
	for _, way := range []landing.Way{landing.Local, landing.Push} {
		for _, squash := range []bool{false, true} {
			t.Run(fmt.Sprint(way, " squash=", squash), func(t *testing.T) {
				s := newShop(t, way, "")
				s.Squash = squash
				test(t, s)
			})
		}
	}
}
