package openai

import (
	"errors"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"delta/agent"
	"delta/protocol"
)

func decodeCompletion(completion *sdk.ChatCompletion) (agent.Message, error) {
	if len(completion.Choices) == 0 {
		return agent.Message{}, errors.New("the reply holds no message")
	}
	choice := completion.Choices[0]
	message := agent.Message{Role: agent.FromModel, Raw: choice.Message.RawJSON()}
	content := gjson.Get(message.Raw, "content")
	if refusal := choice.Message.Refusal + joinParts(content, "refusal"); refusal != "" {
		return agent.Message{}, fmt.Errorf("it refused: %s", protocol.Shorten(refusal, maxErrorMessage))
	}
	// Gemini adds its category, as in "content_filter: RECITATION".
	switch reason, _, _ := strings.Cut(choice.FinishReason, ":"); reason {
	case "length", "model_length", "max_tokens":
		message.Truncated = true
	case "content_filter", "refusal", "error", "insufficient_system_resource":
		return agent.Message{}, fmt.Errorf("the server stopped the reply, with the reason %.80q", choice.FinishReason)
	}

	message.Text = content.Str + joinParts(content, "text")
	for _, call := range choice.Message.ToolCalls {
		arguments := call.Function.Arguments
		if raw := call.Function.JSON.Arguments.Raw(); strings.HasPrefix(raw, "{") {
			arguments = raw // some servers send an object where the format has a string
		}
		name := strings.ReplaceAll(call.Function.Name, colonOnWire, colon)
		message.Calls = append(message.Calls, agent.Call{ID: call.ID, Name: name, Arguments: arguments})
	}
	return message, nil
}

// joinParts returns the text of one kind of part, where the content is a list of parts.
func joinParts(content gjson.Result, kind string) string {
	var text strings.Builder
	for _, part := range content.Array() {
		if part.Get("type").Str == kind {
			text.WriteString(part.Get(kind).Str)
		}
	}
	return text.String()
}
