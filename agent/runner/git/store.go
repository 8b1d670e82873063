package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Store is the objects and refs of one of the person's repositories.
type Store struct {
	GitDir string
	Format string // sha1 or sha256
	// Main is the main checkout, where that is known. Git cannot name it if the git folder is elsewhere, as a submodule's is.
	Main string
	// Refs sees the repository as the person's git does.
	Refs Git
	// Objects sees its objects alone: no ref, setting or attribute changes what a diff or a merge gives.
	Objects Git
}

// OpenStore opens a git folder.
func OpenStore(ctx context.Context, gitDir string) (*Store, error) {
	// A submodule's core.worktree may name a folder that is gone.
	refs := At(gitDir).WithEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir)
	format, err := refs.Run(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return nil, err
	}
	// This git folder has no objects of its own, so a stray `git gc` finds no repository there, and prunes nothing.
	plain := filepath.Join(gitDir, "delta", "plain")
	if err := os.MkdirAll(filepath.Join(plain, "refs"), 0o755); err != nil {
		return nil, err
	}
	if err := WriteFile(filepath.Join(plain, "HEAD"), "ref: refs/heads/none\n"); err != nil {
		return nil, err
	}
	if err := WriteFile(filepath.Join(plain, "config"), FormatConfig(format)+"[core]\n\tbare = true\n"); err != nil {
		return nil, err
	}
	objects := Isolated(plain, os.Environ(), launch).As(Delta).
		WithEnv("GIT_DIR="+plain, "GIT_OBJECT_DIRECTORY="+filepath.Join(gitDir, "objects"), "GIT_SHALLOW_FILE="+filepath.Join(gitDir, "shallow")).
		WithSettings("core.attributesFile=" + os.DevNull)
	return &Store{GitDir: gitDir, Format: format, Refs: refs, Objects: objects}, nil
}

// FormatConfig is the part of a repository's settings that says how its objects are named.
func FormatConfig(format string) string {
	if format == "sha1" {
		return "[core]\n\trepositoryformatversion = 0\n"
	}
	return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + format + "\n"
}

