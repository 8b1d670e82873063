package evidence

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"delta/protocol"
	"delta/store/clock"
)

const (
	maxReplyBytes = 16 << 20
	pageSize      = 100
	maxPages      = 30
	longestPause  = 2 * time.Hour
)

// gitHub calls the REST API. Every path is a repository that an operator named, followed by a parsed [reference].
type gitHub struct {
	api    *url.URL
	token  string
	client *http.Client
	clock  clock.Clock

	replies     replyCache
	pausedUntil atomic.Int64 // a protocol.Time; GitHub bans those who go on calling past its limit
}

func newGitHub(address, token string, clock clock.Clock) (*gitHub, error) {
	api, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || !isWeb(api) || api.Host == "" {
		return nil, fmt.Errorf("github_api must be an address such as https://api.github.com, not %q", address)
	}
	// A repository that was renamed redirects within the API.
	return &gitHub{api: api, token: token, clock: clock, client: webClient(func(next *url.URL) error {
		if next.Scheme != api.Scheme || next.Host != api.Host {
			return unreachable("GitHub redirected the lookup away from its API")
		}
		return nil
	})}, nil
}

func (g *gitHub) servesPagesAt(host string) bool {
	return strings.EqualFold(host, "github.com") || strings.EqualFold(host, strings.TrimPrefix(g.api.Host, "api."))
}

// newRequest makes one for a path below a repository.
func (g *gitHub) newRequest(ctx context.Context, method, repository, path string, body io.Reader) (*http.Request, error) {
	if until := protocol.Time(g.pausedUntil.Load()); until > g.clock.Now() {
		return nil, rateLimited(until)
	}
	request, err := http.NewRequestWithContext(ctx, method, g.api.String()+"/repos/"+repository+"/"+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Accept": {"application/vnd.github+json"}, "User-Agent": {userAgent()}, "X-Github-Api-Version": {"2022-11-28"}}
	if g.token != "" {
		request.Header.Set("Authorization", "Bearer "+g.token)
	}
	return request, nil
}

// send returns a response with status 200 or another that is expected. The caller closes its body.
func (g *gitHub) send(request *http.Request, repository string, expected ...int) (*http.Response, error) {
	response, err := g.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK || slices.Contains(expected, response.StatusCode) {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	if until := g.limitEnd(response); until != 0 {
		g.pausedUntil.Store(int64(until))
		return nil, rateLimited(until)
	}
	switch response.StatusCode {
	case http.StatusNotFound:
		return nil, hidden("GitHub shows no such thing in %s; it answers the same where the daemon's token has no access", repository)
	case http.StatusUnprocessableEntity:
		return nil, unreachable("GitHub has no such commit in %s; it may not have been pushed yet", repository)
	case http.StatusUnauthorized:
		return nil, unreachable("GitHub refused the daemon with status 401; check github_token")
	case http.StatusForbidden:
		return nil, hidden("GitHub refused the daemon with status 403; check the permissions of github_token")
	default:
		return nil, unreachable("GitHub answered with status %d", response.StatusCode)
	}
}

// limitEnd says when calls may go on, for a refusal that is due to a rate limit.
func (g *gitHub) limitEnd(refusal *http.Response) protocol.Time {
	if refusal.StatusCode != http.StatusForbidden && refusal.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	now := g.clock.Now()
	pause := time.Minute
	body, _ := io.ReadAll(io.LimitReader(refusal.Body, 1<<10))
	if seconds, err := strconv.ParseInt(refusal.Header.Get("Retry-After"), 10, 32); err == nil {
		pause = time.Duration(seconds) * time.Second
	} else if refusal.Header.Get("X-Ratelimit-Remaining") == "0" {
		reset, _ := strconv.ParseInt(refusal.Header.Get("X-Ratelimit-Reset"), 10, 64)
		pause = max(pause, time.Unix(reset, 0).Sub(now.Time()))
	} else if refusal.StatusCode == http.StatusForbidden && !strings.Contains(string(body), "rate limit") {
		return 0
	}
	return now.Add(min(pause, longestPause))
}

func rateLimited(until protocol.Time) finding {
	limited := unreachable("GitHub's rate limit is used up until %s", until.Time().Format("15:04 MST"))
	limited.notBefore = until
	return limited
}

// get decodes one reply, and reports whether another page follows it.
func (g *gitHub) get(ctx context.Context, repository, path string, into any) (more bool, err error) {
	request, err := g.newRequest(ctx, http.MethodGet, repository, path, nil)
	if err != nil {
		return false, err
	}
	answer := g.replies.recall(request.URL.String())
	if answer.etag != "" {
		request.Header.Set("If-None-Match", answer.etag)
	}
	response, err := g.send(request, repository, http.StatusNotModified)
	if err != nil {
		return false, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusOK {
		answer = reply{etag: response.Header.Get("ETag"), more: strings.Contains(response.Header.Get("Link"), `rel="next"`)}
		answer.body, err = io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
		if err != nil {
			return false, err
		}
		g.replies.remember(request.URL.String(), answer)
	}
	return answer.more, json.Unmarshal(answer.body, into)
}

// eachPage reads a paged reply. It counts the pages itself, so that no header can send the token elsewhere.
func eachPage[Page any](ctx context.Context, g *gitHub, repository, path string, read func(Page)) error {
	separator := "?"
	if strings.Contains(path, "?") {
		separator = "&"
	}
	for number := 1; number <= maxPages; number++ {
		var page Page
		more, err := g.get(ctx, repository, fmt.Sprintf("%s%sper_page=%d&page=%d", path, separator, pageSize, number), &page)
		if err != nil {
			return err
		}
		read(page)
		if !more {
			return nil
		}
	}
	return finding{check: protocol.Unreachable, reason: fmt.Sprintf("GitHub's answer runs to more than %d pages", maxPages)}
}

func (g *gitHub) diff(ctx context.Context, repository, path string) (protocol.Diff, error) {
	request, err := g.newRequest(ctx, http.MethodGet, repository, path, nil)
	if err != nil {
		return protocol.Diff{}, err
	}
	request.Header.Set("Accept", "application/vnd.github.diff")
	response, err := g.send(request, repository)
	if err != nil {
		return protocol.Diff{}, err
	}
	defer func() { _ = response.Body.Close() }()
	return readDiff(response.Body)
}
