package agent

import (
	"errors"
	"fmt"

	"delta/protocol"
)

const workflowLabel = "workflow:"

// Workflow is a named sequence of actions that does a whole task. The daemon keeps a checkpoint after each, so the
// next holder goes on after the last one. The step that was running when a holder died runs again.
type Workflow[In any] struct {
	signature[In]
	steps []Action[In]
}

// NewWorkflow declares a workflow. Every step gets the same input, and reads earlier ones with [Context.Result].
func NewWorkflow[In any](name, description string, steps ...Action[In]) Workflow[In] {
	w := Workflow[In]{newSignature[In](name, description), steps}
	if w.invalid == nil {
		w.invalid = w.checkSteps()
	}
	return w
}

func (w Workflow[In]) checkSteps() error {
	for _, step := range w.steps {
		if err := checkName(step.Name); err != nil {
			return fmt.Errorf("step %q: %w", step.Name, err)
		}
	}
	return protocol.CheckRange("the number of its steps", len(w.steps), 1, protocol.MaxWorkflowSteps)
}

// Label marks the tasks that run this workflow without a model choosing it. Their description is its input, as JSON.
func (w Workflow[In]) Label() string { return workflowLabel + w.Name }

// Task returns a request for a task that runs this workflow.
func (w Workflow[In]) Task(content string, in In) protocol.NewTask {
	input, _ := protocol.Marshal(in) // New refuses a type that is not JSON
	return protocol.NewTask{TaskFields: protocol.TaskFields{Content: content, Description: string(input), Labels: []string{w.Label()}}}
}

func (w Workflow[In]) asTool() tool {
	t := w.tool(func(s *session, in In) (string, error) {
		input, err := protocol.Marshal(in)
		if err != nil {
			return "", err
		}
		_, err = protocol.WorkflowsStart.Call(s.ctx, s.daemon, protocol.WorkflowStart{Fence: s.Fence(), Workflow: w.Name, Input: input})
		if err != nil {
			return "", err
		}
		err = w.run(s, in, nil)
		return "", stop{err}
	})
	t.Description += " (A workflow: it runs all its steps and finishes the task.)"
	t.resume = func(s *session, progress protocol.WorkflowProgress) error {
		in, err := w.decode(string(progress.Input))
		if err != nil {
			return err
		}
		return w.run(s, in, progress.Checkpoints)
	}
	return t
}

func (w Workflow[In]) run(s *session, in In, done []protocol.Checkpoint) error {
	for i, checkpoint := range done {
		if i >= len(w.steps) || w.steps[i].Name != checkpoint.Step {
			return fmt.Errorf("workflow %s has changed since this task began it: its step %d was %s", w.Name, i+1, checkpoint.Step)
		}
		s.results[checkpoint.Step] = checkpoint.Result
		s.evidence = append(s.evidence, checkpoint.Evidence...)
	}
	for _, step := range w.steps[len(done):] {
		attached := len(s.evidence)
		result, err := step.perform(s, in, fmt.Sprintf(" (step %d of %d in %s)", len(done)+1, len(w.steps), w.Name))
		if refusal, ok := errors.AsType[declined](err); ok {
			return s.closeDeclined(refusal)
		}
		if err != nil {
			return fmt.Errorf("step %s of workflow %s failed: %w", step.Name, w.Name, err)
		}
		s.results[step.Name] = protocol.Shorten(result, protocol.MaxStepResult)
		checkpoint := protocol.Checkpoint{Step: step.Name, Result: s.results[step.Name], Evidence: lastEvidence(s.evidence[attached:])}
		if err := s.checkpoint(checkpoint); err != nil {
			return err
		}
		done = append(done, checkpoint)
	}
	notes := s.commitNotes(w.Name, done)
	return s.close(protocol.Completion{}, notes)
}
