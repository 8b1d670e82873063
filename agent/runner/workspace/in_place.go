package workspace

import (
	"context"
	"io"
	"slices"
	"strings"
)

// Shared is a checkout that a command works in as it is, and in which others may commit too.
type Shared struct {
	// Env makes git mark the command's commits in the reflog.
	Env []string

	repository *Repository
	mark       string
	before     string // HEAD at the start, or "" in a repository with no commit
}

// InPlace notes the state of the checkout that holds dir. The mark must be unique to the run.
func InPlace(ctx context.Context, dir, mark string) (*Shared, error) {
	r, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	before, _ := r.Git().Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	r.BaseRef = before
	return &Shared{Env: []string{"GIT_REFLOG_ACTION=" + mark}, repository: r, mark: mark, before: before}, ctx.Err()
}

// Save describes the command's commits. It commits nothing, and moves no ref. Where the commits of others lie between
// them, no one diff is the command's, and Base is Head.
func (s *Shared) Save(ctx context.Context) (Change, error) {
	r := s.repository
	head, _ := r.Git().Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	change := Change{Base: head, Head: head}
	if head == "" || head == s.before {
		return change, ctx.Err()
	}
	change.Branch, _ = r.Git().Run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	reflog, err := r.Git().Run(ctx, "log", "--walk-reflogs", "--format=%H %gs", "HEAD", "--")
	if err != nil {
		return Change{}, err
	}
	// Of a commit's entries the oldest says who made it.
	own := map[string]bool{}
	for line := range strings.SplitSeq(reflog, "\n") {
		commit, action, _ := strings.Cut(line, " ")
		rest, marked := strings.CutPrefix(action, s.mark)
		own[commit] = marked && (rest == "" || rest[0] == ':' || rest[0] == ' ')
	}
	commits, _, err := r.commits(ctx, head, including(nil, s.before))
	if err != nil {
		return Change{}, err
	}
	change.Commits = slices.DeleteFunc(commits, func(commit Commit) bool { return !own[commit.Hash] })
	if len(change.Commits) == 0 {
		return change, nil
	}

	newest, oldest := change.Commits[0].Hash, change.Commits[len(change.Commits)-1].Hash
	base, err := r.Store.Commit(ctx, oldest+"^")
	if err != nil {
		return Change{}, err
	}
	between, _, err := r.commits(ctx, newest, including(nil, base))
	if err != nil || len(between) != len(change.Commits) {
		return change, err
	}
	if base == "" {
		base, err = r.emptyCommit(ctx)
		if err != nil {
			return Change{}, err
		}
	}
	change.Base, change.Head = base, newest
	return r.counted(ctx, change)
}

// emptyCommit is what a repository's first commit is compared with.
func (r *Repository) emptyCommit(ctx context.Context) (string, error) {
	tree, err := r.Store.Objects.Run(ctx, "mktree")
	if err != nil {
		return "", err
	}
	return r.Store.Objects.Dated("0").CommitTree(ctx, tree, "Nothing")
}

// Diff is [Repository.Diff].
func (s *Shared) Diff(ctx context.Context, base, head string, out io.Writer) error {
	return s.repository.Diff(ctx, base, head, out)
}

// Bundle is [Repository.Bundle].
func (s *Shared) Bundle(ctx context.Context, base, head string, out io.Writer) error {
	return s.repository.Bundle(ctx, base, head, out)
}
