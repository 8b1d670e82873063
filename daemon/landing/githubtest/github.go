// Package githubtest is a local server that treats the pull requests of acme/shop as GitHub documents.
package githubtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
)

// Token is the one that the server accepts.
const Token = "made-up-token-for-tests"

// Side is the head or the base of a pull request.
type Side struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

// Pull is a pull request.
type Pull struct {
	Number      int     `json:"number"`
	Address     string  `json:"html_url"`
	Title       string  `json:"title"`
	State       string  `json:"state"`
	MergedAt    *string `json:"merged_at"`
	MergeCommit string  `json:"merge_commit_sha"`
	Mergeable   *bool   `json:"mergeable"`
	Head        Side    `json:"head"`
	Base        Side    `json:"base"`
}

// Merge closes it as merged.
func (p *Pull) Merge(commit string) {
	p.State, p.MergedAt, p.MergeCommit = "closed", new("2026-06-10T12:30:00Z"), commit
}

// Job is a finished job of GitHub Actions.
type Job struct{ Commit, Name, Conclusion, Log string }

// State is what the server knows.
type State struct {
	Pulls []*Pull
	Jobs  []Job
	// Tip returns the commit of a branch, or "".
	Tip func(branch string) string
	// Refuse is the status for every request, and RefuseWrites for those that are not GET.
	Refuse, RefuseWrites int
	// FineGrained keeps check runs from the token.
	FineGrained bool
	// Of all Requests, those that are not answered with 304 are Counted against the rate limit.
	Requests, Counted int
}

// Server is the API.
type Server struct {
	URL   string
	mu    sync.Mutex
	state State
}

// With gives access to the state.
func (s *Server) With(use func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(&s.state)
}

// Start serves until the test ends.
func Start(t testing.TB, tip func(branch string) string) *Server {
	s := &Server{state: State{Tip: tip}}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to the storage of logs")
		}
		id, _ := strconv.Atoi(r.FormValue("job"))
		s.With(func(state *State) { _, _ = fmt.Fprint(w, state.Jobs[id-1].Log) })
	}))
	t.Cleanup(storage.Close)

	mux := http.NewServeMux()
	route := func(method, path string, answer func(*State, *http.Request) (int, any)) {
		mux.HandleFunc(method+" /repos/acme/shop/"+path, func(w http.ResponseWriter, r *http.Request) {
			s.With(func(state *State) { state.serve(w, r, answer) })
		})
	}
	route("GET", "pulls", (*State).list)
	route("POST", "pulls", (*State).open)
	route("GET", "pulls/{id}", (*State).get)
	route("GET", "commits/{sha}/check-runs", (*State).checkRuns)
	route("GET", "commits/{sha}/status", func(_ *State, r *http.Request) (int, any) {
		return http.StatusOK, object{"state": "pending", "sha": r.PathValue("sha"), "statuses": []object{}}
	})
	route("GET", "actions/runs", func(state *State, r *http.Request) (int, any) {
		return http.StatusOK, object{"workflow_runs": state.runsOn(r.FormValue("head_sha"))}
	})
	route("GET", "actions/runs/{id}/jobs", func(state *State, r *http.Request) (int, any) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		return http.StatusOK, object{"jobs": []object{state.run(id)}}
	})
	mux.HandleFunc("GET /repos/acme/shop/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, storage.URL+"?job="+r.PathValue("id"), http.StatusFound)
	})
	api := httptest.NewServer(mux)
	t.Cleanup(api.Close)
	s.URL = api.URL
	return s
}

type object = map[string]any

func (s *State) serve(w http.ResponseWriter, r *http.Request, answer func(*State, *http.Request) (int, any)) {
	s.Requests++
	status, reply := s.Refuse, any(object{"message": "Refused"})
	if r.Method != http.MethodGet && status == 0 {
		status = s.RefuseWrites
		if r.Header.Get("Authorization") != "Bearer "+Token {
			status = http.StatusUnauthorized
		}
	}
	if status == 0 {
		status, reply = answer(s, r)
	}
	body, _ := json.Marshal(reply)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
	w.Header().Set("ETag", etag)
	if status == http.StatusOK && r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	s.Counted++
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// current moves an open pull request's head to its branch's tip.
func (s *State) current(pull *Pull) Pull {
	if pull.State == "open" {
		pull.Head.SHA = s.Tip(pull.Head.Ref)
	}
	return *pull
}

func (s *State) list(r *http.Request) (int, any) {
	listed := []Pull{}
	for _, pull := range slices.Backward(s.Pulls) {
		if "acme:"+pull.Head.Ref == r.FormValue("head") && (pull.State == "open" || r.FormValue("state") == "all") {
			shown := s.current(pull)
			shown.Mergeable = nil
			listed = append(listed, shown)
		}
	}
	return http.StatusOK, listed
}

func (s *State) get(r *http.Request) (int, any) {
	number, _ := strconv.Atoi(r.PathValue("id"))
	if number < 1 || number > len(s.Pulls) {
		return http.StatusNotFound, object{"message": "Not Found"}
	}
	return http.StatusOK, s.current(s.Pulls[number-1])
}

func (s *State) open(r *http.Request) (int, any) {
	var wanted struct{ Title, Head, Base string }
	if json.NewDecoder(r.Body).Decode(&wanted) != nil {
		return http.StatusBadRequest, object{"message": "Problems parsing JSON"}
	}
	invalid := func(cause object) (int, any) {
		return http.StatusUnprocessableEntity, object{"message": "Validation Failed", "errors": []object{cause}}
	}
	if s.Tip(wanted.Head) == "" {
		return invalid(object{"resource": "PullRequest", "field": "head", "code": "invalid"})
	}
	if slices.ContainsFunc(s.Pulls, func(pull *Pull) bool { return pull.State == "open" && pull.Head.Ref == wanted.Head }) {
		return invalid(object{"resource": "PullRequest", "code": "custom", "message": "A pull request already exists for acme:" + wanted.Head + "."})
	}
	number := len(s.Pulls) + 1
	pull := &Pull{Number: number, Address: fmt.Sprint("https://github.com/acme/shop/pull/", number), Title: wanted.Title, State: "open",
		MergeCommit: fmt.Sprintf("%040d", 0), Head: Side{Ref: wanted.Head}, Base: Side{Ref: wanted.Base}}
	s.Pulls = append(s.Pulls, pull)
	return http.StatusCreated, s.current(pull)
}

func (s *State) checkRuns(r *http.Request) (int, any) {
	if s.FineGrained {
		return http.StatusForbidden, object{"message": "Resource not accessible by personal access token"}
	}
	return http.StatusOK, object{"check_runs": s.runsOn(r.PathValue("sha"))}
}

// run describes a job, its check run and its workflow's run, which here all have one number.
func (s *State) run(id int) object {
	job := s.Jobs[id-1]
	return object{"id": id, "name": job.Name, "head_sha": job.Commit, "status": "completed", "conclusion": job.Conclusion,
		"workflow_id": id, "check_suite_id": id, "check_suite": object{"id": id}, "app": object{"slug": "github-actions"}}
}

func (s *State) runsOn(commit string) []object {
	runs := []object{}
	for i, job := range s.Jobs {
		if job.Commit == commit {
			runs = append(runs, s.run(i+1))
		}
	}
	return runs
}
