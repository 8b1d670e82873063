package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"delta/agent/lease"
	"delta/protocol"
)

// session is the work on one claim.
type session struct {
	*Engine
	*lease.Lease
	ctx context.Context
	log *slog.Logger

	results  map[string]string // by action
	approved map[string]int    // how often each request for approval has been granted
	evidence []protocol.Evidence

	goesOn bool           // the engine wants another task after this one
	next   *protocol.Task // which the completion has claimed
}

func (s *session) context() *Context {
	return &Context{Context: s.ctx, Task: s.Task, Daemon: s.daemon, session: s}
}

func (s *session) now() protocol.Time {
	if s.Clock != nil {
		return s.Clock.Now()
	}
	return protocol.At(time.Now())
}

// work returns nil once the task has been handed in.
func (s *session) work() error {
	progress, err := protocol.WorkflowsGet.Call(s.ctx, s.daemon, protocol.ByID{ID: s.Task.ID})
	if err != nil {
		return err
	}
	if progress.Workflow != "" {
		workflow, err := s.workflow(string(progress.Workflow))
		if err != nil {
			return err
		}
		return workflow.resume(s, progress)
	}
	for _, label := range s.Task.Labels {
		if name, named := strings.CutPrefix(label, workflowLabel); named {
			workflow, err := s.workflow(name)
			if err != nil {
				return err
			}
			_, err = workflow.call(s, string(s.Task.Description))
			return unwrapStop(err)
		}
	}
	return s.freeLoop()
}

func (s *session) workflow(name string) (tool, error) {
	for _, t := range s.tools {
		if t.Name == name && t.resume != nil {
			return t, nil
		}
	}
	return tool{}, fmt.Errorf("this agent has no workflow %q", name)
}

func (s *session) freeLoop() error {
	if s.Model == nil {
		return errors.New("the task names no workflow, and this agent has no model")
	}
	chat := conversation{session: s, tools: s.tools}
	for range s.MaxTurns {
		if err := chat.turn(); err != nil {
			return unwrapStop(err)
		}
	}
	return fmt.Errorf("the model did not finish in %d turns", s.MaxTurns)
}

// checkpoint goes through even while the program is stopping, so that a finished step does not run again.
func (s *session) checkpoint(checkpoint protocol.Checkpoint) error {
	ctx, cancel := s.Outlasting()
	defer cancel()
	_, err := protocol.WorkflowsCheckpoint.Call(ctx, s.daemon, protocol.NewCheckpoint{Fence: s.Fence(), Checkpoint: checkpoint})
	return err
}
