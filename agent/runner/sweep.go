package runner

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"delta/protocol"
)

const (
	sweepEvery = time.Hour
	keepState  = 7 * 24 * time.Hour
)

// sweep removes what killed runners, and tasks that finished a week ago, have left. With repeat it goes on until ctx ends.
func (s *Site) sweep(ctx context.Context, repeat bool) {
	for {
		if err := s.sweepOnce(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("old workspaces could not be removed", "error", err)
		}
		if !repeat {
			return
		}
		select {
		case <-time.After(sweepEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Site) sweepOnce(ctx context.Context) error {
	s.sweepTemporaryFolders()
	finishedAt := func(name string) (time.Time, bool) { return s.finishedAt(ctx, name) }
	entries, _ := os.ReadDir(s.taskState("")) // there is none before the first run
	for _, entry := range entries {
		at, finished := finishedAt(entry.Name())
		if !finished || time.Since(at) < keepState {
			continue
		}
		if err := os.RemoveAll(s.taskState(entry.Name())); err != nil {
			return err
		}
	}
	if s.repository == nil {
		return nil
	}
	policy, err := s.policy(s.project, runCache)
	if err != nil {
		return err
	}
	return s.repository.Sweep(ctx, policy, finishedAt)
}

// finishedAt says when the task with a short name was completed. For any doubt it says that it was not.
func (s *Site) finishedAt(ctx context.Context, name string) (time.Time, bool) {
	number, _, _ := strings.Cut(name, "-")
	task, err := protocol.TasksGet.Call(ctx, s.Daemon, protocol.ByID{ID: protocol.ID(number)})
	if err != nil || !task.Completed || protocol.WorkspaceName(task.Number, task.ID) != name {
		return time.Time{}, false
	}
	return task.UpdatedAt.Time(), true
}

// taskState is a folder of the runner's own, which no run can reach.
func (s *Site) taskState(name string) string { return filepath.Join(s.StateDir, "tasks", name) }
