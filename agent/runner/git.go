package runner

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"delta/protocol"
)

// checkout is a folder that git may know.
type checkout string

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// Once started it runs to its end: a git that is killed leaves locks behind.
	command := exec.Command("git", args...)
	var complaint bytes.Buffer
	command.Dir, command.Stderr = string(c), &complaint
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}

// resolve returns the commit that a name stands for, or nothing.
func (c checkout) resolve(ctx context.Context, name string) string {
	commit, _ := c.git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{commit}")
	return commit
}

// commitsSince lists, newest first, the commits that HEAD has and none of the others has. Outside a repository there
// are none.
func (c checkout) commitsSince(ctx context.Context, others []string) (commits []protocol.Evidence) {
	log, _ := c.git(ctx, slices.Concat([]string{"rev-list", "--no-merges", "--no-commit-header", "--format=%H %s", "HEAD", "--not"}, others, []string{"--"})...)
	for line := range strings.Lines(log) {
		hash, subject, _ := strings.Cut(strings.TrimSpace(line), " ")
		commits = append(commits, protocol.Evidence{Kind: protocol.EvidenceCommit, Ref: hash, Summary: protocol.Text(protocol.Shorten(readable(subject), protocol.MaxNote))})
	}
	return commits
}
