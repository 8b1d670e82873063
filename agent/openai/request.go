package openai

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"delta/agent"
)

// Model APIs forbid the colon in the names of system tools.
const colon, colonOnWire = ":", "__"

func wireName(name string) string { return strings.ReplaceAll(name, colon, colonOnWire) }

func encodeRequest(model string, prompt agent.Prompt, using features) (sdk.ChatCompletionNewParams, error) {
	request := sdk.ChatCompletionNewParams{
		Model:    model,
		Messages: []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(prompt.Instructions), sdk.UserMessage(prompt.Briefing)},
	}
	if using.requireCall && len(prompt.Tools) > 0 {
		request.ToolChoice.OfAuto = sdk.String("required")
	}
	for _, message := range prompt.History {
		if !using.returnReasoning {
			message.Raw = ""
		}
		request.Messages = append(request.Messages, encodeMessage(message))
	}
	for _, tool := range prompt.Tools {
		encoded, err := encodeTool(tool)
		if err != nil {
			return sdk.ChatCompletionNewParams{}, err
		}
		request.Tools = append(request.Tools, encoded)
	}
	return request, nil
}

func encodeTool(tool agent.ToolSpec) (sdk.ChatCompletionToolUnionParam, error) {
	parameters := map[string]any{"type": "object"}
	if tool.Input != nil {
		schema, err := tool.Input.MarshalJSON()
		if err != nil {
			return sdk.ChatCompletionToolUnionParam{}, err
		}
		if err := json.Unmarshal(schema, &parameters); err != nil {
			return sdk.ChatCompletionToolUnionParam{}, err
		}
	}
	return sdk.ChatCompletionFunctionTool(sdk.FunctionDefinitionParam{
		Name: wireName(tool.Name), Description: sdk.String(tool.Description), Parameters: portableSchema(parameters),
	}), nil
}

// portableSchema rewrites the valid JSON Schema that some servers refuse: an object with no properties, a type that may
// also be null, and a bare true for "any value".
func portableSchema(value any) map[string]any {
	schema, ok := value.(map[string]any)
	if !ok {
		return map[string]any{}
	}
	if types, ok := schema["type"].([]any); ok {
		types = slices.DeleteFunc(slices.Clone(types), func(name any) bool { return name == "null" })
		if len(types) == 1 {
			schema["type"] = types[0]
		}
	}
	switch schema["type"] {
	case "object":
		properties := map[string]any{}
		given, _ := schema["properties"].(map[string]any)
		for name, property := range given {
			properties[name] = portableSchema(property)
		}
		schema["properties"] = properties
		if values, ok := schema["additionalProperties"].(map[string]any); ok {
			schema["additionalProperties"] = portableSchema(values)
		}
	case "array":
		schema["items"] = portableSchema(schema["items"])
	}
	return schema
}

func encodeMessage(message agent.Message) sdk.ChatCompletionMessageParamUnion {
	switch message.Role {
	case agent.FromTool:
		return sdk.ToolMessage(message.Text, message.CallID)
	case agent.FromEngine:
		return sdk.UserMessage(message.Text)
	default:
		return encodeReply(message)
	}
}

func encodeReply(message agent.Message) sdk.ChatCompletionMessageParamUnion {
	if message.Text == "" && len(message.Calls) == 0 {
		message.Text = "(no reply)" // some servers refuse an empty message, even their own
	}
	encoded := sdk.AssistantMessage(message.Text)
	original := gjson.Parse(message.Raw)
	extra := reasoningIn(original)
	if content := original.Get("content"); content.IsArray() {
		extra["content"] = jsontext.Value(content.Raw) // Mistral's reasoning is among its parts
	}
	encoded.OfAssistant.SetExtraFields(extra)

	originalCalls := original.Get("tool_calls").Array()
	for i, call := range message.Calls {
		var originalCall gjson.Result
		if i < len(originalCalls) {
			originalCall = originalCalls[i]
		}
		encoded.OfAssistant.ToolCalls = append(encoded.OfAssistant.ToolCalls, encodeCall(call, originalCall))
	}
	return encoded
}

func encodeCall(call agent.Call, original gjson.Result) sdk.ChatCompletionMessageToolCallUnionParam {
	if arguments := jsontext.Value(call.Arguments); !arguments.IsValid() || arguments.Kind() != '{' {
		call.Arguments = "{}" // llama.cpp fails on a history that holds its own broken arguments
	}
	function := sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: wireName(call.Name), Arguments: call.Arguments}
	function.SetExtraFields(reasoningIn(original.Get("function")))
	encoded := &sdk.ChatCompletionMessageFunctionToolCallParam{ID: call.ID, Function: function}
	encoded.SetExtraFields(reasoningIn(original))
	return sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: encoded}
}

// reasoningField matches the names under which servers hand out reasoning, or a signature of it, such as
// reasoning_content, reasoning_details, thinking_blocks and extra_content.
var reasoningField = regexp.MustCompile(`(?i)reasoning|thinking|thought|(extra|encrypted)_content|provider_specific_fields`)

// reasoningIn returns the fields of a reply that must go back unchanged. Each keeps the name and place that its server
// gave it, because a server refuses the names that others use.
func reasoningIn(object gjson.Result) map[string]any {
	fields := map[string]any{}
	for name, value := range object.Map() {
		if reasoningField.MatchString(name) && value.Type != gjson.Null {
			fields[name] = jsontext.Value(value.Raw)
		}
	}
	return fields
}
