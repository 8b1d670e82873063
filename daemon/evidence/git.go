package evidence

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"delta/protocol"
)

// resolve returns the whole hash of the commit that begins with the given digits. It fetches if that is missing.
func (s *scratch) resolve(ctx context.Context, digits string) (string, error) {
	if hash, found := s.find(ctx, digits); found {
		return hash, nil
	}
	fetchErr := s.fetch()
	if hash, found := s.find(ctx, digits); found {
		return hash, nil
	}
	const missing = "the project's repository has no such commit; it may not have been pushed yet"
	if fetchErr != nil {
		return "", unreachable(missing + ", and git fetch failed")
	}
	return "", unreachable(missing)
}

func (s *scratch) find(ctx context.Context, digits string) (hash string, found bool) {
	output, err := s.command(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", digits+"^{commit}").Output()
	hash = strings.TrimSpace(string(output))
	// A branch that is named like a hash would resolve too, to whatever it points at.
	return hash, err == nil && strings.HasPrefix(hash, digits)
}

// changes describes a commit against its first parent, without any program that the user's own git settings name.
func (s *scratch) changes(ctx context.Context, hash string, format ...string) *exec.Cmd {
	args := append([]string{
		"diff-tree", "-r", "--root", "--always", "--find-renames", "--diff-merges=first-parent", "--no-ext-diff", "--no-textconv", "--no-color",
	}, format...)
	return s.command(ctx, append(args, "--end-of-options", hash, "--")...)
}

func (s *scratch) commit(ctx context.Context, digits string) (c commit, err error) {
	if c.hash, err = s.resolve(ctx, digits); err != nil {
		return c, err
	}
	output, err := s.changes(ctx, c.hash, "--format=%ct", "--shortstat").Output()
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

func (s *scratch) diff(ctx context.Context, digits string) (protocol.Diff, error) {
	hash, err := s.resolve(ctx, digits)
	if err != nil {
		return protocol.Diff{}, err
	}
	command := s.changes(ctx, hash, "--format=medium", "--stat", "--patch")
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
