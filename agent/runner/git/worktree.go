package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Worktree is one of the person's checkouts of a repository.
type Worktree struct {
	Dir string
	// Branch is the full name of the branch that is checked out, or that is being rebased.
	Branch   string
	Rebasing bool
}

// Worktrees lists the checkouts that exist.
func (s *Store) Worktrees(ctx context.Context) ([]Worktree, error) {
	out, err := At(s.GitDir).WithEnv("GIT_DIR="+s.GitDir).Run(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return nil, err
	}
	var worktrees []Worktree
	for entry := range strings.SplitSeq(out, "\x00\x00") {
		values := map[string]string{}
		for _, field := range Fields(entry) {
			key, value, _ := strings.Cut(field, " ")
			values[key] = value
		}
		_, bare := values["bare"]
		_, gone := values["prunable"]
		if bare || gone || values["worktree"] == "" {
			continue
		}
		worktree := Worktree{Dir: filepath.Clean(values["worktree"]), Branch: values["branch"]}
		if worktree.Dir == s.GitDir && s.Main != "" {
			worktree.Dir = s.Main
		}
		if worktree.Branch == "" {
			worktree.Branch = branchBeingRebased(s.FolderOf(worktree.Dir))
			worktree.Rebasing = worktree.Branch != ""
		}
		worktrees = append(worktrees, worktree)
	}
	return worktrees, nil
}

// FolderOf returns the git folder of the linked worktree at dir, or else GitDir. It reads nothing in dir.
func (s *Store) FolderOf(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(s.GitDir, "worktrees"))
	for _, entry := range entries {
		folder := filepath.Join(s.GitDir, "worktrees", entry.Name())
		content, _ := os.ReadFile(filepath.Join(folder, "gitdir"))
		link := filepath.Clean(strings.TrimSpace(string(content)))
		if !filepath.IsAbs(link) {
			link = filepath.Join(folder, link)
		}
		if link == filepath.Join(dir, ".git") {
			return folder
		}
	}
	return s.GitDir
}

func branchBeingRebased(gitDir string) string {
	for _, state := range []string{"rebase-merge", "rebase-apply"} {
		name, err := os.ReadFile(filepath.Join(gitDir, state, "head-name"))
		if err == nil {
			return strings.TrimSpace(string(name))
		}
	}
	return ""
}
