package evidence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"delta/store"
)

const fetchTimeout = time.Minute

// git asks no questions, and uses no remote helper, which an address could otherwise name.
func git(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, "git", args...)
	command.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh", "GIT_NO_LAZY_FETCH=1", "LC_ALL=C")
	isolate(command)
	command.WaitDelay = time.Second
	return command
}

// scratch is a bare repository of the daemon's own, which borrows the objects of a project's.
//
// Agents write to a project's repository, and git has too many settings that name a program or a host to switch them
// off one by one. So git runs here, where it reads none of that repository's settings, hooks or attributes.
type scratch struct {
	folder string
	// fetch brings in the branches of the recorded remotes, once.
	fetch func() error
}

func (s *scratch) command(ctx context.Context, args ...string) *exec.Cmd {
	command := git(ctx, append([]string{
		"--git-dir", s.folder, "--no-replace-objects", "-c", "core.commitGraph=false", "-c", "core.hooksPath=" + os.DevNull,
		// By default, a fetch starts a second git inside the repository that lends its objects.
		"-c", "core.alternateRefsCommand=true",
	}, args...)...)
	command.Dir = s.folder
	return command
}

func (s *scratch) borrow(ctx context.Context, from store.Repository) error {
	objects := filepath.Join(from.GitDir, "objects")
	if _, err := os.Stat(objects); err != nil {
		return err
	}
	// Some versions of git read a bare repository's attributes from HEAD, so it names a branch that nobody has.
	err := git(ctx, "init", "--quiet", "--bare", "--template=", "--object-format="+from.ObjectFormat, "--initial-branch="+filepath.Base(s.folder), s.folder).Run()
	if err != nil {
		return err
	}
	err = os.WriteFile(filepath.Join(s.folder, "objects", "info", "alternates"), []byte(objects+"\n"), 0o600)
	if err != nil {
		return err
	}
	// These lists of hashes are only read. With them, a fetch brings just what the project's repository lacks.
	for theirs, ours := range map[string]string{"refs": "refs/borrowed", "packed-refs": "packed-refs", "shallow": "shallow"} {
		if err := os.Symlink(filepath.Join(from.GitDir, theirs), filepath.Join(s.folder, ours)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scratch) fetchAll(ctx context.Context, remotes []string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	var failures []error
	for i, remote := range remotes {
		branches := fmt.Sprintf("+refs/heads/*:refs/%s/%d/*", filepath.Base(s.folder), i)
		fetch := s.command(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-auto-gc", "--no-recurse-submodules", "--end-of-options", remote, branches)
		if err := fetch.Run(); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// scratches lets the lookups of one round share a scratch repository, and so one fetch, for each project.
type scratches struct {
	round context.Context
	home  string

	mu   sync.Mutex
	open map[string]*scratch
}

func newScratches(round context.Context, home string) *scratches {
	return &scratches{round: round, home: home, open: map[string]*scratch{}}
}

func (all *scratches) of(ctx context.Context, repository store.Repository) (*scratch, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	key := fmt.Sprintf("%q%q", repository.GitDir, repository.Remotes)
	if s := all.open[key]; s != nil {
		return s, nil
	}
	folder, err := os.MkdirTemp(all.home, scratchPrefix)
	if err != nil {
		return nil, unreachable("the daemon cannot make a temporary folder")
	}
	s := &scratch{folder: folder}
	if err := s.borrow(ctx, repository); err != nil {
		_ = os.RemoveAll(folder)
		return nil, unreachable("the project's repository cannot be read")
	}
	s.fetch = sync.OnceValue(func() error { return s.fetchAll(all.round, repository.Remotes) })
	all.open[key] = s
	return s, nil
}

// remove is called once the round's lookups have ended.
func (all *scratches) remove() {
	for _, s := range all.open {
		_ = os.RemoveAll(s.folder) // the next start tries again
	}
}

const scratchPrefix = "delta-evidence-"

// removeOldScratches removes those that a killed daemon left. No other daemon has this home.
func removeOldScratches(home string) {
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			_ = os.RemoveAll(filepath.Join(home, entry.Name()))
		}
	}
}
