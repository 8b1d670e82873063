package harnesstest

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// A reply writes a step in the form of one API.
type reply func(w http.ResponseWriter, step Step, id string, request gjson.Result)

func replyFor(path string) reply {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return anthropicReply
	case strings.HasSuffix(path, "/responses"):
		return responsesReply
	case strings.HasSuffix(path, "/chat/completions"):
		return chatReply
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return geminiStream
	case strings.HasSuffix(path, ":generateContent"):
		return geminiReply
	}
	return nil
}

// toolNames are what one harness calls its tools and their arguments.
type toolNames struct{ shell, write, path, content, deltaPrefix string }

// call returns the step's tool and its input, or nothing if the step only speaks.
func (n toolNames) call(step Step) (string, string) {
	switch {
	case step.command != "":
		return n.shell, fmt.Sprintf(`{"command":%s,"description":"A step"}`, quote(step.command))
	case step.path != "":
		return n.write, fmt.Sprintf(`{%q:%s,%q:%s}`, n.path, quote(step.path), n.content, quote(step.content))
	case step.tool != "":
		return n.deltaPrefix + step.tool, step.input
	}
	return "", ""
}

func event(w io.Writer, kind, fields string, values ...any) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, values...))
}

func anthropicReply(w http.ResponseWriter, step Step, id string, request gjson.Result) {
	block, stop := `{"type":"text","text":""}`, "end_turn"
	delta := fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(step.text))
	tool, input := toolNames{"Bash", "Write", "file_path", "content", "mcp__delta__"}.call(step)
	if tool != "" {
		block, stop = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%s","name":%q,"input":{}}`, id, tool), "tool_use"
		delta = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(input))
	}
	event(w, "message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"output_tokens":1}}`, id, request.Get("model").Raw, InputTokens)
	event(w, "content_block_start", `,"index":0,"content_block":%s`, block)
	event(w, "content_block_delta", `,"index":0,"delta":%s`, delta)
	event(w, "content_block_stop", `,"index":0`)
	event(w, "message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, OutputTokens)
	event(w, "message_stop", "")
}

// codexCall returns the script with which Codex calls the step's tool.
func codexCall(step Step) string {
	switch {
	case step.escalated:
		return fmt.Sprintf(`tools.exec_command({cmd:%s,login:false,sandbox_permissions:"require_escalated",justification:"It is needed."})`, quote(step.command))
	case step.command != "":
		return fmt.Sprintf(`tools.exec_command({cmd:%s,login:false,yield_time_ms:30000})`, quote(step.command))
	case step.path != "":
		added := strings.ReplaceAll(strings.TrimSuffix(step.content, "\n"), "\n", "\n+")
		return fmt.Sprintf(`tools.apply_patch(%s)`, quote("*** Begin Patch\n*** Add File: "+step.path+"\n+"+added+"\n*** End Patch"))
	case step.tool != "":
		return fmt.Sprintf(`tools.mcp__delta__%s(%s)`, step.tool, step.input)
	}
	return ""
}

func responsesReply(w http.ResponseWriter, step Step, id string, _ gjson.Result) {
	item := fmt.Sprintf(`{"type":"message","role":"assistant","id":"msg_%s","content":[{"type":"output_text","text":%s}]}`, id, quote(step.text))
	if call := codexCall(step); call != "" {
		script := "// @exec: {\"yield_time_ms\": 300000}\ntext(await " + call + ")"
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%s}`, id, quote(script))
	}
	event(w, "response.created", `,"response":{"id":"resp_%s"}`, id)
	event(w, "response.output_item.done", `,"item":%s`, item)
	event(w, "response.completed", `,"response":{"id":"resp_%s","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		id, InputTokens, OutputTokens, InputTokens+OutputTokens)
}

func geminiResponse(step Step) string {
	part := fmt.Sprintf(`{"text":%s}`, quote(step.text))
	tool, input := toolNames{"run_shell_command", "write_file", "file_path", "content", "mcp_delta_"}.call(step)
	if tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, tool, input)
	}
	return fmt.Sprintf(`{"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d}}`,
		part, InputTokens, OutputTokens, InputTokens+OutputTokens)
}

func geminiStream(w http.ResponseWriter, step Step, _ string, _ gjson.Result) {
	fmt.Fprintf(w, "data: %s\n\n", geminiResponse(step))
}

func geminiReply(w http.ResponseWriter, step Step, _ string, _ gjson.Result) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, geminiResponse(step))
}

func chatReply(w http.ResponseWriter, step Step, id string, request gjson.Result) {
	names := toolNames{"bash", "write", "filePath", "content", "delta_"}
	isCopilot := request.Get(`tools.#(function.name=="create")`).Exists()
	if isCopilot {
		names = toolNames{"bash", "create", "path", "file_text", "delta-"}
	}
	delta, stop := fmt.Sprintf(`"content":%s`, quote(step.text)), "stop"
	tool, input := names.call(step)
	if tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`, id, tool, quote(input))
		stop = "tool_calls"
	}
	chunk := fmt.Sprintf(`data: {"id":%q,"object":"chat.completion.chunk","created":1,"model":"scripted"`, id)
	fmt.Fprintf(w, `%s,"choices":[{"index":0,"delta":{"role":"assistant",%s}}]}`+"\n\n", chunk, delta)
	fmt.Fprintf(w, `%s,"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}}`+"\n\n",
		chunk, stop, InputTokens, OutputTokens, InputTokens+OutputTokens)
	fmt.Fprint(w, "data: [DONE]\n\n")
}
