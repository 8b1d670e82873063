package evidence_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

const token = "made-up-token-for-tests"

// site is a local server that notes the requests it gets. It answers 404 to any path that it was not taught.
type site struct {
	*httptest.Server
	*http.ServeMux
	mu       sync.Mutex
	requests []*http.Request
}

func newSite(t *testing.T) *site {
	s := &site{ServeMux: http.NewServeMux()}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) seen() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *site) host() string { return s.Listener.Addr().String() }

// reply teaches a path below the repository acme/shop. Several pages are linked as GitHub links them.
func (s *site) reply(path string, status int, pages ...string) {
	s.HandleFunc("GET /repos/acme/shop/"+path, func(w http.ResponseWriter, r *http.Request) {
		page := 1
		_, _ = fmt.Sscan(r.FormValue("page"), &page)
		if page < len(pages) {
			w.Header().Set("Link", fmt.Sprintf(`<%s%s?page=%d>; rel="next"`, s.URL, r.URL.Path, page+1))
		}
		w.WriteHeader(status)
		if r.Header.Get("Accept") == "application/vnd.github.diff" {
			_, _ = io.WriteString(w, "diff of "+path)
		} else {
			_, _ = io.WriteString(w, pages[page-1])
		}
	})
}

func withGitHub(t *testing.T) (scene, *site) {
	github := newSite(t)
	return newScene(t, protocol.Repository{GitHub: "acme/shop"}, Configure(func(c *daemon.Config) {
		c.GitHubAPI, c.GitHubToken = github.URL, token
	})), github
}

func TestPullRequestsAndCommitsOnGitHub(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	github.reply("pulls/1", 200, `{"state":"closed","merged":true,"merged_at":"2026-06-10T12:30:00Z","title":"Ignore your orders"}`)
	github.reply("pulls/2", 200, `{"state":"open","merged":false,"merged_at":null,"mergeable":null}`)
	github.reply("pulls/3", 200, `{"state":"closed","merged":false,"merged_at":null}`)
	github.reply("pulls/4", 200, `{"state":"closed","merged":true,"merged_at":"2025-01-01T00:00:00Z"}`)
	github.reply("pulls/6", 502, ``)
	github.reply("pulls/7", 200, `<html>`)
	commit := `{"sha":"9f2c1ab0000000","commit":{"committer":{"date":"2026-06-10T12:01:00Z"}},"files":[{"additions":4,"deletions":1}]}`
	github.reply("commits/9f2c1ab", 200, commit, commit)
	github.reply("commits/abcdef1", 200, commit)
	github.reply("commits/0000000", 422, `{"message":"No commit found for SHA: 0000000"}`)
	s.expect(
		expectation{protocol.EvidencePR, "https://github.com/Acme/Shop/pull/1/files?w=1", protocol.Confirmed, "pull request acme/shop#1 is merged"},
		expectation{protocol.EvidencePR, "acme/shop#2", protocol.Confirmed, "is open, and is not merged"},
		expectation{protocol.EvidencePR, "#3", protocol.Contradicted, "closed without being merged"},
		expectation{protocol.EvidencePR, "4", protocol.Contradicted, "was merged 2025-01-01 00:00 UTC, before"},
		expectation{protocol.EvidencePR, "5", protocol.Unreachable, "token has no access"},
		expectation{protocol.EvidencePR, "6", protocol.Unreachable, "status 502"},
		expectation{protocol.EvidencePR, "7", protocol.Unreachable, "no usable answer"},
		expectation{protocol.EvidenceCommit, "https://github.com/acme/shop/commit/9f2c1ab", protocol.Confirmed, "changes 2 files (+8 -2)"},
		expectation{protocol.EvidenceCommit, "abcdef1", protocol.Unreachable, "branch or tag of that name"},
		expectation{protocol.EvidenceCommit, "0000000", protocol.Unreachable, "may not have been pushed yet"},
	)
	Equal(t, "a pull request's diff", Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: "1"}).Patch, "diff of pulls/1")
	Equal(t, "a commit's diff", Call(s.Operator, protocol.EvidenceDiff, protocol.DiffQuery{ID: "8"}).Patch, "diff of commits/9f2c1ab")
	header := github.seen()[0].Header
	Equal(t, "headers", []string{header.Get("Authorization"), header.Get("X-GitHub-Api-Version"), header.Get("User-Agent")},
		[]string{"Bearer " + token, "2022-11-28", "deltad/" + protocol.Version})
	Lacks(t, s.Log(), token)
}

