package hook

import (
	"fmt"
	"strings"

	"delta/protocol"
)

// Harness is a program that runs a model and calls hooks.
type Harness struct {
	Name, Title string
	// ProjectFile holds a project's hooks.
	ProjectFile string

	// The names of its events, where it has them. One that has no BeforeCompaction fires Start again after a compaction.
	Start, Prompt, BeforeTool, AfterTool, AfterFailedTool, Permission, Stop, BeforeCompaction string
	// WriteTools matches the names of its tools that change a file.
	WriteTools string

	// A tool's result is no sure way to its model, so a person's words in one are repeated.
	unsureResults bool
}

// The harnesses.
var (
	Claude = Harness{
		Name: "claude", Title: "Claude Code", ProjectFile: ".claude/settings.local.json",
		Start: "SessionStart", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
		AfterFailedTool: "PostToolUseFailure", Permission: "PermissionRequest", Stop: "Stop",
		WriteTools: "Write|Edit|MultiEdit|NotebookEdit",
	}
	Codex = Harness{
		Name: "codex", Title: "Codex", ProjectFile: ".codex/hooks.json",
		Start: "SessionStart", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
		Permission: "PermissionRequest", Stop: "Stop",
		WriteTools: "apply_patch", unsureResults: true,
	}
	Gemini = Harness{
		Name: "gemini", Title: "Gemini CLI", ProjectFile: ".gemini/settings.json",
		Start: "SessionStart", Prompt: "BeforeAgent", BeforeTool: "BeforeTool", AfterTool: "AfterTool",
		Stop: "AfterAgent", BeforeCompaction: "PreCompress",
		WriteTools: "write_file|replace", unsureResults: true,
	}
	Cursor = Harness{
		Name: "cursor", Title: "Cursor", ProjectFile: ".cursor/hooks.json",
		Start: "sessionStart", Prompt: "beforeSubmitPrompt", AfterTool: "postToolUse", BeforeCompaction: "preCompact",
	}
	Copilot = Harness{
		Name: "copilot", Title: "Copilot CLI", ProjectFile: ".github/copilot/settings.local.json",
		Start: "SessionStart", Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse",
		Permission: "permissionRequest", Stop: "Stop", BeforeCompaction: "PreCompact",
		WriteTools: "Write|Edit|create|edit|apply_patch",
	}
	// Opencode has plugins in place of hooks. Delta's speaks to the hook as Claude Code would.
	Opencode = Harness{
		Name: "opencode", Title: "opencode", ProjectFile: ".opencode/plugins/delta.js",
		Prompt: "UserPromptSubmit", BeforeTool: "PreToolUse", AfterTool: "PostToolUse", BeforeCompaction: "PreCompact",
		WriteTools: "write|edit|multiedit|patch|apply_patch",
	}

	Harnesses = []Harness{Claude, Codex, Gemini, Cursor, Copilot, Opencode}
)

// Named finds a harness.
func Named(name string) (Harness, error) {
	var names []string
	for _, h := range Harnesses {
		if strings.EqualFold(h.Name, name) {
			return h, nil
		}
		names = append(names, h.Name)
	}
	return Harness{}, protocol.RequireOneOf("the harness", name, names...)
}

// Scope says which of a harness's settings a connection is in.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Runner  Scope = "run" // the settings that deltad run gives a harness
)

// Invocation is how the hook's arguments begin in a settings file, and so how its entry is recognised there.
func (h Harness) Invocation(scope Scope) string {
	return fmt.Sprintf(" hook %s --scope %s", h.Name, scope)
}
