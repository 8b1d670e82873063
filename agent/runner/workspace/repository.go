// Package workspace gives each task a git repository of its own, which borrows the objects of the person's, and brings
// back all that a run leaves there.
//
// A run can plant anything in its workspace. So everything that reads or writes one runs inside the sandbox, and what
// comes out is checked before the person's repository takes it.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/runner/git"
	"delta/protocol"
)

var (
	// ErrNoRepository means that a folder is outside git.
	ErrNoRepository = errors.New("not in a git repository")
	// ErrUnsupported means that tasks cannot have workspaces of a repository.
	ErrUnsupported = errors.New("workspaces cannot be made here")
)

// Identity tells one repository from another.
type Identity struct {
	Top     string   // the checkout
	GitDir  string   // the git folder that all its worktrees share
	Remotes []string // addresses, without credentials
}

// Repository is the person's repository. It is safe for concurrent use.
type Repository struct {
	Identity
	Base string // the branch that work starts from

	Store    *git.Store
	Author   git.Identity // the person's, or Delta's if they have set none
	BaseRef  string       // the full name of Base, or the commit if it is no ref
	Upstream Upstream     // the zero value if Base has none

	settings map[string]string
	fetcher  fetcher
}

// BranchOf returns the branch of the workspace with a name.
func BranchOf(name string) string { return protocol.BranchPrefix + name }

// Identify finds the repository that holds dir, which need have no branch or commit.
func Identify(ctx context.Context, dir string) (Identity, error) {
	if !insideRepository(dir) {
		return Identity{}, fmt.Errorf("%s is %w", dir, ErrNoRepository)
	}
	paths, err := git.At(dir).Run(ctx, "rev-parse", "--show-toplevel", "--path-format=absolute", "--git-common-dir")
	if err != nil && (errors.Is(err, exec.ErrNotFound) || strings.Contains(err.Error(), "not a git repository")) {
		return Identity{}, fmt.Errorf("%s is %w: %w", dir, ErrNoRepository, err)
	}
	if err != nil {
		return Identity{}, err
	}
	top, gitDir, _ := strings.Cut(paths, "\n")
	identity := Identity{Top: filepath.Clean(top), GitDir: filepath.Clean(gitDir)}
	remotes, err := git.At(dir).Run(ctx, "config", "--null", "--get-regexp", `^remote\..*\.url$`)
	if err != nil && !git.SaidNo(err) {
		return Identity{}, err
	}
	for _, remote := range git.Fields(remotes) {
		_, address, _ := strings.Cut(remote, "\n")
		identity.Remotes = including(identity.Remotes, git.PublicAddress(address))
	}
	return identity, nil
}

// Open finds the repository that holds dir. An empty base stands for the branch that is checked out.
func Open(ctx context.Context, dir, base string) (*Repository, error) {
	r, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	r.Base = base
	for _, step := range []func(context.Context) error{r.checkVersion, r.readSettings, r.findBase, r.checkSupported} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func locate(ctx context.Context, dir string) (*Repository, error) {
	identity, err := Identify(ctx, dir)
	if err != nil {
		return nil, err
	}
	store, err := git.OpenStore(ctx, identity.GitDir)
	if err != nil {
		return nil, err
	}
	if store.FolderOf(identity.Top) == identity.GitDir {
		store.Main = identity.Top
	}
	return &Repository{Identity: identity, Store: store}, nil
}

// insideRepository spares a folder outside git the start of a process.
func insideRepository(dir string) bool {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for !exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return false
		}
		dir = filepath.Dir(dir)
	}
	return true
}

func (r *Repository) checkVersion(ctx context.Context) error {
	version, err := r.Git().Run(ctx, "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err != nil {
		return fmt.Errorf("reading %q: %w", version, err)
	}
	if major == 2 && minor < 38 {
		return fmt.Errorf("%w: they need git 2.38 or later, and this is %s", ErrUnsupported, version)
	}
	return nil
}

// Git runs git in the person's checkout, with their settings.
func (r *Repository) Git() git.Git { return git.At(r.Top) }