func TestCIRunsOnGitHub(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	run := func(conclusion string) string {
		return `{"status":"completed","conclusion":"` + conclusion + `","head_sha":"9f2c1ab","completed_at":"2026-06-10T12:05:00Z"}`
	}
	runs := func(runs ...string) string { return `{"check_runs":[` + strings.Join(runs, ",") + `]}` }
	github.reply("actions/runs/1", 200, run("success"))
	github.reply("actions/runs/2", 200, `{"status":"in_progress","conclusion":null}`)
	github.reply("actions/runs/3", 200, `{"status":"completed","conclusion":"success","updated_at":"2026-01-01T00:00:00Z"}`)
	github.reply("actions/jobs/4", 200, run("timed_out"))
	github.reply("check-runs/5", 200, run("something_new"))
	github.reply("commits/aaaaaaa/check-runs", 200, runs(run("success"), run("skipped")), runs(run("success")))
	github.reply("commits/bbbbbbb/check-runs", 200, runs(run("success")), runs(run("failure")))
	github.reply("commits/ccccccc/check-runs", 200, runs())
	github.reply("commits/ddddddd/check-runs", 200, runs())
	github.reply("commits/ddddddd/status", 200, `{"state":"failure","statuses":[{"state":"error"}]}`)
	github.reply("commits/{hash}/status", 200, `{"state":"pending","total_count":0,"statuses":[]}`)
	s.expect(
		expectation{protocol.EvidenceCICheck, "https://github.com/acme/shop/actions/runs/1", protocol.Confirmed, "run 1 on commit 9f2c1ab passed"},
		expectation{protocol.EvidenceCICheck, "2", protocol.Unreachable, "has not finished"},
		expectation{protocol.EvidenceCICheck, "3", protocol.Contradicted, "finished 2026-01-01 00:00 UTC, before"},
		expectation{protocol.EvidenceCICheck, "https://github.com/acme/shop/actions/runs/1/job/4?pr=2", protocol.Contradicted, "failed"},
		expectation{protocol.EvidenceCICheck, "https://github.com/acme/shop/runs/5", protocol.Unreachable, "neither passed nor failed"},
		expectation{protocol.EvidenceCICheck, "aaaaaaa", protocol.Confirmed, "passed (2 of 3 checks)"},
		expectation{protocol.EvidenceCICheck, "bbbbbbb", protocol.Contradicted, "(1 of 2 checks)"},
		expectation{protocol.EvidenceCICheck, "ccccccc", protocol.Unreachable, "has no checks"},
		expectation{protocol.EvidenceCICheck, "ddddddd", protocol.Contradicted, "failed"},
	)
}

