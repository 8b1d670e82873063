package evidence

import (
	"context"
	"fmt"
	"strings"
	"time"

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
		c.hash = page.SHA
		c.dated = page.Commit.Committer.Date
		c.files += len(page.Files)
		for _, file := range page.Files {
			c.added += file.Additions
			c.removed += file.Deletions
		}
	})
	if err != nil {
		return commit{}, err
	}
	if !strings.HasPrefix(c.hash, digits) {
		return commit{}, onlyABranch
	}
	return c, nil
}

func (l lookup) pullNumber(text string) (uint64, error) {
	if l.repository.GitHub == "" {
		return 0, noGitHub
	}
	ref, ok := l.parsePull(text)
	if !ok {
		return 0, notAPull
	}
	return ref.number, nil
}

func (l lookup) pullDiff(ctx context.Context, text string) (protocol.Diff, error) {
	number, err := l.pullNumber(text)
	if err != nil {
		return protocol.Diff{}, err
	}
	return l.github.diff(ctx, l.repository.GitHub, fmt.Sprint("pulls/", number))
}

func (l lookup) checkPull(ctx context.Context, text string) finding {
	var pull struct {
		State    string    `json:"state"`
		Draft    bool      `json:"draft"`
		Merged   bool      `json:"merged"`
		MergedAt time.Time `json:"merged_at"`
	}
	number, err := l.pullNumber(text)
	if err != nil {
		return failed(err)
	}
	if _, err := l.github.get(ctx, l.repository.GitHub, fmt.Sprint("pulls/", number), &pull); err != nil {
		return failed(err)
	}
	name := fmt.Sprintf("pull request %s#%d", l.repository.GitHub, number)
	switch {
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
