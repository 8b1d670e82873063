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
	call    func(s *session, arguments string) (string, error)
	resume  func(*session, protocol.WorkflowProgress) error // only a workflow's
	invalid error                                           // what is wrong with its declaration
}

// signature is the name and input type of a tool.
type signature[In any] struct {
	ToolSpec
	resolved *jsonschema.Resolved
	invalid  error
}

func newSignature[In any](name, description string) signature[In] {
	s := signature[In]{ToolSpec: ToolSpec{Name: name, Description: description}}
	s.resolved, s.invalid = inputSchema[In]()
	if s.invalid == nil {
		s.Input = s.resolved.Schema()
	}
	return s
}

func inputSchema[In any]() (*jsonschema.Resolved, error) {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		return nil, err
	}
	if schema.Type != "object" {
		return nil, errors.New("its input must be a struct")
	}
	return schema.Resolve(nil)
}

func (s signature[In]) decode(arguments string) (In, error) {
	var in In
	data := []byte(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if err := s.decodeInto(&in, data); err != nil {
		return in, fmt.Errorf("bad arguments for %s: %w", s.Name, err)
	}
	return in, nil
}

func (s signature[In]) decodeInto(in *In, data []byte) error {
	if err := protocol.Unmarshal(data, in); err != nil {
		return err
	}
	// The typed value cannot show which fields were missing or unknown.
	var untyped any
	if err := protocol.Unmarshal(data, &untyped); err != nil {
		return err
	}
	return s.resolved.Validate(untyped)
}

func (s signature[In]) tool(call func(*session, In) (string, error)) tool {
	return tool{ToolSpec: s.ToolSpec, invalid: s.invalid, call: func(session *session, arguments string) (string, error) {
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

// catchPanic turns a panic in a user's code into an error, so that one task cannot take the others down.
func catchPanic[T any](run func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return run()
}
