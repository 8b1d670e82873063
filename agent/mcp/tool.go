package mcp

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"delta/protocol"
	"delta/protocol/client"
)

// Clients cut a result at about 25,000 tokens.
const maxResultBytes = 48 << 10

// effect is a hint that lets a client decide what to ask its user about.
type effect int

const (
	reads effect = iota
	adds
	destroys
)

type tool struct {
	name, help string
	role       protocol.Role
	effect     effect
	input      *jsonschema.Schema
	run        func(ctx context.Context, arguments []byte) (string, error)
}

// newTool makes a worker's tool, whose schema follows from In.
func newTool[In any](name string, effect effect, help string, run func(context.Context, In) (string, error)) tool {
	return tool{
		name: name, help: help, role: protocol.Worker, effect: effect, input: schemaOf(reflect.TypeFor[In]()),
		run: func(ctx context.Context, arguments []byte) (string, error) {
			var in In
			if err := protocol.Unmarshal(arguments, &in); err != nil {
				return "", err
			}
			return run(ctx, in)
		},
	}
}

func (t tool) needs(role protocol.Role) tool {
	t.role = role
	return t
}

// requiring corrects the schema of a type that also serves as output, where no field is ever left out.
func (t tool) requiring(names ...string) tool {
	t.input.Required = names
	return t
}

// without hides arguments that are the server's to give.
func (t tool) without(names ...string) tool {
	hidden := func(name string) bool { return slices.Contains(names, name) }
	t.input.PropertyOrder = slices.DeleteFunc(t.input.PropertyOrder, hidden)
	t.input.Required = slices.DeleteFunc(t.input.Required, hidden)
	for _, name := range names {
		delete(t.input.Properties, name)
	}
	return t
}

func (t tool) describe() *sdk.Tool {
	hints := &sdk.ToolAnnotations{ReadOnlyHint: t.effect == reads}
	if t.effect == adds {
		hints.DestructiveHint = new(false)
	}
	return &sdk.Tool{Name: t.name, Description: t.help, InputSchema: t.input, Annotations: hints}
}

// describeAsEveryday lets Codex run the tool unasked, and has Claude Code show it to the model from the start.
func (t tool) describeAsEveryday() *sdk.Tool {
	described := t.describe()
	described.Annotations.OpenWorldHint = new(false)
	described.Meta = sdk.Meta{"anthropic/alwaysLoad": true}
	return described
}

// checkNames refuses an argument that would be ignored, since a model would believe that it had taken effect.
func (t tool) checkNames(arguments []byte) error {
	var given map[string]jsontext.Value
	if err := protocol.Unmarshal(arguments, &given); err != nil {
		return err
	}
	for name := range given {
		if t.input.Properties[name] == nil {
			return fmt.Errorf("%s has no argument %.40q, and did nothing; it takes: %s", t.name, name, strings.Join(t.input.PropertyOrder, ", "))
		}
	}
	return nil
}

func (s *server) handler(t tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.life, cancel)()
		client := clientOf(request)
		ctx = context.WithValue(ctx, clientKey{}, client)
		s.acknowledgeShown(ctx)
		text, err := s.runTool(ctx, t, request)
		if err != nil {
			text = strings.TrimSpace(text + "\n" + explain(err))
		}
		text, receipts := s.withUnheardWords(ctx, bounded(text))
		result := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil}
		if ctx.Err() == nil { // else the client has stopped listening
			s.expectHearing(client, result, receipts)
		}
		return result, nil
	}
}

func (s *server) runTool(ctx context.Context, t tool, request *sdk.CallToolRequest) (string, error) {
	if err := t.checkNames(request.Params.Arguments); err != nil {
		return "", err
	}
	if err := s.greet(ctx); err != nil {
		return "", err
	}
	return t.runAndReportMasks(ctx, request.Params.Arguments)
}

// runAndReportMasks tells the model when its text was not stored as it wrote it.
func (t tool) runAndReportMasks(ctx context.Context, arguments []byte) (string, error) {
	var masked []string
	ctx = client.WithMaskListener(ctx, func(kinds []string) { masked = append(masked, kinds...) })
	text, err := t.run(ctx, arguments)
	if len(masked) > 0 {
		slices.Sort(masked)
		text += "\nCredentials in it were masked: " + strings.Join(slices.Compact(masked), ", ") + "."
	}
	return text, err
}

// explain words an error for a model, which has tools where other clients have routes.
func explain(err error) string {
	switch {
	case errors.Is(err, client.ErrUnreachable):
		return "Delta's daemon does not answer. Go on without it, and tell the user; `deltad start` starts it."
	case protocol.CodeOf(err) == protocol.UnheardWords:
		return "The task was not handed in: a person has said something that you have not had. Act on it, then call complete_task again."
	case protocol.CodeOf(err) == protocol.Unauthenticated:
		return "Delta refused this agent's key. Go on without it, and tell the user; `deltad doctor` finds the cause."
	}
	return protocol.Inert(strings.ReplaceAll(err.Error(), protocol.ClaimRoute, ClaimTool))
}

func bounded(text string) string {
	if len(text) <= maxResultBytes {
		return text
	}
	return fmt.Sprintf("%s\n(%d more bytes were left out; ask for less.)", strings.ToValidUTF8(text[:maxResultBytes], ""), len(text)-maxResultBytes)
}
