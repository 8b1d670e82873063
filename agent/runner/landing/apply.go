package landing

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

// obtain makes sure that the repository has a change's commits.
func obtain(ctx context.Context, r *workspace.Repository, change Change) error {
	if git.IsHash(change.Base) && git.IsHash(change.Head) && r.Store.CheckWhole(ctx, change.Base, change.Head) == nil {
		return nil
	}
	for _, commit := range []string{change.Head, change.Base} {
		if !git.IsHash(commit) {
			return fmt.Errorf("%.80q is not the full hash of a commit", commit)
		}
		if _, err := r.Obtain(ctx, workspace.Work{Task: change.Task, Commit: commit, Fetch: change.Fetch}); err != nil {
			return err
		}
	}
	return nil
}

// confirm returns the zero Result for a change that gives the accepted diff, and that has something to land.
func confirm(ctx context.Context, r *workspace.Repository, change Change) (Result, error) {
	if err := obtain(ctx, r, change); err != nil {
		return Result{}, err
	}
	digest := sha256.New()
	if err := r.Diff(ctx, change.Base, change.Head, digest); err != nil {
		return Result{}, err
	}
	sum := [sha256.Size]byte(digest.Sum(nil))
	if hex.EncodeToString(sum[:]) != change.Digest {
		return Result{Outcome: Mismatch, Reason: fmt.Sprintf("the commit %s does not give the diff that was accepted", git.Short(change.Head))}, nil
	}
	if sum == sha256.Sum256(nil) {
		return Result{Outcome: Landed, Reason: "it changes nothing"}, nil
	}
	return Result{}, nil
}

// application is a change's diff applied to a commit.
type application struct {
	tree      string
	conflicts []string
	// ownHistory means that the change's head would bring along no commits but the task's. It is false for one that
	// builds on a person's unpushed commits, or on some that were taken off the base.
	ownHistory bool
}

// apply merges with the change's own base as the common ancestor. Left to find one by itself, git would also bring in,
// or undo, what lies between the two, which no reviewer saw.
func apply(ctx context.Context, store *git.Store, onto string, change Change) (application, error) {
	shared, err := store.MergeBases(ctx, onto, change.Head)
	if err != nil {
		return application{}, err
	}
	if slices.Equal(shared, []string{change.Base}) {
		tree, conflicts, err := store.Merge(ctx, onto, change.Head)
		return application{tree: tree, conflicts: conflicts, ownHistory: true}, err
	}

	var sides []string
	for _, commit := range []string{onto, change.Head} {
		side, err := store.Objects.CommitTree(ctx, commit+"^{tree}", "One side of a merge", change.Base)
		if err != nil {
			return application{}, err
		}
		sides = append(sides, side)
	}
	var applied application
	applied.tree, applied.conflicts, err = store.Merge(ctx, sides[0], sides[1])
	if err != nil {
		return application{}, err
	}
	applied.ownHistory, err = bringsOnlyItsOwn(ctx, store, onto, change)
	return applied, err
}

func bringsOnlyItsOwn(ctx context.Context, store *git.Store, onto string, change Change) (bool, error) {
	builtOn, err := store.MergeBases(ctx, change.Head, change.Base)
	if err != nil || len(builtOn) == 0 || onto == change.Head {
		return false, err
	}
	foreign, err := store.Objects.Run(ctx, slices.Concat([]string{"rev-list", "--max-count=1", "^" + onto}, builtOn)...)
	return foreign == "", err
}

// commitAsPerson makes a commit with the person's name, signed if they sign theirs.
func commitAsPerson(ctx context.Context, r *workspace.Repository, tree, message string, parents ...string) (string, error) {
	person := r.Git().As(r.Author)
	if !r.Enabled("commit.gpgsign") {
		return person.CommitTree(ctx, tree, message, parents...)
	}
	commit, err := person.SignedCommitTree(ctx, tree, message, parents...)
	if err != nil {
		return "", fmt.Errorf("commit.gpgSign is set, and the commit could not be signed: %w", err)
	}
	return commit, nil
}

// changedFiles lists the paths that differ, by git's letter for how: A, D, M or T.
func changedFiles(ctx context.Context, store *git.Store, from, to string) (map[string]string, error) {
	out, err := store.Objects.Run(ctx, "diff-tree", "-r", "-z", "--name-status", "--no-renames", from, to)
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for pair := range slices.Chunk(git.Fields(out), 2) {
		files[pair[1]] = pair[0]
	}
	return files, nil
}
