package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"delta/agent/runner/git"
	"delta/agent/runner/sandbox"
)

// Workspace is a task's own repository, locked for one holder.
type Workspace struct {
	Dir    string
	Branch string
	// State is a writable folder for the harness, which lives as long as the workspace.
	State string
	// Fresh is true until SetupDone has been called, in this run or an earlier one.
	Fresh bool
	// Notes tell the agent what it finds. They hold names that an earlier run chose.
	Notes []string
	// Conflicts are the files that the agent must resolve.
	Conflicts []string
	// Policy is the caller's, with the person's checkouts and all other workspaces hidden.
	Policy sandbox.Policy

	repository *Repository
	name       string
	lock       *flock.Flock
	busy       sync.Mutex
	record     record

	trustedFrom time.Time // see noteCheckout
}

const (
	lockRetry = 10 * time.Millisecond
	// stepLimit ends a git command that a run has made hang, as with a filter of its own.
	stepLimit = 10 * time.Minute
)

var validName = regexp.MustCompile(`^[0-9A-Za-z]+-[0-9A-Za-z_-]+$`)

func (r *Repository) lockOf(name string) *flock.Flock { return flock.New(r.Own(name + ".lock")) }

// hold waits until the last holder of a workspace has left it.
func (r *Repository) hold(ctx context.Context, name string) (*flock.Flock, error) {
	if !validName.MatchString(name) {
		return nil, fmt.Errorf("%q cannot name a workspace", name)
	}
	lock := r.lockOf(name)
	_, err := lock.TryLockContext(ctx, lockRetry)
	return lock, err
}

// load describes a workspace whose lock is held. Its folder need not exist.
func (r *Repository) load(ctx context.Context, name string, lock *flock.Flock, policy sandbox.Policy) (*Workspace, error) {
	known, err := r.readRecord(name)
	if err != nil {
		return nil, err
	}
	// A runner in another worktree of the repository goes on in the same workspace.
	if known.Dir == "" || !exists(known.Dir) {
		known.Dir = filepath.Join(r.folder(), name)
	}
	worktrees, err := r.Store.Worktrees(ctx)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: known.Dir, Branch: BranchOf(name), Policy: policy, repository: r, name: name, lock: lock, record: known}
	w.State = filepath.Join(w.beside(), "harness")
	w.Policy.Dir = w.Dir
	w.Policy.Write = slices.Concat(policy.Write, []string{w.State})
	w.Policy.Read = slices.Concat(policy.Read, r.Store.ObjectFolders())
	w.Policy.Hidden = including(slices.Clone(policy.Hidden), r.Top, r.GitDir, r.folder(), filepath.Dir(w.Dir))
	for _, worktree := range worktrees {
		if worktree.Dir != w.Dir {
			w.Policy.Hidden = including(w.Policy.Hidden, worktree.Dir, folderBeside(worktree.Dir))
		}
	}
	return w, os.MkdirAll(w.State, 0o700)
}

// Leave lets the next holder in. It saves nothing.
func (w *Workspace) Leave() { _ = w.lock.Unlock() }

func (w *Workspace) note(format string, values ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, values...))
}

// inside runs git in the sandbox, on the repository at a path in the workspace. Its top is ".".
func (w *Workspace) inside(path string) git.Git { return w.confinedGit(path, w.policyWithoutHome) }

// policyWithoutHome is for git that stays off the network. Showing the home folder takes a mount for each of its entries.
func (w *Workspace) policyWithoutHome() sandbox.Policy {
	policy := w.Policy.WithoutHome("git", "sh")
	policy.Read = slices.Concat(policy.Read, []string{w.repository.personalFile("core.attributesfile", "attributes")})
	return policy
}

// confinedGit asks for the policy at each command, since that grows as submodules are found.
func (w *Workspace) confinedGit(path string, policy func() sandbox.Policy) git.Git {
	tree := filepath.Join(w.Dir, path)
	start := func(ctx context.Context, p git.Process) error {
		// The sandbox changes to a command's folder as it starts, so git is the one to follow a path that a run made.
		args := p.Args
		if args[0] == "git" {
			args = slices.Concat([]string{"git", "-C", tree}, args[1:])
		}
		ctx, cancel := context.WithTimeout(ctx, stepLimit)
		defer cancel()
		return policy().Run(ctx, sandbox.Command{Args: args, Env: p.Env, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr})
	}
	return git.Isolated(w.Dir, nil, start).As(w.repository.Author).
		WithEnv("GIT_DIR="+filepath.Join(tree, ".git"), "GIT_WORK_TREE="+tree).
		WithSettings("core.bare=false", "core.untrackedCache=false", "core.ignoreStat=false", "core.splitIndex=false",
			"commit.gpgSign=false", "merge.verifySignatures=false", "rerere.enabled=false", checkoutWorkers())
}

// checkoutWorkers has git write files in parallel only where there are cores to spare: that takes half as much CPU again.
func checkoutWorkers() string {
	if runtime.NumCPU() < 4 {
		return "checkout.workers=1"
	}
	return fmt.Sprint("checkout.workers=", min(runtime.NumCPU(), 8))
}

// script runs a script in the sandbox, at the top of the repository at a path.
func (w *Workspace) script(ctx context.Context, path, name, text string, variables map[string]string) (string, error) {
	return w.inside(path).Script(ctx, name, `mkdir -p "$GIT_WORK_TREE"; cd "$GIT_WORK_TREE"`+"\n"+text, variables)
}
