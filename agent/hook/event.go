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
	ToolResponse jsontext.Value `json:"tool_response"`
	ToolOutput   jsontext.Value `json:"tool_output"`

	Subagent      string `json:"agent_id"`
	CursorVersion string `json:"cursor_version"`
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

func (e event) query() string {
	return protocol.Shorten(strings.ReplaceAll(e.Prompt, "\x00", " "), protocol.MaxQuery)
}
