package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"delta/agent/runner/git"
)

// Save brings all that is in the workspace into the person's repository, and describes the task's change.
func (w *Workspace) Save(ctx context.Context) (Change, error) {
	w.busy.Lock()
	defer w.busy.Unlock()
	found, err := w.capture(ctx)
	if err != nil {
		return Change{}, err
	}
	// Listing the ignored files walks the whole workspace, which the rest has no more need of.
	var ignored []string
	var listing errgroup.Group
	listing.Go(func() (err error) {
		ignored, err = w.madeAndIgnored(ctx)
		return err
	})
	change, err := w.changeOf(ctx, found)
	err = errors.Join(err, listing.Wait())
	if err != nil {
		return Change{}, err
	}
	change.Ignored = ignored
	return change, nil
}

// changeOf publishes a snapshot that has been captured, and describes it.
func (w *Workspace) changeOf(ctx context.Context, found snapshot) (Change, error) {
	head, where, err := w.publish(ctx, found.head)
	if err != nil {
		return Change{}, err
	}
	change, err := w.describe(ctx, head)
	if err != nil {
		return Change{}, err
	}
	change.Branch = where
	change.Unfinished, err = w.unfinished(ctx, found, change)
	if err != nil {
		return Change{}, err
	}
	change.Kept = slices.Clone(w.record.Kept)
	return change, nil
}

// publish puts the workspace's head on the task's branch. It returns the head with what a person has committed there
// merged in, and the ref that holds it.
func (w *Workspace) publish(ctx context.Context, head string) (merged, where string, err error) {
	store := w.repository.Store
	tip, err := store.Commit(ctx, "refs/heads/"+w.Branch)
	if err != nil {
		return "", "", err
	}
	merged, movable, err := w.reconcile(ctx, tip, head)
	if err != nil {
		return "", "", err
	}
	w.record.Saved = append(slices.DeleteFunc(w.record.Saved, func(saved string) bool { return saved == head }), head)
	if err := w.forgetWhatIsIn(ctx, merged); err != nil {
		return "", "", err
	}
	where = w.Branch
	if merged != tip && (!movable || !w.moveBranch(ctx, tip, merged)) {
		kept, err := w.keep(ctx, store, "the task's work, since its branch is checked out or locked", merged)
		if err != nil {
			return "", "", err
		}
		where = kept.Where
	}
	return merged, where, w.writeRecord()
}

// reconcile returns the commit that the branch should have, and whether it can go there and lose nothing.
func (w *Workspace) reconcile(ctx context.Context, tip, head string) (string, bool, error) {
	store := w.repository.Store
	if tip == "" {
		return head, true, nil
	}
	forward, err := store.Contains(ctx, head, tip)
	if err != nil || forward {
		return head, true, err
	}
	if slices.Contains(w.record.Saved, tip) {
		_, err := w.keep(ctx, store, "the task's branch before it was rewritten", tip)
		return head, true, err
	}

	behind, err := store.Contains(ctx, tip, head)
	if err != nil || behind {
		return tip, true, err
	}
	theirs := requirement{What: "the commits on the branch " + w.Branch, Commit: tip}
	if err := store.Pin(ctx, w.pins(), tip); err != nil {
		return "", false, err
	}
	tree, conflicts, err := store.Merge(ctx, head, tip)
	if err != nil {
		return "", false, err
	}
	if len(conflicts) > 0 {
		if !slices.Contains(w.record.Required, theirs) {
			w.record.Required = append(w.record.Required, theirs)
		}
		return head, false, nil
	}
	merged, err := store.Objects.As(w.repository.Author).CommitTree(ctx, tree, "Merge "+theirs.What, head, tip)
	return merged, true, err
}

