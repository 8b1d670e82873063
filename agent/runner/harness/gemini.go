package harness

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

var gemini = program{
	name:      "gemini",
	adapters:  []string{"gemini", "gemini-cli"},
	variables: []string{"GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	loginAdvice: "Sign in by running `gemini`, or give the runner GEMINI_API_KEY; the sandbox cannot reach a key in the Keychain. " +
		"For Vertex, add --allow-read ~/.config/gcloud, or --allow-env GOOGLE_APPLICATION_CREDENTIALS.",
	furnish:            furnishGemini,
	transcripts:        "gemini/.gemini/tmp",
	usageEntry:         geminiUsageEntry,
	forgetsWhenStopped: true,
	headless:           &headless{arguments: geminiArguments, read: readGemini},
}

var (
	geminiACPFlags      = []string{"--acp", "--experimental-acp"}
	geminiApprovalFlags = []string{"--approval-mode", "-y", "--yolo"}
	geminiFormatFlags   = []string{"-o", "--output-format"}
)

func furnishGemini(s *setup) error {
	const folder = "gemini/.gemini"
	personalHome := s.personal("GEMINI_CLI_HOME", "")
	personal := filepath.Join(personalHome, ".gemini")
	err := s.lend(personal, folder, "*.md", "*.sh", "*.py", "*.js", ".env", "agents", "commands", "extensions", "hooks", "policies/*", "skills")
	if err != nil {
		return err
	}
	if err := replaceLink(s.state, "gemini/.agents", filepath.Join(personalHome, ".agents")); err != nil {
		return err
	}
	s.setenv("GEMINI_CLI_HOME", filepath.Join(s.StateDir, "gemini"))
	// Unlike --skip-trust, this takes effect before the workspace's settings are read, and under any launcher.
	s.setenv("GEMINI_CLI_TRUST_WORKSPACE", "true")
	for _, name := range []string{"oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "mcp-oauth-tokens.json"} {
		s.copyLogin(filepath.Join(personal, name), filepath.Join(folder, name))
	}

	preferences := readSettings(filepath.Join(personal, "settings.json"))
	server := s.jsonServer()
	server.Trust = true
	preferences.set("mcpServers."+mcp.Name, server)
	if len(preferences.get("mcp.allowed").Array()) > 0 {
		preferences.add("mcp.allowed", mcp.Name)
	}
	s.addHooks(preferences, hook.Gemini)
	if err := preferences.save(s.state, folder+"/settings.json"); err != nil {
		return err
	}
	if !s.Policy.Off {
		s.setenv("GEMINI_SANDBOX", "false") // its own needs Docker, which is out of reach
		return nil
	}
	rule := table{"toolName": "run_shell_command", "commandPrefix": unaskedCommands, "decision": "allow", "priority": 1}
	rules, err := toml.Marshal(table{"rule": []table{rule}})
	if err != nil {
		return err
	}
	return replaceFile(s.state, folder+"/policies/delta.toml", rules)
}

// takeGeminiPrompt moves the value of -p to the prompt. Gemini CLI refuses the option without one, and does not need it
// when its input is no terminal.
func takeGeminiPrompt(s *setup) arguments {
	given, instruction := s.arguments.cut("-p", "--prompt")
	if instruction != "" && s.Session == "" {
		s.Prompt += "\n\n" + instruction
	}
	return given
}

// geminiNeedsACP reports whether there may be permission prompts, which Gemini CLI passes on in no other way.
func geminiNeedsACP(s *setup) bool {
	return s.Policy.Off && !s.arguments.has(slices.Concat(geminiApprovalFlags, geminiFormatFlags)...)
}

func geminiACPArguments(s *setup) []string {
	return append(takeGeminiPrompt(s), "--acp", "--approval-mode=auto_edit")
}

func geminiArguments(s *setup) []string {
	given := takeGeminiPrompt(s)
	var added []string
	switch {
	case given.has(geminiApprovalFlags...):
	case s.Policy.Off:
		added = append(added, "--approval-mode=auto_edit")
	default:
		added = append(added, "--approval-mode=yolo")
	}
	if !given.has(geminiFormatFlags...) {
		added = append(added, "--output-format=stream-json")
	}
	if s.Session != "" {
		given, _ = given.cut("--session-id")
		added = append(added, "--resume="+s.Session)
	}
	return slices.Concat(added, given)
}

func readGemini(r *report, event gjson.Result) bool {
	kind := event.Get("type").String()
	if kind != "message" {
		r.endWords()
	}
	switch kind {
	case "init":
		r.session = event.Get("session_id").String()
	case "message":
		if event.Get("role").String() == "assistant" {
			r.pending.WriteString(event.Get("content").String())
		}
	case "tool_use":
		r.called(event.Get("tool_name").String(), event.Get("parameters"))
	case "tool_result":
		r.output(cmp.Or(event.Get("output").String(), event.Get("error.message").String()))
	case "error":
		r.problem(event.Get("message").String())
	case "result":
		stats := event.Get("stats")
		if stats.Exists() {
			// Its output_tokens leaves out thinking.
			input := sum(stats, "input_tokens")
			r.usage = tokens(input, max(sum(stats, "output_tokens"), sum(stats, "total_tokens")-input))
		}
		if event.Get("status").String() == "error" {
			r.failed(event.Get("error.message").String())
		}
	default:
		return readGeminiDocument(r, event)
	}
	return true
}

// readGeminiDocument reads the output of `-o json`.
func readGeminiDocument(r *report, document gjson.Result) bool {
	if document.Get("type").Exists() || !document.Get("session_id").Exists() {
		return false
	}
	r.session = document.Get("session_id").String()
	r.said(document.Get("response").String())
	if document.Get("error").Exists() {
		r.failed(document.Get("error.message").String())
	}
	return true
}

func geminiUsageEntry(line gjson.Result) (string, Usage) {
	counts := line.Get("tokens")
	if !counts.IsObject() {
		return "", Usage{}
	}
	return line.Get("id").String(), tokens(sum(counts, "input"), sum(counts, "output", "thoughts"))
}
