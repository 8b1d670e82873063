package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"delta/protocol"
)

type commitPage struct {
	SHA    string `json:"sha"`
	Commit struct {
		Committer struct {
			Date time.Time `json:"date"`
		} `json:"committer"`
	} `json:"commit"`
	Files []struct {
		Additions int `json:"additions"`
		Deletions int `json:"deletions"`
	} `json:"files"`
}

func (l lookup) gitHubCommit(ctx context.Context, digits string) (commit, error) {
	c := commit{place: "on GitHub"}
	err := eachPage(ctx, l.github, l.repository.GitHub, "commits/"+digits, func(page commitPage) {
		c.hash, c.dated, c.files = page.SHA, page.Commit.Committer.Date, c.files+len(page.Files)
		for _, file := range page.Files {
			c.added, c.removed = c.added+file.Additions, c.removed+file.Deletions
		}
	})
	if err == nil && !strings.HasPrefix(c.hash, digits) {
		err = unreachable("GitHub has a branch or tag of that name, but no such commit")
	}
	return c, err
}

func (l lookup) pullPath(text string) (number uint64, path string, err error) {
	ref, ok := l.parsePull(text)
	switch {
	case l.repository.GitHub == "":
		err = noGitHub
	case !ok:
		err = notAPull
	}
	return ref.number, fmt.Sprint("pulls/", ref.number), err
}

func (l lookup) pullDiff(ctx context.Context, text string) (protocol.Diff, error) {
	_, path, err := l.pullPath(text)
	if err != nil {
		return protocol.Diff{}, err
	}
	return l.github.diff(ctx, l.repository.GitHub, path)
}

func (l lookup) checkPull(ctx context.Context, text string) finding {
	var pull struct {
		State    string    `json:"state"`
		Draft    bool      `json:"draft"`
		Merged   bool      `json:"merged"`
		MergedAt time.Time `json:"merged_at"`
	}
	number, path, err := l.pullPath(text)
	if err == nil {
		_, err = l.github.get(ctx, l.repository.GitHub, path, &pull)
	}
	switch name := fmt.Sprintf("pull request %s#%d", l.repository.GitHub, number); {
	case err != nil:
		return failed(err)
	case pull.Merged && l.began.after(pull.MergedAt):
		return l.began.tooEarly(name+" was merged", pull.MergedAt)
	case pull.Merged:
		return confirmed("%s is merged", name)
	case pull.State == "closed":
		return contradicted("%s was closed without being merged", name)
	case pull.State != "open":
		return unreachable("GitHub gave no known state for %s", name)
	case pull.Draft:
		return confirmed("%s exists as a draft, and is not merged", name)
	default:
		return confirmed("%s is open, and is not merged", name)
	}
}

// ciRun is a workflow run, one of its jobs, a check run or a commit status.
type ciRun struct {
	HeadSHA     string    `json:"head_sha"`
	Status      string    `json:"status"`
	Conclusion  string    `json:"conclusion"`
	State       string    `json:"state"` // a commit status has this instead of the two above
	CompletedAt time.Time `json:"completed_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

type outcome int

const (
	inconclusive outcome = iota
	running
	passed
	didNotPass
	outcomes
)

func (r ciRun) outcome() outcome {
	if r.State == "pending" || r.State == "" && r.Status != "completed" {
		return running
	}
	switch r.State + r.Conclusion {
	case "success":
		return passed
	case "failure", "error", "timed_out", "cancelled", "startup_failure":
		return didNotPass
	default:
		return inconclusive
	}
}

func (r ciRun) ended() time.Time {
	if r.CompletedAt.IsZero() {
		return r.UpdatedAt
	}
	return r.CompletedAt
}

func (l lookup) checkCI(ctx context.Context, text string) finding {
	ref, ok := l.parseRun(text)
	switch {
	case l.repository.GitHub == "":
		return noGitHub
	case !ok:
		return notARun
	case ref.hash != "":
		runs, err := l.runsOfCommit(ctx, ref.hash)
		if err != nil {
			return failed(err)
		}
		return l.judge(fmt.Sprintf("CI on commit %.12s", ref.hash), runs)
	}
	var run ciRun
	if _, err := l.github.get(ctx, l.repository.GitHub, fmt.Sprint(ref.run, "/", ref.number), &run); err != nil {
		return failed(err)
	}
	name := fmt.Sprint("run ", ref.number)
	if head, ok := parseHash(run.HeadSHA); ok {
		name += fmt.Sprintf(" on commit %.12s", head.hash)
	}
	return l.judge(name, []ciRun{run})
}

func (l lookup) runsOfCommit(ctx context.Context, hash string) (runs []ciRun, err error) {
	type page struct {
		CheckRuns []ciRun `json:"check_runs"`
		Statuses  []ciRun `json:"statuses"`
	}
	for _, list := range []string{"/check-runs", "/status"} {
		if err := eachPage(ctx, l.github, l.repository.GitHub, "commits/"+hash+list, func(p page) {
			runs = append(append(runs, p.CheckRuns...), p.Statuses...)
		}); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func (l lookup) judge(name string, runs []ciRun) finding {
	var count [outcomes]int
	var ended time.Time
	for _, run := range runs {
		if count[run.outcome()]++; run.ended().After(ended) {
			ended = run.ended()
		}
	}
	share := func(o outcome) string {
		if len(runs) == 1 {
			return ""
		}
		return fmt.Sprintf(" (%d of %s)", count[o], english.Plural(len(runs), "check", ""))
	}
	switch {
	case len(runs) == 0:
		return unreachable("%s has no checks", name)
	case count[didNotPass] > 0:
		return contradicted("%s failed or was cancelled%s", name, share(didNotPass))
	case count[running] > 0:
		return unreachable("%s has not finished%s", name, share(running))
	case count[passed] == 0:
		return unreachable("%s neither passed nor failed", name)
	case l.began.after(ended):
		return l.began.tooEarly(name+" finished", ended)
	default:
		return confirmed("%s passed%s", name, share(passed))
	}
}
