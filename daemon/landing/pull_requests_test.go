package landing_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/daemon/landing/githubtest"
	"delta/protocol"
)

var (
	pushedCommit = strings.Repeat("a", 40)
	otherCommit  = strings.Repeat("b", 40)
	mergeCommit  = strings.Repeat("c", 40)
)

const firstPull = "https://github.com/acme/shop/pull/1"

// scene is a project that lands by pull request, with one task.
type scene struct {
	*Daemon
	github *githubtest.Server
	runner *Caller
	task   protocol.Task
}

func newScene(t *testing.T, token, remote string) *scene {
	t.Parallel()
	s := &scene{github: githubtest.Start(t, func(string) string { return pushedCommit })}
	s.Daemon = Start(t, Configure(func(c *daemon.Config) { c.GitHubAPI, c.GitHubToken = s.github.URL, token }))
	s.runner = s.Worker("runner")
	project := Call(s.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "shop"})
	Call(s.Operator, protocol.ProjectsConfigure, protocol.ProjectSettings{
		ID: project.ID, Repository: protocol.RepositoryIdentity{Remotes: []string{remote}}, Base: "main", Land: protocol.LandPR, Runners: []string{"runner"},
	})
	s.task = s.Operator.NewTask("Add coupons", func(f *protocol.TaskFields) { f.ProjectID = project.ID })
	return s
}

const onGitHub = "git@127.0.0.1:acme/shop.git"

// propose takes the task through a run, its acceptance and the push of its branch.
func (s *scene) propose(commit string) {
	run := s.accept(s.task, commit)
	Call(s.runner, protocol.LandingsReport, protocol.LandingReport{RunRef: run, Status: protocol.LandingProposed, Commit: commit})
}

// accept takes a task through a run and its acceptance.
func (s *scene) accept(task protocol.Task, commit string) protocol.RunRef {
	held := s.runner.Claim(task)
	run := protocol.RunRef{ID: held.ID, Run: Call(s.runner, protocol.RunsStart, protocol.NewRun{Fence: held.Fence(), Harness: "sh"}).Number}
	Call(s.runner, protocol.ChangesUpload, protocol.NewChangePiece{
		ChangePieceRef: protocol.ChangePieceRef{RunRef: run, Part: protocol.DiffPart, Piece: 1},
		ChangePiece:    protocol.ChangePiece{Data: []byte("diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n")},
	})
	Call(s.runner, protocol.ChangesSave, protocol.NewChange{RunRef: run, ChangeFields: protocol.ChangeFields{Base: mergeCommit, Head: commit, Files: 1, DiffPieces: 1}})
	Call(s.runner, protocol.RunsFinish, protocol.RunEnding{RunProgress: protocol.RunProgress{RunRef: run}, Outcome: protocol.OutcomeCompleted})
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: held.ID, Verdict: protocol.Accept})
	return run
}

// until drives the clock from poll to poll, until something holds.
func (s *scene) until(what string, holds func() bool) {
	s.T.Helper()
	for began := time.Now(); !holds(); s.Advance(time.Minute) {
		if time.Since(began) > Patience {
			s.T.Fatalf("waited in vain for %q; the change %s", what, s.landing().Words())
		}
	}
}

func (s *scene) landing() protocol.Landing {
	landings := Call(s.Operator, protocol.LandingsList, protocol.LandingFilter{})
	return slices.MaxFunc(landings, func(a, b protocol.Landing) int { return a.Run - b.Run })
}

func (s *scene) says(words string) {
	s.T.Helper()
	s.until(words, func() bool { return strings.Contains(s.landing().Words(), words) })
}

func (s *scene) waitsWithNoTrouble() {
	s.T.Helper()
	s.until("no reason", func() bool { return s.landing().Words() == "waits for its pull request "+firstPull })
}

// polls waits for at least two whole looks at the pull request.
func (s *scene) polls() {
	s.T.Helper()
	before := s.state().Requests
	s.until("polls", func() bool { return s.state().Requests > before+12 })
}

func (s *scene) state() githubtest.State {
	var copied githubtest.State
	s.github.With(func(state *githubtest.State) { copied = *state })
	return copied
}

func TestAChangeHasLandedWhenItsPullRequestIsMerged(t *testing.T) {
	s := newScene(t, githubtest.Token, onGitHub)
	s.propose(pushedCommit)
	s.waitsWithNoTrouble()
	Equal(t, "title", s.state().Pulls[0].Title, "Add coupons")

	s.Restart()
	s.polls()
	counted := s.state().Counted
	s.polls()
	Equal(t, "requests that count while nothing changes", s.state().Counted, counted)

	s.github.With(func(g *githubtest.State) { g.Pulls[0].Merge(mergeCommit) })
	s.says("landed as cccccccccc")
	Equal(t, "pull requests", len(s.state().Pulls), 1)
}

