package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"delta/agent/runner/git"
)

// Work is a commit that a task handed in.
type Work struct {
	Task   int64
	Branch string
	// Commit is empty for work that is known only by its branch.
	Commit string
	// Fetch writes the work's bundle. It is called only if the repository lacks the commit, and may be nil.
	Fetch func(context.Context, io.Writer) error
}

// ErrMissingWork is what every MissingWorkError is.
var ErrMissingWork = errors.New("work is missing")

// MissingWorkError says whose work the repository neither has nor can get.
type MissingWorkError struct {
	Work  Work
	Cause error
}

func (e *MissingWorkError) Error() string {
	what := "the commit " + git.Short(e.Work.Commit)
	if e.Work.Commit == "" {
		what = "the branch " + e.Work.Branch
	}
	if e.Work.Task != 0 {
		what += fmt.Sprintf(", which holds the work of task #%d", e.Work.Task)
	}
	if e.Cause == nil {
		return "this repository lacks " + what
	}
	return fmt.Sprintf("this repository lacks %s, and could not get it: %v", what, e.Cause)
}

// Is makes it an ErrMissingWork.
func (e *MissingWorkError) Is(target error) bool { return target == ErrMissingWork }

func (e *MissingWorkError) Unwrap() error { return e.Cause }

// Obtain returns a work's commit, which it takes from the bundle or the upstream if need be.
func (r *Repository) Obtain(ctx context.Context, work Work) (string, error) {
	if work.Commit == "" {
		commit, err := r.Store.Commit(ctx, "refs/heads/"+work.Branch)
		if err == nil && commit == "" {
			return "", &MissingWorkError{Work: work}
		}
		return commit, err
	}
	if !git.IsHash(work.Commit) {
		return r.expand(ctx, work)
	}
	has := func() bool { return r.Store.CheckWhole(ctx, work.Commit) == nil }
	if has() {
		return work.Commit, nil
	}
	cause := r.unbundle(ctx, work)
	if !has() && r.Upstream.Remote != "" {
		// The upstream may have the commit, or those that its bundle builds on.
		cause = r.Fetch(ctx)
		if !has() {
			cause = errors.Join(r.unbundle(ctx, work), cause)
		}
	}
	if has() {
		return work.Commit, nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", &MissingWorkError{Work: work, Cause: cause}
}

// expand finds a commit that was cited by the start of its hash.
func (r *Repository) expand(ctx context.Context, work Work) (string, error) {
	digits := strings.ToLower(work.Commit)
	commit, _ := r.Store.Commit(ctx, digits)
	if !strings.HasPrefix(commit, digits) {
		return "", &MissingWorkError{Work: work, Cause: ctx.Err()}
	}
	return commit, nil
}

func (r *Repository) unbundle(ctx context.Context, work Work) error {
	if work.Fetch == nil {
		return nil
	}
	file, err := os.CreateTemp("", "delta-bundle-")
	if err != nil {
		return err
	}
	_ = os.Remove(file.Name()) // where an open file can lose its name, not even a kill leaves it behind
	defer os.Remove(file.Name())
	defer file.Close()
	if err := work.Fetch(ctx, file); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	bundle := bufio.NewReader(file)
	needs, err := readBundleHeader(bundle)
	if err != nil {
		return err
	}
	if len(needs) > 0 && r.Store.CheckWhole(ctx, needs...) != nil {
		return fmt.Errorf("it builds on commits that are not here (%s); push them from the machine that made it", Named(needs))
	}
	return r.Store.Receive(ctx, bundle, []string{work.Commit})
}

// readBundleHeader reads up to a bundle's pack, and returns the commits that it builds on. The refs that it names are
// of no use: the caller knows which commit it wants.
func readBundleHeader(bundle *bufio.Reader) ([]string, error) {
	errNoBundle := errors.New("what came is not a git bundle")
	signature, _ := bundle.ReadSlice('\n')
	if !slices.Contains([]string{"# v2 git bundle\n", "# v3 git bundle\n"}, string(signature)) {
		return nil, errNoBundle
	}
	var needs []string
	for {
		line, err := bundle.ReadSlice('\n')
		if err != nil {
			return nil, errNoBundle
		}
		if len(line) == 1 {
			return needs, nil
		}
		if line[0] == '-' {
			commit, _, _ := strings.Cut(strings.TrimSpace(string(line[1:])), " ")
			if !git.IsHash(commit) {
				return nil, errNoBundle
			}
			needs = append(needs, commit)
		}
	}
}

// maxUnpushed bounds the bytes of unpushed commits on the base that each bundle carries along.
const maxUnpushed = 10 << 20

// Bundle writes a git bundle from which another clone can get a change. It names refs/heads/head and refs/heads/base.
func (r *Repository) Bundle(ctx context.Context, base, head string, out io.Writer) error {
	if err := checkHashes(base, head); err != nil {
		return err
	}
	needs, err := r.published(ctx, base)
	if err != nil {
		return err
	}
	header := "# v2 git bundle\n"
	if r.Store.Format != "sha1" {
		header = "# v3 git bundle\n@object-format=" + r.Store.Format + "\n"
	}
	for _, commit := range needs {
		header += "-" + commit + " \n"
	}
	header += head + " refs/heads/head\n" + base + " refs/heads/base\n\n"
	if _, err := io.WriteString(out, header); err != nil {
		return err
	}
	return r.Store.Objects.Pack(ctx, []string{head, base}, needs, out)
}

// published returns the newest commits in a change's base that another clone can be expected to have.
func (r *Repository) published(ctx context.Context, base string) ([]string, error) {
	commits, err := r.Store.Resolve(ctx, r.BaseRef, r.Upstream.Tracking)
	if err != nil {
		return nil, err
	}
	local, upstream := commits[0], commits[1]
	if upstream != "" {
		usage, err := r.Store.Objects.Run(ctx, "rev-list", "--objects", "--disk-usage", base, "^"+upstream)
		if err != nil {
			return nil, err
		}
		if size, err := strconv.Atoi(usage); err == nil && size <= maxUnpushed {
			return r.Store.MergeBases(ctx, base, upstream)
		}
	}
	tips := including(nil, local, upstream)
	if len(tips) == 0 {
		return []string{base}, nil
	}
	return r.Store.MergeBases(ctx, base, tips...)
}