// WriteFile replaces a file whole, or not at all.
func WriteFile(path, content string) error {
	old, err := os.ReadFile(path)
	if err == nil && string(old) == content {
		return nil
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := file.WriteString(content); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// IsHash reports whether text is an object's full name, and so can be neither an option nor a ref.
func IsHash(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Short abbreviates a hash for people.
func Short(hash string) string { return hash[:min(len(hash), 12)] }

// Resolve returns the commit that each name stands for, or "" where there is none.
func (s *Store) Resolve(ctx context.Context, names ...string) ([]string, error) {
	if strings.ContainsAny(strings.Join(names, ""), "\n\x00") {
		return nil, fmt.Errorf("%q cannot name commits", names)
	}
	out, err := s.Refs.Feed(ctx, Terminated(names, "^{commit}\n"), "cat-file", "--batch-check=%(objectname)")
	if err != nil {
		return nil, err
	}
	commits := make([]string, len(names))
	for i, line := range strings.Split(out, "\n") {
		if IsHash(line) {
			commits[i] = line
		}
	}
	return commits, nil
}

// Commit returns the commit that a name stands for, or "".
func (s *Store) Commit(ctx context.Context, name string) (string, error) {
	commits, err := s.Resolve(ctx, name)
	if err != nil {
		return "", err
	}
	return commits[0], nil
}

// Existing returns the commits of those names that stand for one.
func (s *Store) Existing(ctx context.Context, names ...string) ([]string, error) {
	commits, err := s.Resolve(ctx, names...)
	return slices.DeleteFunc(commits, func(commit string) bool { return commit == "" }), err
}

// Contains reports whether commit is tip, or one of its ancestors.
func (s *Store) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return true, nil
	}
	err := s.Objects.Do(ctx, "merge-base", "--is-ancestor", commit, tip)
	if SaidNo(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeBases returns the newest commits that head shares with any of the others.
func (s *Store) MergeBases(ctx context.Context, head string, others ...string) ([]string, error) {
	out, err := s.Objects.Run(ctx, slices.Concat([]string{"merge-base", "--all", head}, others)...)
	if err != nil && !SaidNo(err) {
		return nil, err
	}
	return strings.Fields(out), nil
}

// Merge returns the tree that merging two commits gives, and the files that conflict, which have markers in it.
func (s *Store) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := s.Objects.Run(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z", ours, theirs)
	fields := Fields(out)
	if err != nil && (!SaidNo(err) || len(fields) == 0) {
		return "", nil, err
	}
	if err != nil && len(fields) == 1 {
		return fields[0], []string{"(a renamed folder)"}, nil // the one conflict that belongs to no file
	}
	return fields[0], fields[1:], nil
}

// CommitTree makes a commit, and moves no ref.
func (g Git) CommitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return g.commitTree(ctx, "--no-gpg-sign", tree, message, parents)
}

// SignedCommitTree is CommitTree with the person's signature.
func (g Git) SignedCommitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	return g.commitTree(ctx, "--gpg-sign", tree, message, parents)
}

func (g Git) commitTree(ctx context.Context, signing, tree, message string, parents []string) (string, error) {
	args := []string{"commit-tree", signing, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.Feed(ctx, message+"\n", args...)
}

// Pack writes the objects that tips have and the known commits lack.
func (g Git) Pack(ctx context.Context, tips, known []string, out io.Writer) error {
	input := Terminated(tips, "\n") + "--not\n" + Terminated(known, "\n")
	return g.Stream(ctx, strings.NewReader(input), out, "pack-objects", "--revs", "--thin", "--delta-base-offset", "--quiet", "--stdout")
}

// Receive takes in a pack that nobody vouches for. Each object must be well formed, and the tips must be whole commits.
func (s *Store) Receive(ctx context.Context, pack io.Reader, tips []string) error {
	if err := s.Objects.Stream(ctx, pack, nil, "index-pack", "--stdin", "--fix-thin", "--strict"); err != nil {
		return err
	}
	return s.CheckWhole(ctx, tips...)
}

// CheckWhole fails unless the repository has the commits, with all their history and files.
func (s *Store) CheckWhole(ctx context.Context, commits ...string) error {
	_, err := s.Refs.Feed(ctx, Terminated(commits, "^{commit}\n"), "rev-list", "--objects", "--quiet", "--stdin", "--not", "--glob=refs/heads", "--glob=refs/remotes", "--glob=refs/delta")
	return err
}

// Pin gives each commit a ref below prefix, so that no pruning takes it.
func (s *Store) Pin(ctx context.Context, prefix string, commits ...string) error {
	var input strings.Builder
	for _, commit := range slices.Compact(slices.Sorted(slices.Values(commits))) {
		// The name says what the ref holds, so a lock on it can only be one that a killed git left.
		_ = os.Remove(filepath.Join(s.GitDir, prefix+commit+".lock"))
		fmt.Fprintf(&input, "update %s%s %s\n", prefix, commit, commit)
	}
	_, err := s.Refs.Feed(ctx, input.String(), "update-ref", "--stdin")
	return err
}

// Unpin deletes the refs below prefix.
func (s *Store) Unpin(ctx context.Context, prefix string) error {
	deletions, err := s.Refs.Run(ctx, "for-each-ref", "--format=delete %(refname)", prefix)
	if err != nil || deletions == "" {
		return err
	}
	_, err = s.Refs.Feed(ctx, deletions+"\n", "update-ref", "--stdin")
	return err
}

// ObjectFolders lists the folders that hold the objects, which are several if the repository borrows some itself.
func (s *Store) ObjectFolders() []string {
	folders := []string{filepath.Join(s.GitDir, "objects")}
	for i := 0; i < len(folders); i++ {
		alternates, _ := os.ReadFile(filepath.Join(folders[i], "info", "alternates"))
		for line := range strings.Lines(string(alternates)) {
			folder := strings.TrimRight(line, "\r\n")
			if folder == "" || strings.HasPrefix(folder, "#") {
				continue
			}
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(folders[i], folder)
			}
			if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}
