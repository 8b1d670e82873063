package agent

import (
	"context"

	"github.com/google/jsonschema-go/jsonschema"
)

// Model does the reasoning. Package openai has one for any OpenAI-compatible endpoint.
type Model interface {
	// Reply returns the model's next message. The engine wants a call to one of the tools, and copes with anything else.
	Reply(ctx context.Context, prompt Prompt) (Message, error)
}

// ModelFunc makes a function a [Model], as for a script or a test.
type ModelFunc func(context.Context, Prompt) (Message, error)

// Reply implements [Model].
func (f ModelFunc) Reply(ctx context.Context, prompt Prompt) (Message, error) { return f(ctx, prompt) }

// Prompt is all that a model gets for one turn.
type Prompt struct {
	Instructions string
	Briefing     string    // built for this turn
	History      []Message // of this claim, oldest first; each text starts with its age
	Tools        []ToolSpec
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string
	Description string
	Input       *jsonschema.Schema
}

// Role says who a message is from.
type Role string

// The roles.
const (
	FromModel  Role = "model"
	FromTool   Role = "tool"
	FromEngine Role = "engine"
)

// Message is one entry of a conversation.
type Message struct {
	Role   Role
	Text   string
	Calls  []Call // the model's
	CallID string // the call that a tool's message answers

	// Truncated says that the model reached a token limit before the end of its message. None of its calls is run.
	Truncated bool
	// Raw is the Model's own record of its message. The engine only hands it back in later prompts, so that a model can
	// be given its earlier reasoning.
	Raw string
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string
	Name      string
	Arguments string // JSON, if the model got it right
}
