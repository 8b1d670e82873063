package hook

import (
	"os"
	"path/filepath"
	"strings"
)

// Checkout is a working tree of a git repository. It is read from git's files, since a hook has no time to start git.
type Checkout struct {
	Root string
	Main string // the root of the repository's main working tree, which may be Root
}

// FindCheckout returns the checkout that a folder is in. A submodule counts as a part of the one around it.
func FindCheckout(folder string) (Checkout, bool) {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		dotGit := filepath.Join(folder, ".git")
		info, err := os.Stat(dotGit)
		if err != nil {
			continue
		}
		if info.IsDir() {
			return Checkout{Root: folder, Main: folder}, true
		}
		common, isWorktree := readPath(filepath.Join(gitFolder(dotGit), "commondir"), "")
		if isWorktree {
			return Checkout{Root: folder, Main: filepath.Dir(common)}, true
		}
	}
	return Checkout{}, false
}

// Worktrees lists the roots of the repository's linked working trees.
func (c Checkout) Worktrees() []string {
	folder := filepath.Join(c.Main, ".git", "worktrees")
	entries, _ := os.ReadDir(folder) // most repositories have none
	var roots []string
	for _, entry := range entries {
		dotGit, found := readPath(filepath.Join(folder, entry.Name(), "gitdir"), "")
		if found && gitFolder(dotGit) != "" {
			roots = append(roots, filepath.Dir(dotGit))
		}
	}
	return roots
}

func gitFolder(dotGit string) string {
	folder, _ := readPath(dotGit, "gitdir: ")
	return folder
}

// readPath reads a file that holds a path, which may be relative to the file's folder.
func readPath(file, prefix string) (string, bool) {
	content, err := os.ReadFile(file)
	path, found := strings.CutPrefix(strings.TrimSpace(string(content)), prefix)
	if err != nil || !found {
		return "", false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return path, true
}
