package landing

import (
	"context"
	"fmt"
	"strings"
	"time"

	"delta/agent/runner/workspace"
)

const networkLimit = 10 * time.Minute

// upstreamBase is the base branch on the remote. The person's own copy, and what they have not pushed, play no part.
type upstreamBase struct {
	repository *workspace.Repository
	at         string
}

func (u *upstreamBase) name() string { return u.repository.Upstream.String() }

func (u *upstreamBase) read(ctx context.Context) (string, error) {
	var err error
	u.at, err = fetchUpstream(ctx, u.repository)
	return u.at, err
}

func (u *upstreamBase) obstacles(context.Context, string) ([]string, error) { return nil, nil }

func (u *upstreamBase) move(ctx context.Context, commit string) error {
	// The remote refuses a push if it has gone ahead, but not if somebody has taken commits off it.
	if err := u.checkUnmoved(ctx); err != nil {
		return err
	}
	pushErr := push(ctx, u.repository, commit, u.repository.Upstream.Ref)
	if pushErr == nil {
		u.at = commit
		return nil
	}
	// It may have lost a race, or have arrived although its answer did not.
	now, err := fetchUpstream(ctx, u.repository)
	if err == nil && now != u.at {
		return errMoved
	}
	return pushErr
}

func (u *upstreamBase) checkUnmoved(ctx context.Context) error {
	now, err := fetchUpstream(ctx, u.repository)
	if err == nil && now != u.at {
		return errMoved
	}
	return err
}

func fetchUpstream(ctx context.Context, r *workspace.Repository) (string, error) {
	if r.Upstream.Remote == "" {
		return "", fmt.Errorf("%s has no upstream to push to: set one with `git push -u origin %[1]s`, and start the runner again", r.Base)
	}
	err := r.Fetch(ctx)
	if err != nil && strings.Contains(err.Error(), "cannot lock ref") {
		err = r.Fetch(ctx) // another git was fetching too
	}
	if err != nil {
		return "", fmt.Errorf("%s could not be fetched: %w", r.Upstream, err)
	}
	return r.Store.Commit(ctx, r.Upstream.Tracking)
}

// push never forces. It refuses a commit that names a submodule's commit which only this machine has.
func push(ctx context.Context, r *workspace.Repository, commit, ref string) error {
	ctx, cancel := context.WithTimeout(ctx, networkLimit)
	defer cancel()
	remote := r.Upstream.Remote
	err := r.Git().WithSettings("remote."+remote+".mirror=false", "advice.pushUpdateRejected=false").
		Do(ctx, "push", "--quiet", "--no-verify", "--no-follow-tags", "--recurse-submodules=check", "--", remote, commit+":"+ref)
	if err != nil {
		return fmt.Errorf("the push to %s of %s was refused: %w", strings.TrimPrefix(ref, "refs/heads/"), remote, err)
	}
	return nil
}
