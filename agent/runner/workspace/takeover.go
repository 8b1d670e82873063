package workspace

import (
	"context"
	"os"
	"path/filepath"

	"delta/agent/runner/git"
)

// takeOver turns a git worktree at the workspace's path, as release 0.1.0 made them, into a workspace. Its files stay as
// they are, and the next capture saves them.
func (w *Workspace) takeOver(ctx context.Context) error {
	r := w.repository
	folder := r.Store.FolderOf(w.Dir)
	if folder == r.GitDir {
		return w.adopt(ctx, "refs/heads/"+w.Branch)
	}
	head, _ := git.At(r.GitDir).WithEnv("GIT_DIR="+folder).Run(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if err := w.adopt(ctx, head, "refs/heads/"+w.Branch); err != nil {
		return err
	}
	if exists(w.Dir) && !exists(filepath.Join(folder, "index")) {
		// Git was killed before it had checked the files out, so the missing ones are not deletions.
		if err := w.mend(ctx); err != nil {
			return err
		}
		if _, err := w.script(ctx, ".", "completing the checkout", "git checkout-index --all --quiet || true", nil); err != nil {
			return err
		}
	}
	if exists(filepath.Join(folder, "modules")) {
		// The worktree's submodules have their commits there.
		aside, err := os.MkdirTemp(r.Own(""), "modules-of-"+w.name+"-")
		if err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(folder, "modules"), filepath.Join(aside, "modules")); err != nil {
			return err
		}
		w.record.Kept = append(w.record.Kept, Kept{What: "the submodules of the worktree that this replaced", Where: aside})
		if err := w.writeRecord(); err != nil {
			return err
		}
	}
	return os.RemoveAll(folder)
}

// adopt starts the record of a folder that has none, at the first of the names that is a commit.
func (w *Workspace) adopt(ctx context.Context, names ...string) error {
	r := w.repository
	if !exists(w.Dir) || exists(r.Own(w.name+recordSuffix)) {
		return nil
	}
	commits, err := r.Store.Existing(ctx, names...)
	if err != nil {
		return err
	}
	if len(commits) > 0 {
		w.record.Saved = commits[:1]
		if err := r.Store.Pin(ctx, w.pins(), commits[0]); err != nil {
			return err
		}
	}
	w.record.Included, err = r.included(ctx)
	if err != nil {
		return err
	}
	return w.writeRecord()
}
