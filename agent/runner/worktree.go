package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"delta/protocol"
)

const (
	branchPrefix = "delta/"
	lockRetry    = 10 * time.Millisecond
)

var errConflict = errors.New("merge conflict")

// worktrees gives each task a branch and a worktree of one repository.
type worktrees struct {
	daemon     protocol.Invoker
	repository checkout
	base       string
	folder     string // beside the repository, where its tools will not come upon the copies
	locks      string
}

func openWorktrees(ctx context.Context, daemon protocol.Invoker, folder checkout, base string) (*worktrees, error) {
	paths, err := folder.git(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("--worktree needs a git repository: %w", err)
	}
	top, common, _ := strings.Cut(paths, "\n")
	w := &worktrees{daemon: daemon, repository: checkout(top), base: base, folder: filepath.Clean(top) + ".worktrees", locks: filepath.Join(common, "delta")}
	if base == "" {
		if w.base, err = folder.git(ctx, "symbolic-ref", "--short", "HEAD"); err != nil {
			return nil, errors.New("no branch is checked out; name the base branch with --base")
		}
	}
	if folder.resolve(ctx, w.base) == "" {
		return nil, fmt.Errorf("the base branch %q does not exist or has no commit yet", w.base)
	}
	return w, os.MkdirAll(w.locks, 0o755)
}

func (w *worktrees) lock(name string) *flock.Flock {
	return flock.New(filepath.Join(w.locks, name+".lock"))
}

// change adds or removes a worktree. Git fails when two do that at once.
func (w *worktrees) change(ctx context.Context, args ...string) error {
	lock := w.lock("worktrees")
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return err
	}
	_, err := w.repository.git(ctx, append([]string{"worktree"}, args...)...)
	return errors.Join(err, lock.Unlock())
}

// enter returns a task's worktree as its last holder left it, once that holder's command has stopped.
func (w *worktrees) enter(ctx context.Context, task protocol.Task) (workspace, error) {
	name := shortName(task.Number, task.ID)
	inUse := w.lock(name)
	if _, err := inUse.TryLockContext(ctx, lockRetry); err != nil {
		return workspace{}, err
	}
	base := w.repository.resolve(ctx, w.base)
	space := workspace{checkout: checkout(filepath.Join(w.folder, name)), before: []string{base}, leave: func() { _ = inUse.Unlock() }}
	branches, err := w.branchesBehind(ctx, task)
	if err == nil {
		err = w.create(ctx, string(space.checkout), branchPrefix+name, base)
	}
	for _, branch := range branches {
		if commit := w.repository.resolve(ctx, "refs/heads/"+branch); err == nil && commit != "" {
			space.before = append(space.before, commit)
			err = merge(ctx, space.checkout, branch)
		}
	}
	if err != nil {
		space.leave()
	}
	return space, err
}

func (w *worktrees) create(ctx context.Context, path, branch, base string) error {
	if _, err := os.Stat(filepath.Join(path, ".git")); err == nil {
		return nil
	}
	if w.repository.resolve(ctx, "refs/heads/"+branch) == "" {
		return w.change(ctx, "add", "--quiet", "-b", branch, path, base)
	}
	_ = w.change(ctx, "remove", path) // git still lists a worktree whose folder was deleted by hand
	return w.change(ctx, "add", "--quiet", path, branch)
}

// branchesBehind names the branches of the tasks that this one waited for: its dependencies and its children.
func (w *worktrees) branchesBehind(ctx context.Context, task protocol.Task) (branches []string, err error) {
	detail, detailErr := protocol.TasksGet.Call(ctx, w.daemon, protocol.ByID{ID: task.ID})
	for _, required := range detail.Requires {
		branches = append(branches, branchPrefix+shortName(required.Number, required.ID))
	}
	children, err := protocol.TasksChildren.Call(ctx, w.daemon, protocol.ByID{ID: task.ID})
	for _, child := range children {
		branches = append(branches, branchPrefix+shortName(child.Number, child.ID))
	}
	return branches, cmp.Or(detailErr, err)
}

func merge(ctx context.Context, into checkout, branch string) error {
	if _, err := into.git(ctx, "merge-base", "--is-ancestor", branch, "HEAD"); err == nil {
		return nil
	}
	if into.resolve(ctx, "MERGE_HEAD") != "" {
		return fmt.Errorf("%w: a merge is unfinished in %s; commit or abort it, then let the task go on", errConflict, into)
	}
	_, err := into.git(ctx, "merge", "--quiet", "--ff", "--no-edit", branch)
	if err == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	files, _ := into.git(ctx, "diff", "--name-only", "--diff-filter=U")
	_, _ = into.git(ctx, "merge", "--abort")
	if files == "" {
		return err
	}
	return fmt.Errorf("%w: merge %s by hand in %s, then let the task go on. Files: %s", errConflict, branch, into, strings.ReplaceAll(files, "\n", ", "))
}

// sweep removes the worktrees of completed tasks. Git refuses one that is not clean, and the branches stay.
func (w *worktrees) sweep(ctx context.Context) {
	entries, _ := os.ReadDir(w.folder)
	for _, entry := range entries {
		number, _, _ := strings.Cut(entry.Name(), "-")
		task, err := protocol.TasksGet.Call(ctx, w.daemon, protocol.ByID{ID: protocol.ID(number)})
		if err != nil || !task.Completed || shortName(task.Number, task.ID) != entry.Name() {
			continue
		}
		inUse := w.lock(entry.Name())
		if free, _ := inUse.TryLock(); !free {
			continue
		}
		err = w.change(ctx, "remove", filepath.Join(w.folder, entry.Name()))
		if _ = inUse.Unlock(); err == nil {
			_ = os.Remove(inUse.Path())
		}
	}
}
