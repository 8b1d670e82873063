package agent

import (
	"fmt"

	"delta/protocol"
)

// Action is a Go function that a model or a workflow can run.
type Action[In any] struct {
	signature[In]
	run           func(*Context, In) (string, error)
	needsApproval bool
}

// NewAction declares an action. The schema that a model sees comes from In, a struct, and from its json and jsonschema
// tags. The model reads what run returns.
func NewAction[In any](name, description string, run func(*Context, In) (string, error)) Action[In] {
	return Action[In]{signature: newSignature[In](name, description), run: run}
}

// NeedsApproval returns the action, made to wait each time for a person to approve its input.
func (a Action[In]) NeedsApproval() Action[In] {
	a.needsApproval = true
	return a
}

func (a Action[In]) asTool() tool {
	return a.tool(func(s *session, in In) (string, error) {
		result, err := a.perform(s, in, "")
		return protocol.Inert(protocol.Shorten(result, maxToolResult)), err
	})
}

// perform runs the action. place says where it stands in a workflow, if it does.
func (a Action[In]) perform(s *session, in In, place string) (string, error) {
	input, err := protocol.Marshal(in)
	if err != nil {
		return "", err
	}
	if a.needsApproval {
		if err := s.approve(a.Name+place, a.Description, string(input)); err != nil {
			return "", err
		}
	}
	// This also proves that the lease is still live, just before anything is done under it.
	_, err = protocol.TasksState.Call(s.ctx, s.daemon, protocol.StateReport{Fence: s.Fence(), State: protocol.Working, Detail: a.Name + place})
	if err != nil {
		return "", err
	}
	ctx := s.context()
	result, err := catchPanic(func() (string, error) { return a.run(ctx, in) })
	result = protocol.Storable(result)
	if err == nil {
		s.results[a.Name] = result
	}
	if s.RecordOutcomes {
		outcome := "succeeded: " + result
		if err != nil {
			outcome = "failed: " + protocol.Storable(err.Error())
		}
		// The action has happened, so a failure to record it must not make it look undone.
		record := protocol.Shorten(fmt.Sprintf("%s %s %s", a.Name, input, outcome), protocol.MaxContent)
		if err := ctx.Remember(record, "outcome"); err != nil {
			s.log.Warn("cannot record an outcome", "action", a.Name, "error", err)
		}
	}
	return result, err
}
