package workspace

import (
	"context"
	"io"
	"slices"

	"delta/agent/runner/git"
)

// DiffInContext is [Repository.Diff] with every line of each changed file.
func (r *Repository) DiffInContext(ctx context.Context, base, head string, out io.Writer) error {
	if err := checkHashes(base, head); err != nil {
		return err
	}
	return r.Store.Objects.Stream(ctx, nil, out, slices.Concat(comparison, []string{"--patch", "--unified=100000000", base, head})...)
}

// ChangedFiles lists the paths that differ between two commits, and both names of a renamed file.
func (r *Repository) ChangedFiles(ctx context.Context, base, head string) ([]string, error) {
	if err := checkHashes(base, head); err != nil {
		return nil, err
	}
	names, err := r.Store.Objects.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", base, head)
	return git.Fields(names), err
}
