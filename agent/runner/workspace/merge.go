package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

func (w *Workspace) base() requirement {
	return requirement{What: "the base branch " + w.repository.Base, Commit: w.record.Start}
}

func (w *Workspace) basesToMerge(ctx context.Context, request Request) ([]requirement, error) {
	var bases []requirement
	if request.MergeBase {
		bases = append(bases, w.base())
	}
	if !request.MergeUpstream {
		return bases, nil
	}
	upstream := w.repository.Upstream
	commit, err := w.repository.Store.Commit(ctx, upstream.Tracking)
	if err != nil || commit == "" {
		return bases, err
	}
	return append(bases, requirement{What: "the upstream " + upstream.String(), Commit: commit}), w.borrow(ctx, commit)
}

// bringIn merges what the task must have, up to the first conflict, and returns the new head.
func (w *Workspace) bringIn(ctx context.Context, head string, own, required []requirement) (string, error) {
	store := w.repository.Store
	w.record.Required = slices.Clone(required)
	wanted := slices.Clone(own)
	// A task with no commits of its own has no reason to stay behind.
	behind, err := store.Contains(ctx, w.record.Start, head)
	if err != nil {
		return "", err
	}
	if behind && !slices.Contains(required, w.base()) {
		wanted = append(wanted, w.base())
	}

	for _, work := range append(wanted, required...) {
		has, err := store.Contains(ctx, head, work.Commit)
		if err != nil {
			return "", err
		}
		if has {
			continue
		}
		if w.record.Resolving {
			w.note("Then bring in %s, with `git merge %s`.", work.What, work.Commit)
		} else {
			if err := w.makeWayFor(ctx, head, work.Commit); err != nil {
				return "", err
			}
			head, err = w.attempt(ctx, head, "Merging "+work.What,
				"merge", "--quiet", "--ff", "--no-squash", "--commit", "--no-edit", "--no-autostash", "--message", "Merge "+work.What, work.Commit)
			if err != nil {
				return "", err
			}
		}
		if w.record.Resolving && !slices.Contains(w.record.Required, work) {
			w.record.Required = append(w.record.Required, work)
		}
	}
	return head, nil
}

// revert undoes a landed commit, against its first parent.
func (w *Workspace) revert(ctx context.Context, head, commit string) (string, error) {
	if commit == "" || w.record.Reverted == commit {
		return head, nil
	}
	if _, err := w.repository.Obtain(ctx, Work{Commit: commit}); err != nil {
		return "", err
	}
	landed, err := w.repository.Store.Contains(ctx, head, commit)
	if err != nil {
		return "", err
	}
	if !landed {
		return "", fmt.Errorf("the commit %s cannot be reverted, because it is not on %s", git.Short(commit), w.repository.Base)
	}
	// The revert may have been made on another machine.
	made, err := w.repository.Store.Objects.Run(ctx, "rev-list", "--fixed-strings", "--grep=This reverts commit "+commit, head, "^"+w.record.Start)
	if err != nil || made != "" {
		return head, err
	}
	if w.record.Resolving {
		w.note("Then revert the change, with `git revert -m 1 %s`.", commit)
		return head, nil
	}
	w.record.Reverted = commit
	return w.attempt(ctx, head, "Reverting "+git.Short(commit), "revert", "--no-edit", "--mainline", "1", commit)
}

// attempt runs a git command that makes a commit or leaves conflicts, and returns the new head.
func (w *Workspace) attempt(ctx context.Context, head, doing string, args ...string) (string, error) {
	inside := w.inside(".")
	attemptErr := inside.Do(ctx, args...)
	if attemptErr == nil {
		return w.receiveHead(ctx)
	}
	files, err := inside.Run(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if err != nil {
		return "", err
	}
	if files == "" && args[0] == "revert" && git.SaidNo(attemptErr) {
		w.note("%s changes nothing: it has been undone already.", doing)
		return head, nil
	}
	if files == "" {
		return "", fmt.Errorf("%s: %w", doing, attemptErr)
	}
	w.record.Resolving = true
	w.leaveConflicts(doing+" stopped", git.Fields(files))
	return head, nil
}

func (w *Workspace) leaveConflicts(what string, files []string) {
	w.Conflicts = files
	w.record.Conflicted = including(w.record.Conflicted, files...)
	w.note("%s, with conflicts in %s. First resolve them, keeping the purpose of both sides, then `git add` the files and `git commit`.", what, Named(files))
}

// receiveHead brings the workspace's HEAD into the person's repository.
func (w *Workspace) receiveHead(ctx context.Context) (string, error) {
	head, err := w.inside(".").Run(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return "", err
	}
	known, err := w.known(ctx)
	if err != nil {
		return "", err
	}
	return head, w.receive(ctx, ".", w.repository.Store, []string{head}, known)
}

// Named lists files in a sentence.
func Named(files []string) string {
	const most = 20
	if len(files) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(files[:most], ", "), len(files)-most)
	}
	return strings.Join(files, ", ")
}
