package agent

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"delta/protocol"
)

// Tool is an [Action] or a [Workflow].
type Tool interface{ asTool() tool }

// tool is something that a model can call, with its input type erased.
type tool struct {
	ToolSpec
	call   func(s *session, arguments string) (string, error)
	resume func(*session, protocol.WorkflowProgress) error // only a workflow's
	flaw   error                                           // in its declaration
}

// signature is the name and input type of a tool.
type signature[In any] struct {
	ToolSpec
	resolved *jsonschema.Resolved
	flaw     error
}

func newSignature[In any](name, description string) signature[In] {
	s := signature[In]{ToolSpec: ToolSpec{Name: name, Description: description}}
	s.Input, s.flaw = jsonschema.For[In](nil)
	switch {
	case s.flaw != nil:
	case s.Input.Type != "object":
		s.flaw = errors.New("its input must be a struct")
	default:
		s.resolved, s.flaw = s.Input.Resolve(nil)
	}
	return s
}

func (s signature[In]) decode(arguments string) (in In, err error) {
	data := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	var loose any
	if err = cmp.Or(protocol.Unmarshal(data, &loose), protocol.Unmarshal(data, &in)); err == nil {
		err = s.resolved.Validate(loose)
	}
	if err != nil {
		return in, fmt.Errorf("bad arguments for %s: %w", s.Name, err)
	}
	return in, nil
}

func (s signature[In]) tool(call func(*session, In) (string, error)) tool {
	return tool{ToolSpec: s.ToolSpec, flaw: s.flaw, call: func(session *session, arguments string) (string, error) {
		in, err := s.decode(arguments)
		if err != nil {
			return "", err
		}
		return call(session, in)
	}}
}

// checkName holds names to what every model API takes. Two underscores stand for a system tool's colon there.
func checkName(name string) error {
	const allowed, most = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", 64
	if name == "" || len(name) > most || strings.Trim(name, allowed) != "" || strings.Contains(name, "__") {
		return fmt.Errorf("its name must be 1 to %d letters, digits, dashes or single underscores", most)
	}
	return nil
}

// guarded turns a panic in a user's code into an error, so that one task cannot take the others down.
func guarded[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return run()
}