func TestFailedCIGoesBackToTheAgentAndTheSamePullRequestGoesOn(t *testing.T) {
	for name, fineGrained := range map[string]bool{"a classic token": false, "a fine-grained token": true} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, githubtest.Token, onGitHub)
			s.propose(pushedCommit)
			s.github.With(func(g *githubtest.State) {
				g.FineGrained = fineGrained
				g.Jobs = []githubtest.Job{{Commit: pushedCommit, Name: "lint", Conclusion: "cancelled"}}
			})
			s.polls()
			Equal(t, "after a cancelled run", s.landing().Status, protocol.LandingProposed)

			s.github.With(func(g *githubtest.State) {
				g.Jobs = append(g.Jobs, githubtest.Job{Commit: pushedCommit, Name: "unit", Conclusion: "failure",
					Log: "2026-06-10T12:00:00.1234567Z FAIL TestCoupon\n2026-06-10T12:00:01.0000000Z ##[error]exit code 1\n" + strings.Repeat("cleaning up\n", 1000)})
			})
			s.says("went back")
			held := s.runner.Claim(s.task)
			ground := Call(s.runner, protocol.ChangesGroundwork, held.Fence())
			Equal(t, "cause", ground.Returned, "CI failed on its pull request")
			Equal(t, "log", ground.ReturnedLog, "== unit: failure\nFAIL TestCoupon\n##[error]exit code 1\n")
			Equal(t, "failures", held.Failures, 0)
			Call(s.runner, protocol.TasksRelease, protocol.Release{Fence: held.Fence()})

			// GitHub still shows the old head, whose CI must not count against the new one.
			s.propose(otherCommit)
			s.says("not the commit that Delta pushed")
			s.github.With(func(g *githubtest.State) { g.Tip = func(string) string { return otherCommit } })
			s.waitsWithNoTrouble()
		})
	}
}

func TestWhatBecomesOfAnOpenPullRequest(t *testing.T) {
	foreignHead := func(g *githubtest.State) { g.Tip = func(string) string { return otherCommit } }
	for name, c := range map[string]struct {
		change func(*githubtest.State)
		status protocol.LandingStatus
		saying string
	}{
		"it conflicts":      {func(g *githubtest.State) { g.Pulls[0].Mergeable = new(false) }, protocol.LandingReturned, "conflicts with main"},
		"it is closed":      {func(g *githubtest.State) { g.Pulls[0].State = "closed" }, protocol.LandingProposed, "closed without being merged"},
		"it is redirected":  {func(g *githubtest.State) { g.Pulls[0].Base.Ref = "next" }, protocol.LandingProposed, "not for the branch main"},
		"somebody pushes":   {foreignHead, protocol.LandingProposed, "not the commit that Delta pushed"},
		"the token expires": {func(g *githubtest.State) { g.Refuse = http.StatusUnauthorized }, protocol.LandingProposed, "check github_token"},
		"another head is merged": {func(g *githubtest.State) {
			g.Pulls[0].Head.SHA = otherCommit
			g.Pulls[0].Merge(mergeCommit)
		}, protocol.LandingWaits, "changed and then merged"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, githubtest.Token, onGitHub)
			s.propose(pushedCommit)
			s.waitsWithNoTrouble()
			s.github.With(c.change)
			s.says(c.saying)
			Equal(t, "status", s.landing().Status, c.status)
			if c.status.Pending() {
				Contains(t, string(Call(s.Operator, protocol.InboxList, protocol.None{})[0].Ref), c.saying)
			}
		})
	}
}

func TestAPullRequestThatCannotBeOpenedSaysWhy(t *testing.T) {
	for saying, c := range map[string]struct {
		token, remote string
		before        func(*githubtest.State)
	}{
		"has no github_token":          {"", onGitHub, func(*githubtest.State) {}},
		"evidence repo --github":       {githubtest.Token, "https://example.com/acme/shop", func(*githubtest.State) {}},
		"right to write pull requests": {githubtest.Token, onGitHub, func(g *githubtest.State) { g.RefuseWrites = http.StatusForbidden }},
		"its head is invalid":          {githubtest.Token, onGitHub, func(g *githubtest.State) { g.Tip = func(string) string { return "" } }},
	} {
		t.Run(saying, func(t *testing.T) {
			s := newScene(t, c.token, c.remote)
			s.github.With(c.before)
			s.propose(pushedCommit)
			s.says(saying)

			// A person mends that, and opens it by hand.
			Call(s.Operator, protocol.EvidenceSetRepository, protocol.Repository{ProjectID: "shop", GitHub: "acme/shop"})
			s.github.With(func(g *githubtest.State) {
				g.Tip = func(string) string { return pushedCommit }
				branch := "delta/1-" + string(s.task.ID[:8])
				g.Pulls = []*githubtest.Pull{{Number: 1, Address: firstPull, State: "open", Head: githubtest.Side{Ref: branch}, Base: githubtest.Side{Ref: "main"}}}
			})
			s.waitsWithNoTrouble()
		})
	}
}
