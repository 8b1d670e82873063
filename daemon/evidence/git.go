package evidence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"delta/protocol"
)

const fetchTimeout = time.Minute

// gitRepository is the path of a repository that an operator named.
type gitRepository string

func (g gitRepository) command(ctx context.Context, args ...string) *exec.Cmd {
	// Agents write to the repository, so none of its hooks run, and no object stands in for another.
	command := exec.CommandContext(ctx, "git", append([]string{
		"-C", string(g), "--no-replace-objects",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false", "-c", "protocol.ext.allow=never",
	}, args...)...)
	command.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	isolate(command)
	command.WaitDelay = time.Second
	return command
}

// open says, in git's words, why the repository cannot be read.
func (g gitRepository) open(ctx context.Context) error {
	_, err := g.command(ctx, "rev-parse", "--git-dir").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return errors.New(protocol.PrintableLine(string(exit.Stderr)))
	}
	return err
}

// fetches lets the checks of one round share one fetch of each repository.
type fetches struct{ started sync.Map }

func (f *fetches) once(ctx context.Context, g gitRepository) error {
	fetch, _ := f.started.LoadOrStore(g, sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		return g.command(ctx, "fetch", "--all", "--quiet", "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules").Run()
	}))
	return fetch.(func() error)()
}

// resolve returns the whole hash of the commit that begins with the given digits.
func (g gitRepository) resolve(ctx context.Context, digits string) (string, error) {
	output, err := g.command(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", digits+"^{commit}").Output()
	// A branch that is named like a hash would resolve too, to whatever it points at.
	if hash := strings.TrimSpace(string(output)); err == nil && strings.HasPrefix(hash, digits) {
		return hash, nil
	}
	if g.open(ctx) != nil {
		return "", unreachable("the project's repository cannot be read")
	}
	return "", unreachable("the project's repository has no such commit; it may not have been pushed yet")
}

// changes describes a commit against its first parent, without any program that the repository's settings name.
func (g gitRepository) changes(ctx context.Context, hash string, format ...string) *exec.Cmd {
	args := append([]string{
		"diff-tree", "-r", "--root", "--always", "--find-renames", "--diff-merges=first-parent", "--no-ext-diff", "--no-textconv", "--no-color",
	}, format...)
	return g.command(ctx, append(args, "--end-of-options", hash, "--")...)
}

func (g gitRepository) commit(ctx context.Context, digits string) (c commit, err error) {
	if c.hash, err = g.resolve(ctx, digits); err != nil {
		return c, err
	}
	output, err := g.changes(ctx, c.hash, "--format=%ct", "--shortstat").Output()
	if err != nil {
		return c, err
	}
	// "1781092800\n\n 2 files changed, 3 insertions(+), 1 deletion(-)", without the parts that are zero.
	date, summary, _ := strings.Cut(string(output), "\n")
	var seconds int64
	if _, err := fmt.Sscan(date, &seconds); err != nil {
		return c, err
	}
	c.dated, c.place = time.Unix(seconds, 0), "in the project's repository"
	for part := range strings.SplitSeq(summary, ",") {
		for word, count := range map[string]*int{"file": &c.files, "insertion": &c.added, "deletion": &c.removed} {
			if strings.Contains(part, word) {
				_, err = fmt.Sscan(part, count)
			}
		}
	}
	return c, err
}

func (g gitRepository) diff(ctx context.Context, digits string) (protocol.Diff, error) {
	hash, err := g.resolve(ctx, digits)
	if err != nil {
		return protocol.Diff{}, err
	}
	command := g.changes(ctx, hash, "--format=medium", "--stat", "--patch")
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return protocol.Diff{}, err
	}
	diff, err := readDiff(output)
	_ = output.Close() // ends a git that has more to say
	if ended := command.Wait(); !diff.Truncated {
		err = errors.Join(err, ended)
	}
	return diff, err
}
