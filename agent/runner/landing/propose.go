package landing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

func (b *batch) proposeEach(ctx context.Context) {
	for _, e := range b.undecided() {
		result, err := b.propose(ctx, e.Change)
		if err != nil {
			e.wait(err.Error())
			continue
		}
		e.decide(result)
	}
}

// propose checks a change merged with the upstream, and pushes it as its task's branch.
func (b *batch) propose(ctx context.Context, change Change) (Result, error) {
	r := b.Repository
	ref := "refs/heads/" + change.Branch
	if !strings.HasPrefix(change.Branch, workspace.BranchOf("")) || r.Git().Do(ctx, "check-ref-format", ref) != nil {
		return Result{}, fmt.Errorf("%.80q is not a task's branch", change.Branch)
	}
	applied, err := apply(ctx, r.Store, b.tip, change)
	if err != nil {
		return Result{}, err
	}
	if len(applied.conflicts) > 0 {
		return conflictResult(ctx, r.Store, b.tip, b.base.name(), change, applied)
	}
	changed, err := changedFiles(ctx, r.Store, b.tip, applied.tree)
	if err != nil {
		return Result{}, err
	}
	if len(changed) == 0 {
		return Result{Outcome: Landed, Reason: b.base.name() + " has it already"}, nil
	}
	refusal, err := b.checkAlone(ctx, applied.tree)
	if err != nil || refusal.Outcome != "" {
		return refusal, err
	}

	remote, err := b.remoteBranch(ctx, ref, change)
	if err != nil {
		return Result{}, err
	}
	commit, err := b.proposal(ctx, change, applied.tree, remote)
	if err != nil {
		return Result{}, err
	}
	if err := r.Store.Pin(ctx, pushedPrefix(change), commit); err != nil {
		return Result{}, err
	}
	return Result{Outcome: Pushed, Commit: commit}, push(ctx, r, commit, ref)
}

// checkAlone returns the zero Result if a tree passes the check.
func (b *batch) checkAlone(ctx context.Context, tree string) (Result, error) {
	merged, err := b.Repository.Store.Objects.CommitTree(ctx, tree, "A trial merge", b.tip)
	if err != nil {
		return Result{}, err
	}
	verdict, err := b.check(ctx, merged)
	if err != nil || verdict.Passed {
		return Result{}, err
	}
	before, err := b.check(ctx, b.tip)
	if !before.Passed {
		return b.baseIsBroken(before), err
	}
	return b.failed(verdict), nil
}

func pushedPrefix(change Change) string { return "refs/delta/pushed/" + change.Branch + "/" }

// remoteBranch returns the tip of a task's branch on the remote, or "". It fails if that has a person's commits, which
// the next push would undo. Merges of the base are no loss.
func (b *batch) remoteBranch(ctx context.Context, ref string, change Change) (string, error) {
	r := b.Repository
	ctx, cancel := context.WithTimeout(ctx, networkLimit)
	defer cancel()
	listing, err := r.Git().Run(ctx, "ls-remote", "--", r.Upstream.Remote, ref)
	if err != nil || listing == "" {
		return "", err
	}
	fetched := pins + "remote"
	err = r.Git().Do(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules", "--", r.Upstream.Remote, "+"+ref+":"+fetched)
	if err != nil {
		return "", err
	}
	foreign, err := r.Store.Refs.Run(ctx, "rev-list", "--max-count=1", "--no-merges",
		"--basic-regexp", "--invert-grep", fmt.Sprintf("--grep=^%s: %d$", taskTrailer, change.Task),
		fetched, "--not", b.tip, change.Head, "--glob="+pushedPrefix(change)+"*")
	if err != nil {
		return "", err
	}
	if foreign != "" {
		return "", fmt.Errorf("%s on %s has commits that this change lacks, such as %s: merge them into the branch here, and send the task back",
			change.Branch, r.Upstream.Remote, git.Short(foreign))
	}
	return r.Store.Commit(ctx, fetched)
}

// proposal returns a commit that descends from the remote branch, and whose pull request shows the accepted diff. That
// is the change's head, unless it would publish other commits with it, or the project squashes, or the person signs.
func (b *batch) proposal(ctx context.Context, change Change, merged, remote string) (string, error) {
	r := b.Repository
	shared, err := r.Store.MergeBases(ctx, b.tip, change.Head)
	if err != nil {
		return "", err
	}
	asItIs := slices.Equal(shared, []string{change.Base}) && !b.Squash && !r.Enabled("commit.gpgsign")
	parents := []string{b.tip}
	if remote != "" {
		last, err := readTrailers(ctx, r.Store, remote)
		if err != nil || last.Head == change.Head {
			return remote, err
		}
		forward, err := r.Store.Contains(ctx, change.Head, remote)
		if err != nil {
			return "", err
		}
		asItIs = asItIs && forward
		independent, err := r.Store.Objects.Run(ctx, "merge-base", "--independent", remote, b.tip)
		if err != nil {
			return "", err
		}
		parents = strings.Fields(independent)
	}
	if asItIs {
		return change.Head, nil
	}
	return commitAsPerson(ctx, r, merged, message(change), parents...)
}
