package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"delta/protocol"
)

// workspace is where a command runs.
type workspace struct {
	checkout
	before []string // the commits that are not the task's own work
	// mark is set in a folder that others commit in too. Git writes it in the reflog for the command's commits.
	mark  string
	leave func()
}

func sharedWorkspace(ctx context.Context, folder checkout, task protocol.Task) workspace {
	w := workspace{checkout: folder, mark: fmt.Sprintf("delta %s claim %d", shortName(task.Number, task.ID), task.ClaimGeneration), leave: func() {}}
	if head := folder.resolve(ctx, "HEAD"); head != "" {
		w.before = []string{head}
	}
	return w
}

func (w workspace) env() []string {
	if w.mark == "" {
		return nil
	}
	return []string{"GIT_REFLOG_ACTION=" + w.mark}
}

// commits lists those that were made for the task, newest first.
func (w workspace) commits(ctx context.Context) []protocol.Evidence {
	commits := w.commitsSince(ctx, w.before)
	if w.mark == "" || len(commits) == 0 {
		return commits
	}
	marked, _ := w.git(ctx, "log", "--walk-reflogs", "--fixed-strings", "--grep-reflog="+w.mark, "--format=%H", "HEAD", "--")
	return slices.DeleteFunc(commits, func(commit protocol.Evidence) bool { return !strings.Contains(marked, commit.Ref) })
}

// uncommitted warns a reviewer of changes that the task's branch does not hold, and so its dependents will not get.
func (w workspace) uncommitted(ctx context.Context) string {
	if w.mark != "" {
		return ""
	}
	if status, _ := w.git(ctx, "status", "--porcelain"); status == "" {
		return ""
	}
	return protocol.Shorten(readable("Changes were left uncommitted in "+string(w.checkout)), protocol.MaxNote)
}

// shortName has part of the id, because another daemon's tasks have the same numbers.
func shortName(number int64, id protocol.ID) string { return fmt.Sprintf("%d-%.8s", number, id) }
