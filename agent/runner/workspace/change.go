package workspace

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"delta/agent/runner/git"
)

// Change is a task's work: one head commit, and the base that it is compared with.
type Change struct {
	Base, Head string
	// Branch is where Head is: the task's branch, or a kept ref while a person is using that.
	Branch  string
	Commits []Commit // newest first

	Files, Added, Removed int

	Kept []Kept
	// Ignored names the ignored files that runs made, which stay in the workspace.
	Ignored []string
	// Unfinished tells the agent why the change must not be handed in yet.
	Unfinished []string

	sides    []string // the newest commits in Head that are not the task's
	hasMerge bool
}

// Commit is one of a change's commits.
type Commit struct{ Hash, Subject string }

// comparison is spelled out, so that the diff does not follow git's defaults from one version to the next.
var comparison = []string{"diff-tree", "-r", "--find-renames=50%", "-l1000", "--diff-algorithm=myers", "--indent-heuristic",
	"--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}

func (w *Workspace) describe(ctx context.Context, head string) (Change, error) {
	store := w.repository.Store
	foreign, err := w.foreign(ctx)
	if err != nil {
		return Change{}, err
	}
	change := Change{Head: head}
	change.sides, err = store.MergeBases(ctx, head, foreign...)
	if err != nil {
		return Change{}, err
	}
	if len(change.sides) == 0 {
		change.sides = []string{w.record.Start}
	}
	change.Base, err = w.combine(ctx, change.sides)
	if err != nil {
		return Change{}, err
	}
	if err := store.Pin(ctx, w.pins(), change.Base, head); err != nil {
		return Change{}, err
	}

	change.Commits, change.hasMerge, err = w.repository.commits(ctx, head, change.sides)
	if err != nil {
		return Change{}, err
	}
	return w.repository.counted(ctx, change)
}

// commits lists, newest first, those that head has and the others lack, and says whether one of them is a merge.
func (r *Repository) commits(ctx context.Context, head string, others []string) ([]Commit, bool, error) {
	log, err := r.Store.Objects.Run(ctx, slices.Concat([]string{"log", "-z", "--topo-order", "--format=%H %P%n%s", head, "--not"}, others)...)
	if err != nil {
		return nil, false, err
	}
	var commits []Commit
	hasMerge := false
	for _, entry := range git.Fields(log) {
		line, subject, _ := strings.Cut(entry, "\n")
		hashes := strings.Fields(line)
		commits = append(commits, Commit{Hash: hashes[0], Subject: subject})
		hasMerge = hasMerge || len(hashes) > 2
	}
	return commits, hasMerge, nil
}

// counted fills in the size of a change.
func (r *Repository) counted(ctx context.Context, change Change) (Change, error) {
	counts, err := r.Store.Objects.Run(ctx, slices.Concat(comparison, []string{"--numstat", change.Base, change.Head})...)
	return change.withCounts(counts), err
}

// withCounts adds up the output of git's --numstat.
func (c Change) withCounts(counts string) Change {
	for line := range strings.Lines(counts) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		added, _ := strconv.Atoi(fields[0]) // a binary file has "-"
		removed, _ := strconv.Atoi(fields[1])
		c.Files++
		c.Added += added
		c.Removed += removed
	}
	return c
}

// combine merges the base branch and the dependencies as git would with nobody's help. Conflicts stay in the result, so
// that a diff against it shows how the task resolved them. The same sides always give the same commit.
func (w *Workspace) combine(ctx context.Context, sides []string) (string, error) {
	store := w.repository.Store
	sides = slices.Sorted(slices.Values(sides))
	base := sides[0]
	for _, side := range sides[1:] {
		tree, _, err := store.Merge(ctx, base, side)
		if err != nil {
			return "", err
		}
		date, err := store.Objects.Run(ctx, "log", "-1", "--format=%ct", base, side)
		if err != nil {
			return "", err
		}
		base, err = store.Objects.Dated(date).CommitTree(ctx, tree, "Combine what a task built on", base, side)
		if err != nil {
			return "", err
		}
	}
	return base, nil
}

// Diff writes all that differs between two commits. No setting or attribute changes a byte of it.
func (r *Repository) Diff(ctx context.Context, base, head string, out io.Writer) error {
	if err := checkHashes(base, head); err != nil {
		return err
	}
	return r.Store.Objects.Stream(ctx, nil, out, slices.Concat(comparison, []string{"--patch", "--unified=3", "--full-index", base, head})...)
}

func checkHashes(commits ...string) error {
	for _, commit := range commits {
		if !git.IsHash(commit) {
			return fmt.Errorf("%.80q is not the full hash of a commit", commit)
		}
	}
	return nil
}