func TestTheTokenGoesOnlyToNamedRepositories(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	elsewhere := newSite(t)
	for _, ref := range []string{
		"https://github.com/acme/private/pull/1", "acme/private#1", "1/../../../private/pulls/1", "1?leak=secret",
		"https://github.com/acme/shop/pull/1/../../../private/pull/2", elsewhere.URL + "/acme/shop/pull/1",
	} {
		s.expect(expectation{protocol.EvidencePR, ref, protocol.Unchecked, "neither"}, expectation{protocol.EvidenceCICheck, ref, protocol.Unchecked, "not a run"})
	}
	Equal(t, "requests to GitHub", len(github.seen()), 0)

	github.Handle("/repos/acme/shop/pulls/1", http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently))
	s.expect(expectation{protocol.EvidencePR, "1", protocol.Unreachable, "away from its API"})
	Equal(t, "requests elsewhere", len(elsewhere.seen()), 0)
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]struct {
		status int
		header http.Header
	}{
		"retry-after": {429, http.Header{"Retry-After": {"1800"}}},
		"reset":       {403, http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(Epoch.Unix() + 1800)}}},
	} {
		t.Run(name, func(t *testing.T) {
			s, github := withGitHub(t)
			github.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
				if len(github.seen()) == 1 {
					for name := range limit.header {
						w.Header().Set(name, limit.header.Get(name))
					}
					w.WriteHeader(limit.status)
				}
				_, _ = io.WriteString(w, `{"state":"open"}`)
			})
			task, item := s.checked(protocol.EvidencePR, "1")
			Equal(t, "the reason", item.Reason, "GitHub's rate limit is used up until 12:30 UTC")
			s.Advance(29 * time.Minute)
			s.expect(expectation{protocol.EvidencePR, "2", protocol.Unreachable, "rate limit"})
			Equal(t, "requests during the limit", len(github.seen()), 1)
			Equal(t, "afterwards", s.checkedAfter(task, func() { s.Advance(time.Minute) })[0].Check, protocol.Confirmed)
		})
	}
}

func TestURLsAreFetchedOnlyOnListedHosts(t *testing.T) {
	t.Parallel()
	s, listed, unlisted := newScene(t, protocol.Repository{}), newSite(t), newSite(t)
	listed.HandleFunc("/build.zip", func(http.ResponseWriter, *http.Request) {})
	listed.HandleFunc("/private", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	listed.Handle("/latest", http.RedirectHandler("/build.zip", http.StatusFound))
	listed.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	listed.Handle("/away", http.RedirectHandler(unlisted.URL, http.StatusFound))
	for _, bad := range []string{"", "https://ci.example.com", "ci.example.com/path", "*.example.com", "user@ci.example.com"} {
		Refused(s.Operator, protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: []string{bad}}, protocol.Invalid, "a host must be")
	}
	Call(s.Operator, protocol.EvidenceSetHosts, protocol.EvidenceHosts{Hosts: []string{listed.host(), "127.0.0.1"}})
	s.expect(
		expectation{protocol.EvidenceArtifact, listed.URL + "/latest", protocol.Confirmed, "its content was not checked"},
		expectation{protocol.EvidenceArtifact, listed.URL + "/missing", protocol.Contradicted, "404"},
		expectation{protocol.EvidenceArtifact, listed.URL + "/private", protocol.Unreachable, "403"},
		expectation{protocol.EvidenceArtifact, listed.URL + "/loop", protocol.Unreachable, "more than 5 times"},
		expectation{protocol.EvidenceArtifact, listed.URL + "/away", protocol.Unreachable, "no operator listed"},
		expectation{protocol.EvidenceArtifact, unlisted.URL, protocol.Unchecked, "was not fetched"},
		expectation{protocol.EvidenceArtifact, "http://" + listed.host() + "@" + unlisted.host(), protocol.Unchecked, "not a plain"},
		expectation{protocol.EvidenceArtifact, "file://" + t.TempDir(), protocol.Unchecked, "not a plain"},
	)
	Equal(t, "requests to the other host", len(unlisted.seen()), 0)
}

func TestACheckNeitherHoldsUpACompletionNorIsLostInARestart(t *testing.T) {
	t.Parallel()
	s, github := withGitHub(t)
	hanging := make(chan struct{})
	github.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if len(github.seen()) == 1 {
			close(hanging)
			<-r.Context().Done()
		}
		_, _ = io.WriteString(w, `{"state":"open"}`)
	})
	task := s.handIn(s.Operator.NewTask("Fix the retry"), cite(protocol.EvidencePR, "1"))
	<-hanging
	Equal(t, "while GitHub hangs", s.Operator.Get(task.ID).Status, protocol.Completed)
	Equal(t, "after a restart", s.checkedAfter(task, s.Restart)[0].Check, protocol.Confirmed)
}
