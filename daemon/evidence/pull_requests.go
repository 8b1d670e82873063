package evidence

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"delta/protocol"
)

// PullRequests opens and reads those of one repository, for landing. It shares the token and the rate limit of the checks.
type PullRequests struct {
	github     *gitHub
	repository string
}

// PullRequest is what GitHub says of one.
type PullRequest struct {
	Number      int64     `json:"number"`
	Address     string    `json:"html_url"`
	State       string    `json:"state"` // open or closed
	MergedAt    string    `json:"merged_at"`
	MergeCommit string    `json:"merge_commit_sha"` // a trial merge, until it is merged
	Mergeable   *bool     `json:"mergeable"`        // null in a list, and while GitHub works it out
	Head        PulledRef `json:"head"`
	Base        PulledRef `json:"base"`
}

// PulledRef is one side of a pull request.
type PulledRef struct {
	Branch string `json:"ref"`
	Commit string `json:"sha"`
}

// Merged reports whether it has been. One that is closed need not be.
func (p PullRequest) Merged() bool { return p.MergedAt != "" }

// NewPullRequest asks for a branch to be merged into another of the same repository.
type NewPullRequest struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
}

// Explain says why a call to GitHub failed, without an address or the token.
func Explain(err error) string { return failed(err).reason }

var ownerAndName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// PullRequests returns those of the repository that an operator named, or else of the one remote that is on GitHub.
func (c *Checker) PullRequests(named string, remotes []string) (PullRequests, error) {
	if named != "" {
		return PullRequests{github: c.github, repository: named}, nil
	}
	var found []string
	for _, remote := range remotes {
		host, repository, _ := strings.Cut(protocol.CanonicalRemote(remote), "/")
		if c.github.hosts(host) && ownerAndName.MatchString(repository) && !slices.Contains(found, repository) {
			found = append(found, repository)
		}
	}
	if len(found) != 1 {
		return PullRequests{}, unchecked("the project's remotes do not name one repository on GitHub; name it with: deltad evidence repo --github OWNER/NAME")
	}
	return PullRequests{github: c.github, repository: found[0]}, nil
}

// hosts reports whether this API serves the repositories of a remote's host.
func (g *gitHub) hosts(host string) bool {
	return strings.EqualFold(strings.TrimPrefix(host, "ssh."), strings.TrimPrefix(g.api.Hostname(), "api."))
}

// OfBranch lists those that are or were from a branch, newest first.
func (p PullRequests) OfBranch(ctx context.Context, branch string) ([]PullRequest, error) {
	owner, _, _ := strings.Cut(p.repository, "/")
	var listed []PullRequest
	_, err := p.github.get(ctx, p.repository, "pulls?state=all&head="+url.QueryEscape(owner+":"+branch), &listed)
	// GitHub drops a filter that it cannot use, as after the owner was renamed.
	return slices.DeleteFunc(listed, func(pull PullRequest) bool { return pull.Head.Branch != branch }), err
}

// Get reads one.
func (p PullRequests) Get(ctx context.Context, number int64) (PullRequest, error) {
	var pull PullRequest
	_, err := p.github.get(ctx, p.repository, fmt.Sprint("pulls/", number), &pull)
	return pull, err
}

// Open makes one.
func (p PullRequests) Open(ctx context.Context, wanted NewPullRequest) (PullRequest, error) {
	if p.github.token == "" {
		return PullRequest{}, unchecked("the daemon has no github_token to open a pull request with; set one, or open it yourself from the branch %s", wanted.Head)
	}
	body, err := json.Marshal(wanted)
	if err != nil {
		return PullRequest{}, err
	}
	request, err := p.github.newRequest(ctx, http.MethodPost, p.repository, "pulls", bytes.NewReader(body))
	if err != nil {
		return PullRequest{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := p.github.send(request, p.repository, http.StatusCreated, http.StatusUnprocessableEntity)
	if isHidden(err) {
		return PullRequest{}, hidden("GitHub does not let the daemon open a pull request in %s; github_token needs the right to write pull requests there", p.repository)
	}
	if err != nil {
		return PullRequest{}, err
	}
	defer func() { _ = response.Body.Close() }()
	answer := io.LimitReader(response.Body, maxReplyBytes)
	if response.StatusCode == http.StatusUnprocessableEntity {
		return PullRequest{}, unreachable("GitHub refused a pull request from %s to %s in %s: %s", wanted.Head, wanted.Base, p.repository, objection(answer))
	}
	var pull PullRequest
	err = json.UnmarshalRead(answer, &pull)
	return pull, err
}

// objection reads the answer that goes with status 422.
func objection(answer io.Reader) string {
	var refusal struct {
		Errors []struct {
			Field   string `json:"field"`
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"errors"`
	}
	if json.UnmarshalRead(answer, &refusal) != nil || len(refusal.Errors) == 0 {
		return "it gave no cause"
	}
	first := refusal.Errors[0]
	if first.Message == "" {
		first.Message = "its " + first.Field + " is " + first.Code
	}
	return fmt.Sprintf("%.150q", first.Message)
}
