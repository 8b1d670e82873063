//go:build unix

package runner_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/daemon/landing/githubtest"
	"delta/protocol"
)

func TestAChangeLandsByPullRequestOnItsSecondAttempt(t *testing.T) {
	s := newShop(t)
	origin := s.scratch("origin.git")
	s.git("clone", "--bare", ".", origin)
	s.git("remote", "add", "origin", origin)
	s.git("push", "-u", "origin", "main")
	tip := func(branch string) string {
		out, _ := exec.Command("git", "--git-dir", origin, "rev-parse", "--quiet", "--verify", branch).Output()
		return strings.TrimSpace(string(out))
	}
	github := githubtest.Start(t, tip)
	s.Stop()
	s.Config.GitHubAPI, s.Config.GitHubToken = github.URL, githubtest.Token
	s.Resume()
	s.init("--land", "pr", "--check", countedCheck)
	Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: "shop", GitHub: "acme/shop"})

	task := s.handIn(`echo first > work`)
	dependent := s.Operator.NewTask("go on", inShop, after(task))
	s.accept(task)
	Contains(t, s.land(), "waits for its pull request")
	checks := s.read("checks")
	s.land()
	Equal(t, "checks once it is proposed", s.read("checks"), checks)

	github.With(func(g *githubtest.State) {
		g.Jobs = []githubtest.Job{{Commit: tip(branch(task)), Name: "unit", Conclusion: "failure", Log: "wanted second"}}
	})
	s.Advance(5 * time.Minute)
	s.Operator.AwaitEvent(protocol.TaskReopened)
	s.start(`grep -q "wanted second"; echo second > work; git commit -qa --amend -m Rewritten`).exits(0)
	s.accept(task)
	s.land()
	Equal(t, "the dependent", s.Operator.Get(dependent.ID).Stage, protocol.StageBlocked)

	s.git("--git-dir", origin, "update-ref", "refs/heads/main", branch(task))
	github.With(func(g *githubtest.State) {
		Equal(t, "pull requests", len(g.Pulls), 1)
		g.Pulls[0].Merge(tip("main"))
	})
	s.Advance(5 * time.Minute)
	s.Operator.AwaitEvent(protocol.LandingChanged, func(e protocol.Event) bool { return strings.Contains(string(e.Data), `"landed"`) })
	Equal(t, "landed as", string(s.change(task).Landing.Commit), tip("main"))
	Contains(t, s.start(`cat work`).exits(0), "second\n", "task 2 in review")
}
