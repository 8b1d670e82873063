package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"delta/agent/runner/workspace"
	"delta/protocol"
)

// Shell runs the person's shell in a task's workspace, confined as its runs are, and with no way to Delta.
// keys and screen are the person's terminal, which the shell never gets.
func (s *Site) Shell(ctx context.Context, task protocol.Task, keys, screen *os.File) error {
	space, err := s.visit(ctx, task)
	if err != nil {
		return err
	}
	defer space.Leave()

	confinement := "inside the sandbox"
	if space.Policy.Off {
		confinement = "WITHOUT a sandbox, as its runs are"
	}
	fmt.Fprintf(screen, "This is the workspace of task %d, %s. Leave it with exit.\n", task.Number, confinement)
	fmt.Fprintln(screen, "What you change here is not in the hand-in. The task's next run will find it.")
	return runOnOwnTerminal(ctx, space.Policy, []string{cmp.Or(os.Getenv("SHELL"), "sh")}, keys, screen)
}

func (s *Site) visit(ctx context.Context, task protocol.Task) (*workspace.Workspace, error) {
	if s.repository == nil {
		return nil, protocol.NotFound.Errorf("%s is in no repository that has workspaces; run this in the repository of task %d", s.Dir, task.Number)
	}
	project, err := s.settings(ctx, task.ProjectID)
	if err != nil {
		return nil, err
	}
	policy, err := s.policy(project, runCache)
	if err != nil {
		return nil, err
	}
	space, err := s.repository.Visit(ctx, protocol.WorkspaceName(task.Number, task.ID), policy)
	switch {
	case errors.Is(err, workspace.ErrNoWorkspace):
		return nil, protocol.NotFound.Errorf(
			"task %d has no workspace in %s. It is on the machine, and in the repository, where the task ran, until a week after it is finished",
			task.Number, s.repository.Top)
	case errors.Is(err, workspace.ErrInUse):
		return nil, protocol.Conflict.Errorf("a run or another shell is in the workspace of task %d; wait for it, or stop it", task.Number)
	}
	return space, err
}
