// Package openai reaches a model through any OpenAI-compatible endpoint, such as OpenAI's, Ollama, llama.cpp or vLLM.
//
// It is apart from package agent so that programs which do not call a model do not link the client.
package openai

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"delta/agent"
)

// Model APIs forbid the colon in the names of system tools.
const colon, colonOnWire = ":", "__"

// Model implements [agent.Model].
type Model struct {
	name   string
	client sdk.Client
}

// New returns the named model. The endpoint and key come from OPENAI_BASE_URL and OPENAI_API_KEY, unless options give
// them. The client retries time-outs, rate limits and server errors twice; option.WithMaxRetries changes that.
func New(name string, options ...option.RequestOption) *Model {
	return &Model{name: name, client: sdk.NewClient(options...)}
}

// Reply implements [agent.Model].
func (m *Model) Reply(ctx context.Context, prompt agent.Prompt) (agent.Message, error) {
	request := sdk.ChatCompletionNewParams{
		Model:    m.name,
		Messages: []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(prompt.Instructions), sdk.UserMessage(prompt.Briefing)},
		// Naming one tool is not portable. Some servers ignore this form too, so the engine expects plain text anyway.
		ToolChoice: sdk.ChatCompletionToolChoiceOptionUnionParam{OfAuto: sdk.String("required")},
	}
	for _, message := range prompt.History {
		request.Messages = append(request.Messages, encodeMessage(message))
	}
	for _, tool := range prompt.Tools {
		encoded, err := encodeTool(tool)
		if err != nil {
			return agent.Message{}, err
		}
		request.Tools = append(request.Tools, encoded)
	}
	completion, err := m.client.Chat.Completions.New(ctx, request)
	if err != nil {
		return agent.Message{}, err
	}
	if len(completion.Choices) == 0 {
		return agent.Message{}, errors.New("the reply holds no message")
	}
	return decodeMessage(completion.Choices[0].Message), nil
}

func wireName(name string) string { return strings.ReplaceAll(name, colon, colonOnWire) }

func encodeTool(tool agent.ToolSpec) (sdk.ChatCompletionToolUnionParam, error) {
	function := sdk.FunctionDefinitionParam{Name: wireName(tool.Name), Description: sdk.String(tool.Description)}
	schema, err := tool.Input.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(schema, &function.Parameters)
	}
	return sdk.ChatCompletionFunctionTool(function), err
}

func encodeMessage(message agent.Message) sdk.ChatCompletionMessageParamUnion {
	switch message.Role {
	case agent.FromTool:
		return sdk.ToolMessage(message.Text, message.CallID)
	case agent.FromEngine:
		return sdk.UserMessage(message.Text)
	}
	encoded := sdk.AssistantMessage(message.Text)
	for _, call := range message.Calls {
		if arguments := jsontext.Value(call.Arguments); !arguments.IsValid() || arguments.Kind() != '{' {
			call.Arguments = "{}" // llama.cpp fails on a history that holds its own broken arguments
		}
		encoded.OfAssistant.ToolCalls = append(encoded.OfAssistant.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: wireName(call.Name), Arguments: call.Arguments},
			},
		})
	}
	return encoded
}

func decodeMessage(message sdk.ChatCompletionMessage) agent.Message {
	decoded := agent.Message{Role: agent.FromModel, Text: message.Content}
	for _, call := range message.ToolCalls {
		arguments := call.Function.Arguments
		if raw := call.Function.JSON.Arguments.Raw(); strings.HasPrefix(raw, "{") {
			arguments = raw // some servers send an object where the format has a string
		}
		decoded.Calls = append(decoded.Calls, agent.Call{ID: call.ID, Name: strings.ReplaceAll(call.Function.Name, colonOnWire, colon), Arguments: arguments})
	}
	return decoded
}