// moveBranch leaves alone a branch that a person has checked out: their next commit would undo the move.
func (w *Workspace) moveBranch(ctx context.Context, from, to string) bool {
	store := w.repository.Store
	ref := "refs/heads/" + w.Branch
	worktrees, err := store.Worktrees(ctx)
	if err != nil || slices.ContainsFunc(worktrees, func(worktree git.Worktree) bool { return worktree.Branch == ref }) {
		return false
	}
	// Git holds a ref's lock for a moment, so an older one is a killed process's.
	lock := store.GitDir + "/" + ref + ".lock"
	if info, err := os.Stat(lock); err == nil && time.Since(info.ModTime()) > time.Minute {
		_ = os.Remove(lock)
	}
	return store.Refs.Do(ctx, "update-ref", "--create-reflog", "-m", "delta: save", ref, to, from) == nil
}

// forgetWhatIsIn stops naming kept work that the task has since taken up. Its ref stays.
func (w *Workspace) forgetWhatIsIn(ctx context.Context, head string) error {
	var apart []Kept
	for _, kept := range w.record.Kept {
		if kept.Where == "refs/delta/kept/"+w.name+"/"+kept.Commit {
			inHead, err := w.repository.Store.Contains(ctx, head, kept.Commit)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			if err == nil && inHead {
				continue
			}
		}
		apart = append(apart, kept)
	}
	w.record.Kept = apart
	return nil
}

// unfinished says why a change must not be handed in.
func (w *Workspace) unfinished(ctx context.Context, found snapshot, change Change) ([]string, error) {
	var reasons []string
	if found.unfinished != "" {
		reasons = append(reasons, fmt.Sprintf("A %s is unfinished. Finish it, and commit.", found.unfinished))
	}
	marked, err := w.markedFiles(ctx, change)
	if err != nil {
		return nil, err
	}
	if files := including(found.unresolved, marked...); len(files) > 0 {
		reasons = append(reasons, fmt.Sprintf("Conflicts remain in %s. Resolve them, `git add` the files and commit.", Named(files)))
	}
	for _, required := range w.record.Required {
		has, err := w.repository.Store.Contains(ctx, change.Head, required.Commit)
		if err != nil {
			return nil, err
		}
		if !has {
			reasons = append(reasons, fmt.Sprintf("The branch lacks %s. Bring it in with `git merge %s`.", required.What, required.Commit))
		}
	}
	secret, err := w.committedIncluded(ctx, change)
	if len(secret) > 0 {
		reasons = append(reasons, fmt.Sprintf("A commit adds %s, which .worktreeinclude names and which must stay out of git. Rewrite the commits without it.", Named(secret)))
	}
	return reasons, err
}

// markedFiles finds conflict markers that were committed. Where there was no merge, such a line is a test's or a manual's.
func (w *Workspace) markedFiles(ctx context.Context, change Change) ([]string, error) {
	objects := w.repository.Store.Objects
	if len(w.record.Conflicted) == 0 && !change.hasMerge {
		return nil, nil
	}
	changed, err := objects.Run(ctx, "diff-tree", "-r", "--name-only", "-z", "--no-renames", "--diff-filter=AM", "-G"+conflictMarker, change.Base, change.Head)
	if err != nil {
		return nil, err
	}
	var marked []string
	for _, file := range git.Fields(changed) {
		// A marker counts unless one of the merged sides had it already.
		sides := slices.Concat([]string{change.Head}, change.sides)
		out, err := objects.Run(ctx, slices.Concat([]string{"grep", "-l", "-z", "-e", conflictMarker}, sides, []string{"--", ":(literal)" + file})...)
		if err != nil && !git.SaidNo(err) {
			return nil, err
		}
		if slices.Equal(git.Fields(out), []string{change.Head + ":" + file}) && w.conflictedInMerge(ctx, change, file) {
			marked = append(marked, file)
		}
	}
	return marked, nil
}

// conflictedInMerge tells a file that had a conflict from one that is meant to hold markers.
func (w *Workspace) conflictedInMerge(ctx context.Context, change Change, file string) bool {
	if slices.Contains(w.record.Conflicted, file) {
		return true
	}
	written, err := w.repository.Store.Objects.Run(ctx, slices.Concat(
		[]string{"log", "--no-merges", "--full-history", "--format=%H", "-G" + conflictMarker, change.Head, "--not"}, change.sides, []string{"--", ":(literal)" + file})...)
	return err != nil || written == ""
}
