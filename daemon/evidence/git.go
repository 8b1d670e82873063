package evidence

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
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

func (s *scratch) commit(ctx context.Context, digits string) (commit, error) {
	hash, err := s.resolve(ctx, digits)
	if err != nil {
		return commit{}, err
	}
	output, err := s.changes(ctx, hash, "--format=%ct", "--shortstat").Output()
	if err != nil {
		return commit{}, err
	}
	// "1781092800\n\n 2 files changed, 3 insertions(+), 1 deletion(-)", without the parts that are zero.
	date, summary, _ := strings.Cut(string(output), "\n")
	seconds, err := strconv.ParseInt(date, 10, 64)
	if err != nil {
		return commit{}, err
	}
	return commit{
		hash: hash, dated: time.Unix(seconds, 0), place: "in the project's repository",
		files: countOf("file", summary), added: countOf("insertion", summary), removed: countOf("deletion", summary),
	}, nil
}

// countOf returns the number that stands before a word in git's summary, or zero.
func countOf(word, summary string) int {
	words := strings.Fields(summary)
	for i := 1; i < len(words); i++ {
		if strings.HasPrefix(words[i], word) {
			count, _ := strconv.Atoi(words[i-1])
			return count
		}
	}
	return 0
}

func (s *scratch) diff(ctx context.Context, digits string) (protocol.Diff, error) {
	hash, err := s.resolve(ctx, digits)
	if err != nil {
		return protocol.Diff{}, err
	}
	command := s.changes(ctx, hash, "--format=medium", "--stat", "--patch")
	output, err := command.StdoutPipe()
	if err != nil {
		return protocol.Diff{}, err
	}
	if err := command.Start(); err != nil {
		return protocol.Diff{}, err
	}
	diff, err := readDiff(output)
	_ = output.Close() // ends a git that has more to say
	exitErr := command.Wait()
	if diff.Truncated {
		return diff, err
	}
	return diff, errors.Join(err, exitErr)
}
