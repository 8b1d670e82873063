package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

const maxEventBytes = 16 << 20

// event holds the fields of every harness's input that matter here.
type event struct {
	Name   string `json:"hook_event_name"`
	Source string `json:"source"`
	Prompt string `json:"prompt"`

	SessionID      string   `json:"session_id"`
	ConversationID string   `json:"conversation_id"`
	Cwd            string   `json:"cwd"`
	WorkspaceRoots []string `json:"workspace_roots"`

	ToolName     string         `json:"tool_name"`
	ToolInput    jsontext.Value `json:"tool_input"`
	ToolResult   jsontext.Value `json:"tool_result"`
	ToolResponse jsontext.Value `json:"tool_response"`
	ToolOutput   jsontext.Value `json:"tool_output"`

	Subagent      string         `json:"agent_id"`
	CursorVersion string         `json:"cursor_version"`
	Timestamp     jsontext.Value `json:"timestamp"`

	// Copilot CLI spells a permission request its own way.
	CamelName    string `json:"hookName"`
	CamelSession string `json:"sessionId"`
	CamelTool    string `json:"toolName"`
}

func readEvent(from io.Reader) (e event, err error) {
	input, err := io.ReadAll(io.LimitReader(from, maxEventBytes+1))
	switch {
	case err != nil:
		return e, err
	case len(input) > maxEventBytes:
		return e, fmt.Errorf("the input is over %d MiB", maxEventBytes>>20)
	}
	// JavaScript cuts strings in the middle of a character.
	if err := json.Unmarshal(bytes.TrimPrefix(input, []byte("\ufeff")), &e, jsontext.AllowInvalidUTF8(true)); err != nil {
		return e, fmt.Errorf("the input is not a hook's JSON: %w", err)
	}
	e.Name = cmp.Or(e.Name, e.CamelName)
	e.SessionID = cmp.Or(e.SessionID, e.CamelSession)
	e.ToolName = cmp.Or(e.ToolName, e.CamelTool)
	if e.conversation() == "" {
		return e, errors.New("the input names no conversation")
	}
	return e, nil
}

func (e event) conversation() string { return cmp.Or(e.ConversationID, e.SessionID) }

func (e event) folder() string {
	if len(e.WorkspaceRoots) > 0 {
		return e.WorkspaceRoots[0]
	}
	return e.Cwd
}

// result is the tool's result, as JSON.
func (e event) result() string {
	return string(e.ToolResponse) + string(e.ToolOutput) + string(e.ToolResult)
}

// resultText is every string in the tool's result.
func (e event) resultText() string {
	var text strings.Builder
	decoder := jsontext.NewDecoder(strings.NewReader(e.result()), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return text.String()
		}
		if token.Kind() == '"' {
			text.WriteString(token.String() + "\n")
		}
	}
}

func (e event) isDeltaTool(tool string) bool { return strings.HasSuffix(e.ToolName, tool) }

func (e event) query() string {
	return protocol.Shorten(strings.ReplaceAll(e.Prompt, "\x00", " "), protocol.MaxQuery)
}
