package landing

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"delta/agent/runner/git"
	"delta/agent/runner/workspace"
)

// checkout is where the person has the base branch checked out.
type checkout struct {
	dir   string
	git   git.Git
	store *git.Store
	// edited are the tracked files with changes, staged or not.
	edited map[string]bool
	// unwatched are those that git has been told not to look at, with their blobs.
	unwatched map[string]string
}

// findCheckout returns nil if there is none, and an error if it is in no state to be updated.
func findCheckout(ctx context.Context, r *workspace.Repository) (*checkout, error) {
	worktrees, err := r.Store.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	worktrees = slices.DeleteFunc(worktrees, func(worktree git.Worktree) bool { return worktree.Branch != r.BaseRef })
	if len(worktrees) == 0 {
		return nil, nil
	}
	dir := worktrees[0].Dir
	if len(worktrees) > 1 {
		return nil, fmt.Errorf("%s is checked out both in %s and in %s", r.Base, dir, worktrees[1].Dir)
	}
	for _, state := range []string{"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer"} {
		if _, err := os.Lstat(filepath.Join(r.Store.FolderOf(dir), state)); err == nil {
			return nil, fmt.Errorf("a merge, rebase, cherry-pick or revert is unfinished in %s", dir)
		}
	}
	if err := awaitUnlocked(filepath.Join(r.Store.FolderOf(dir), "index.lock")); err != nil {
		return nil, err
	}
	c := &checkout{dir: dir, store: r.Store, edited: map[string]bool{}, unwatched: map[string]string{}}
	c.git, err = git.At(dir).WithEnv("GIT_LITERAL_PATHSPECS=1").WithoutFilters(ctx)
	if err != nil {
		return nil, err
	}
	return c, c.readEdits(ctx)
}

// awaitUnlocked waits out an editor's look at the checkout, but not a commit whose message is being written.
func awaitUnlocked(lock string) error {
	for range 50 {
		if _, err := os.Lstat(lock); err != nil {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return fmt.Errorf("another git is at work in your checkout, or has left %s", lock)
}

func (c *checkout) readEdits(ctx context.Context) error {
	status, err := c.git.Run(ctx, "status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	for _, entry := range git.Fields(status) {
		c.edited[entry[len("XY "):]] = true
	}
	index, err := c.git.Run(ctx, "ls-files", "-z", "-v", "--stage")
	for _, entry := range git.Fields(index) {
		if strings.ContainsRune("hsS", rune(entry[0])) {
			details, file, _ := strings.Cut(entry, "\t")
			c.unwatched[file] = strings.Fields(details)[2]
		}
	}
	return err
}

// obstacles lists the files that going from one commit or tree to another would overwrite. Git guards most of them
// itself, but not ignored files, and it would refuse a whole batch for one.
func (c *checkout) obstacles(ctx context.Context, from, to string) ([]string, error) {
	changed, err := changedFiles(ctx, c.store, from, to)
	if err != nil {
		return nil, err
	}
	found := map[string]bool{}
	for file, how := range changed {
		if c.edited[file] || c.editedUnwatched(ctx, file) {
			found[file] = true
		}
		if how == "D" {
			continue
		}
		for _, untracked := range c.untrackedAt(file, changed) {
			found[untracked] = true
		}
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (c *checkout) editedUnwatched(ctx context.Context, file string) bool {
	blob, isUnwatched := c.unwatched[file]
	if !isUnwatched {
		return false
	}
	if info, err := os.Lstat(filepath.Join(c.dir, file)); err != nil || !info.Mode().IsRegular() {
		return false
	}
	now, _ := c.git.Run(ctx, "hash-object", "--", file)
	return now != blob
}

// untrackedAt finds the untracked and ignored files that stand where a file is to be written: at its path, at one of
// its folders, or in a folder of its name.
func (c *checkout) untrackedAt(file string, changed map[string]string) []string {
	replaced := func(name string) bool { return changed[name] != "" && changed[name] != "A" }
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		info, err := os.Lstat(filepath.Join(c.dir, folder))
		if err == nil && !info.IsDir() {
			if replaced(folder) {
				return nil
			}
			return []string{folder}
		}
	}
	if changed[file] == "M" {
		return nil
	}
	var found []string
	_ = filepath.WalkDir(filepath.Join(c.dir, file), func(full string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.IsDir() {
			return nil
		}
		name := filepath.ToSlash(strings.TrimPrefix(full, c.dir+string(filepath.Separator)))
		if !replaced(name) && !c.renamedByCase(name, changed) {
			found = append(found, name)
		}
		return nil
	})
	return found
}

// renamedByCase reports whether a file is one that the change deletes, seen under another spelling.
func (c *checkout) renamedByCase(name string, changed map[string]string) bool {
	for old, how := range changed {
		if how == "D" && strings.EqualFold(old, name) {
			oldInfo, _ := os.Lstat(filepath.Join(c.dir, old))
			info, _ := os.Lstat(filepath.Join(c.dir, name))
			return os.SameFile(oldInfo, info)
		}
	}
	return false
}
