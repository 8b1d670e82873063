package landing

import (
	"context"
	"fmt"
	"strings"
	"time"

	"delta/agent/runner/git"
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

// PushBranch pushes a change as its task's branch, for a pull request. Its error is the context's.
func PushBranch(ctx context.Context, r *workspace.Repository, change Change) (Result, error) {
	result, err := pushBranch(ctx, r, change)
	if err != nil {
		result = Result{Outcome: Waits, Reason: err.Error()}
	}
	result.Task = change.Task
	return result, ctx.Err()
}

func pushBranch(ctx context.Context, r *workspace.Repository, change Change) (Result, error) {
	ref := "refs/heads/" + change.Branch
	if !strings.HasPrefix(change.Branch, workspace.BranchOf("")) || r.Git().Do(ctx, "check-ref-format", ref) != nil {
		return Result{}, fmt.Errorf("%.80q is not a task's branch", change.Branch)
	}
	upstream, err := fetchUpstream(ctx, r)
	if err != nil {
		return Result{}, err
	}
	result, err := confirm(ctx, r, change)
	if err != nil || result.Outcome != "" {
		return result, err
	}
	commit, refusal, err := propose(ctx, r, upstream, change)
	if err != nil || commit == "" {
		return refusal, err
	}
	commit, err = onTopOfRemote(ctx, r, ref, commit, change)
	if err != nil {
		return Result{}, err
	}
	if err := r.Store.Pin(ctx, pushedPrefix(change), commit); err != nil {
		return Result{}, err
	}
	return Result{Outcome: Pushed, Commit: commit}, push(ctx, r, commit, ref)
}

func pushedPrefix(change Change) string { return "refs/delta/pushed/" + change.Branch + "/" }

// propose returns a commit whose pull request shows the accepted diff: the change's head, unless that would publish
// other commits with it, or the person signs theirs.
func propose(ctx context.Context, r *workspace.Repository, upstream string, change Change) (string, Result, error) {
	applied, err := apply(ctx, r.Store, upstream, change)
	if err != nil {
		return "", Result{}, err
	}
	if len(applied.conflicts) > 0 {
		refusal, err := conflictResult(ctx, r.Store, upstream, r.Upstream.String(), change, applied)
		return "", refusal, err
	}
	shared, err := r.Store.MergeBases(ctx, upstream, change.Head)
	if err != nil {
		return "", Result{}, err
	}
	if len(shared) == 1 && shared[0] == change.Base && !r.Enabled("commit.gpgsign") {
		return change.Head, Result{}, nil
	}
	commit, err := commitAsPerson(ctx, r, applied.tree, message(change), upstream)
	return commit, Result{}, err
}

// onTopOfRemote makes a commit descend from what Delta pushed before, which an agent may have rebased since.
func onTopOfRemote(ctx context.Context, r *workspace.Repository, ref, commit string, change Change) (string, error) {
	limited, cancel := context.WithTimeout(ctx, networkLimit)
	defer cancel()
	listing, err := r.Git().Run(limited, "ls-remote", "--", r.Upstream.Remote, ref)
	if err != nil || listing == "" {
		return commit, err
	}
	remote := strings.Fields(listing)[0]
	if included, _ := r.Store.Contains(ctx, commit, remote); included {
		return commit, nil
	}
	ours, err := r.Store.Commit(ctx, pushedPrefix(change)+remote)
	if err != nil {
		return "", err
	}
	if ours == "" {
		return "", fmt.Errorf("%s on %s has commits that this change lacks, up to %s: pull them into the branch here, and send the task back",
			change.Branch, r.Upstream.Remote, git.Short(remote))
	}
	last, err := readTrailers(ctx, r.Store, remote)
	if err != nil || last.Head == change.Head {
		return remote, err
	}
	return commitAsPerson(ctx, r, commit+"^{tree}", message(change), remote, commit)
}