func (r *Repository) readSettings(ctx context.Context) error {
	list, err := r.Git().Run(ctx, "config", "--list", "--null")
	if err != nil {
		return err
	}
	r.settings = map[string]string{}
	for _, entry := range git.Fields(list) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		r.settings[key] = value
	}
	r.Author = git.Delta
	ident, err := r.Git().WithSettings("user.useConfigOnly=true").Run(ctx, "var", "GIT_AUTHOR_IDENT")
	if err == nil {
		name, rest, _ := strings.Cut(ident, " <")
		email, _, _ := strings.Cut(rest, ">")
		r.Author = git.Identity{Name: name, Email: email}
	}
	return nil
}

// Enabled reports whether one of the person's true-or-false settings, named in lower case, is true.
func (r *Repository) Enabled(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(r.settings[key]))
}

func (r *Repository) findBase(ctx context.Context) error {
	if r.Base == "" {
		ref, err := r.Git().Run(ctx, "symbolic-ref", "--quiet", "HEAD")
		if err != nil {
			return errors.New("no branch is checked out; name the base branch with --base")
		}
		r.Base = strings.TrimPrefix(ref, "refs/heads/")
	}
	commits, err := r.Store.Resolve(ctx, "refs/heads/"+r.Base, r.Base)
	if err != nil {
		return err
	}
	switch {
	case commits[0] != "":
		r.BaseRef = "refs/heads/" + r.Base
	case commits[1] != "":
		r.BaseRef, _ = r.Git().Run(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", r.Base)
		if !strings.HasPrefix(r.BaseRef, "refs/") {
			r.BaseRef = commits[1]
		}
	default:
		return r.missingBase(ctx)
	}
	return r.findUpstream(ctx)
}

func (r *Repository) missingBase(ctx context.Context) error {
	checkedOut, _ := r.Git().Run(ctx, "symbolic-ref", "--quiet", "HEAD") // none is an answer too
	if checkedOut == "refs/heads/"+r.Base {
		return fmt.Errorf("the base branch %q has no commit yet for tasks to start from; make one, as with: git commit --allow-empty -m Start", r.Base)
	}
	return fmt.Errorf("the base branch %q does not exist; name another with --base", r.Base)
}

// Uncommitted lists the edited and untracked files of the person's checkout, which no workspace gets.
func (r *Repository) Uncommitted(ctx context.Context) ([]string, error) {
	status, err := r.Git().Run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty")
	var files []string
	for _, entry := range git.Fields(status) {
		files = append(files, strings.TrimSpace(entry[2:])) // after the two letters of its state
	}
	return files, err
}

// contentFilters keep a file's real content outside git's objects, which are all that a workspace borrows.
var contentFilters = map[string]string{"lfs": "Git LFS", "git-crypt": "git-crypt", "crypt": "transcrypt", "annex": "git-annex"}

func (r *Repository) checkSupported(ctx context.Context) error {
	for key := range r.settings {
		promisor := strings.HasPrefix(key, "remote.") && strings.HasSuffix(key, ".promisor") && r.Enabled(key)
		if promisor || key == "extensions.partialclone" {
			return fmt.Errorf("%w: %s is a partial clone, and a run cannot fetch the files that it lacks. Use a clone made without --filter", ErrUnsupported, r.Top)
		}
	}
	// Git's own reading of the attributes, so that a pattern which no file matches refuses nothing.
	for filter, program := range contentFilters {
		files, err := r.Git().Run(ctx, "ls-files", "-z", "--", ":(attr:filter="+filter+")")
		if err != nil {
			return err
		}
		if files != "" {
			return fmt.Errorf("%w: %s stores %q with %s, which a workspace cannot read or hand in", ErrUnsupported, r.Top, git.Fields(files)[0], program)
		}
	}
	return nil
}

// HasBranch reports whether the repository has a branch.
func (r *Repository) HasBranch(ctx context.Context, branch string) bool {
	commit, _ := r.Store.Commit(ctx, "refs/heads/"+branch)
	return commit != ""
}

// folder holds the workspaces. It is beside the repository, where its tools will not come upon the copies.
func (r *Repository) folder() string { return folderBeside(r.Top) }

func folderBeside(checkout string) string { return checkout + ".worktrees" }

// Own returns the path of one of Delta's files in the git folder, where no run can reach it.
func (r *Repository) Own(name string) string { return filepath.Join(r.GitDir, "delta", name) }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
