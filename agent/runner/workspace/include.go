package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/git"
)

// included lists the ignored files of the person's checkout that its .worktreeinclude names.
func (r *Repository) included(ctx context.Context) ([]string, error) {
	patterns := filepath.Join(r.Top, ".worktreeinclude")
	if !exists(patterns) {
		return nil, nil
	}
	matching, err := r.Git().Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+patterns)
	if err != nil || matching == "" {
		return nil, err
	}
	ignored, err := r.Git().Feed(ctx, matching, "check-ignore", "-z", "--stdin")
	if err != nil && !git.SaidNo(err) {
		return nil, err
	}
	return git.Fields(ignored), nil
}

// copyIncluded writes from outside the sandbox, so it is only for a workspace that no run has had. The commit that is
// checked out may still hold links, which os.Root keeps from leading out.
func (w *Workspace) copyIncluded(ctx context.Context) error {
	files, err := w.repository.included(ctx)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w.record.Included = nil
	for _, file := range files {
		if _, err := root.Lstat(file); !errors.Is(err, fs.ErrNotExist) {
			continue // the commit has a file there, or a link on the way
		}
		if err := copyFile(root, w.repository.Top, file); err != nil {
			return fmt.Errorf("copying %s, which .worktreeinclude names: %w", file, err)
		}
		w.record.Included = append(w.record.Included, file)
	}
	return nil
}

func copyFile(root *os.Root, top, file string) error {
	source := filepath.Join(top, file)
	if err := root.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	target, err := os.Readlink(source)
	isLink := err == nil
	info, err := os.Stat(source)
	isFile := err == nil && info.Mode().IsRegular()
	// A link to a file outside the checkout may lead to what the sandbox hides, so that file is copied.
	staysInside := !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(file), target))
	if isLink && (staysInside || !isFile) {
		return root.Symlink(target, file)
	}
	if !isFile {
		return nil
	}

	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := root.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

// committedIncluded lists the included files that any of a change's commits adds.
func (w *Workspace) committedIncluded(ctx context.Context, change Change) ([]string, error) {
	if len(w.record.Included) == 0 {
		return nil, nil
	}
	added, err := w.repository.Store.Objects.Run(ctx, slices.Concat(
		[]string{"log", "-z", "--format=", "--name-only", "--no-renames", "--diff-filter=A", change.Head, "--not"}, change.sides)...)
	included := setOf(w.record.Included)
	var files []string
	for _, file := range git.Fields(added) {
		file = strings.TrimLeft(file, "\n")
		if included[file] {
			files = including(files, file)
		}
	}
	return files, err
}
