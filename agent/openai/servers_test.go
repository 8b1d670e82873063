package openai_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"delta/agent"
	"delta/agent/openai"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

const apiKey = "made-up-key-for-tests"

var (
	finishes = toolCall("system__finish", `{"summary": "Shipped."}`)
	oneTool  = agent.Prompt{Tools: []agent.ToolSpec{{Name: "ship"}}}
)

func answers(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func endsWith(reason, fields string) http.HandlerFunc {
	return answers(http.StatusOK, fmt.Sprintf(`{"choices": [{"finish_reason": %q, "message": {%s}}]}`, reason, fields))
}

func modelThatReplies(t *testing.T, replies ...http.HandlerFunc) (*openai.Model, *endpoint) {
	script := &endpoint{replies: replies}
	server := httptest.NewServer(script)
	t.Cleanup(server.Close)
	return openai.New("small", option.WithBaseURL(server.URL), option.WithAPIKey(apiKey), option.WithMaxRetries(0)), script
}

func TestReasoningGoesBackAsItCame(t *testing.T) {
	_, requests, err := run(t, plainTask, agent.Options{},
		message(`"content": null, "reasoning_content": "First ship.", "reasoning": null, "annotations": [],
			"reasoning_details": [{"type":"reasoning.encrypted","data":"b3B=","index":9007199254740993}],
			"tool_calls": [
				{"id": "", "index": 0, "function": {"name": "ship", "arguments": "{\"number\":7}"}, "extra_content": {"google":{"thought_signature":"c2ln"}}},
				{"id": "c2", "function": {"name": "ship", "arguments": "{\"number\":8}", "thought_signature": "b3RoZXI="}}]`),
		message(`"content": "Done?", "reasoning_content": ""`),
		message(`"content": [{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"Done."}]`),
		finishes)
	Must(t, err)
	for path, want := range map[string]string{
		"2.reasoning_content":                       `"First ship."`,
		"2.reasoning_details":                       `[{"type":"reasoning.encrypted","data":"b3B=","index":9007199254740993}]`,
		"2.tool_calls.0.extra_content":              `{"google":{"thought_signature":"c2ln"}}`,
		"2.tool_calls.1.function.thought_signature": `"b3RoZXI="`,
		"2.tool_calls.1.extra_content":              "",
		"2.tool_calls.0.index":                      "",
		"2.reasoning":                               "",
		"2.annotations":                             "",
		"5.reasoning_content":                       `""`,
		"7.content.#.type":                          `["thinking","text"]`,
	} {
		Equal(t, path, requests[3].Get("messages."+path).Raw, want)
	}
}

func TestARefusedToolChoiceIsLeftOutFromThenOn(t *testing.T) {
	t.Parallel()
	for _, refusal := range []http.HandlerFunc{
		answers(400, `{"error": {"message": "Thinking mode does not support this tool_choice"}}`),
		answers(404, `{"error": {"message": "No endpoints take the 'tool_choice' value"}}`),
		answers(422, `{"detail": [{"loc": ["body"], "msg": "Input should be 'auto'"}]}`),
		answers(400, `bad parameter`),
	} {
		model, server := modelThatReplies(t, refusal, finishes)
		for range 2 {
			_, err := model.Reply(t.Context(), oneTool)
			Must(t, err)
		}
		var choices []string
		for _, request := range server.requests {
			choices = append(choices, request.Get("tool_choice").Str)
		}
		Equal(t, "the choices", choices, []string{"required", "", ""})
	}
}

func TestAFailureThatStaysTeachesNothing(t *testing.T) {
	t.Parallel()
	tooLong := answers(400, `{"error": {"message": "the context is too long"}}`)
	model, server := modelThatReplies(t, tooLong, tooLong, finishes)
	_, err := model.Reply(t.Context(), oneTool)
	Contains(t, fmt.Sprint(err), "the context is too long")
	original, _ := errors.AsType[*sdk.Error](err)
	Equal(t, "the SDK's own error", original.StatusCode, 400)
	_, err = model.Reply(t.Context(), oneTool)
	Must(t, err)
	Equal(t, "the next choice", server.requests[2].Get("tool_choice").Str, "required")
}

func TestAServerThatRefusesItsOwnReasoningGetsNone(t *testing.T) {
	_, requests, err := run(t, plainTask, agent.Options{},
		message(`"content": "Hm.", "reasoning_content": "First ship."`),
		answers(400, `{"message": "property 'messages.2.assistant.reasoning_content' is unsupported"}`),
		finishes)
	Must(t, err)
	Equal(t, "the last request", requests[2].Get("[tool_choice,messages.2.reasoning_content]").Raw, `["required"]`)
}

func TestSchemasKeepToWhatEveryServerTakes(t *testing.T) {
	t.Parallel()
	type awkward struct {
		Type   []struct{} `json:"type"`
		Count  *int       `json:"count"`
		Detail any        `json:"detail"`
	}
	nothing, err := jsonschema.For[struct{}](nil)
	Must(t, err)
	nested, err := jsonschema.For[awkward](nil)
	Must(t, err)
	model, server := modelThatReplies(t, finishes)
	_, err = model.Reply(t.Context(), agent.Prompt{Tools: []agent.ToolSpec{{Name: "a", Input: nothing}, {Name: "b"}, {Name: "c", Input: nested}}})
	Must(t, err)
	tools := server.requests[0].Get("tools.#.function.parameters")
	Equal(t, "no input", tools.Get("[0.properties,1.properties]").Raw, `[{},{}]`)
	Equal(t, "nested input", tools.Get("2.properties.[type.type,type.items.properties,count.type,detail]").Raw, `["array",{},"integer",{}]`)
}

func TestAFailureSaysWhatTheServerSaid(t *testing.T) {
	t.Parallel()
	for want, reply := range map[string]http.HandlerFunc{
		"404 Not Found: no model small":             answers(404, `{"error": {"message": "no model small", "code": 404}}`),
		"pull the model first":                      answers(404, `{"error": "pull the model first"}`),
		"a signature is missing":                    answers(400, `[{"error": {"message": "a signature is missing"}}]`),
		"at most 4096 tokens":                       answers(400, `{"object": "error", "message": "at most 4096 tokens"}`),
		"field required":                            answers(422, `{"detail": [{"msg": "field required"}]}`),
		"Provider failed out of credit":             answers(402, `{"error": {"message": "Provider failed", "metadata": {"raw": "out of credit"}}}`),
		"502 Bad Gateway: upstream is down":         answers(502, "upstream\nis down\n"),
		"503 Service Unavailable":                   answers(503, ""),
		"Wrong key: [the API key]":                  answers(401, `{"error": {"message": "Wrong key: `+apiKey+`"}}`),
		"the provider timed out":                    answers(200, `{"error": {"message": "the provider timed out"}}`),
		"the stream broke":                          answers(200, `{"choices": [{"error": {"message": "the stream broke"}, "message": {}}]}`),
		"refused: I cannot help with that.":         endsWith("stop", `"content": null, "refusal": "I cannot help with that."`),
		"refused: No.":                              endsWith("stop", `"content": [{"type": "refusal", "refusal": "No."}]`),
		`stopped the reply, with the reason "conte`: endsWith("content_filter", `"content": ""`),
	} {
		model, _ := modelThatReplies(t, reply)
		_, err := model.Reply(t.Context(), oneTool)
		Contains(t, fmt.Sprint(err), want)
	}
}

var cutOff = endsWith("length", `"tool_calls": [{"id": "c1", "function": {"name": "ship", "arguments": "{\"number\": 7}"}}]`)

func TestNoCallOfAReplyThatWasCutOffRuns(t *testing.T) {
	d, requests, err := run(t, plainTask, agent.Options{}, cutOff, endsWith("length", `"content": null`), finishes)
	Must(t, err)
	Equal(t, "status", d.Operator.Get("1").Status, protocol.Completed)
	Lacks(t, requests[2].Raw, "shipped 7")
	Contains(t, requests[2].Get("messages.3.content").Str, "cut off")
	Equal(t, "an empty reply in the history", requests[2].Get("messages.4.content").Str, "(no reply)")
	Contains(t, requests[2].Get("messages.5.content").Str, "cut off")
}

func TestAModelThatIsAlwaysCutOffGivesTheTaskBack(t *testing.T) {
	d, requests, _ := run(t, plainTask, agent.Options{}, cutOff)
	Equal(t, "requests", len(requests), 3)
	Contains(t, string(d.Operator.Get("1").HandoffNote), "token limit")
}
