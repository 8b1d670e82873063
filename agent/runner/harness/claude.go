package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

var claude = program{
	name:      "claude",
	adapters:  []string{"claude-agent-acp", "claude-code-acp"},
	variables: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_*_API_KEY", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_BASE_URL", "CLAUDE_CODE_*", "MAX_*_TOKENS", "AWS_BEARER_TOKEN_BEDROCK"},
	loginAdvice: "Sign in with `claude auth login`. The sandbox cannot reach the Keychain: on macOS, run `claude setup-token`, and give the " +
		"runner CLAUDE_CODE_OAUTH_TOKEN. For Bedrock, add --allow-read ~/.aws --allow-env 'AWS_*'; for Vertex, --allow-read ~/.config/gcloud.",
	furnish:     furnishClaude,
	transcripts: "claude/projects",
	usageEntry:  claudeUsageEntry,
	headless:    &headless{arguments: claudeArguments, read: readClaude},
}

func furnishClaude(s *setup) error {
	personal := s.personal("CLAUDE_CONFIG_DIR", ".claude")
	err := s.lend(personal, "claude", "*.md", "*.sh", "*.py", "*.js", "agents", "commands", "hooks", "output-styles", "plugins", "rules", "scripts", "skills")
	if err != nil {
		return err
	}
	s.setenv("CLAUDE_CONFIG_DIR", filepath.Join(s.StateDir, "claude"))
	s.setenv("DISABLE_AUTOUPDATER", "1")

	preferences := readSettings(filepath.Join(personal, "settings.json"))
	s.addHooks(preferences, hook.Claude)
	if err := preferences.save(s.state, "claude/settings.json"); err != nil {
		return err
	}

	// This file has the account and the MCP servers. Of the projects in it, only this one is the run's business.
	account := readSettings(filepath.Join(s.personal("CLAUDE_CONFIG_DIR", ""), ".claude.json"))
	projects := map[string]json.RawMessage{}
	for _, folder := range []string{s.Policy.Dir, s.Checkout} {
		project := account.get("projects").Map()[folder]
		if project.IsObject() {
			projects[s.Policy.Dir] = json.RawMessage(project.Raw)
		}
	}
	account.set("projects", projects)
	if err := account.save(s.state, "claude/.claude.json"); err != nil {
		return err
	}
	return shareClaudeLogin(s)
}

// shareClaudeLogin points Claude Code at a folder that all runs share, where its own lock lets one refresh at a time.
func shareClaudeLogin(s *setup) error {
	const variable = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
	// Empty means the default folder, and the default entry in the Keychain.
	folder, moved := os.LookupEnv(variable)
	if !moved {
		folder = os.Getenv("CLAUDE_CONFIG_DIR")
	}
	if s.Policy.Off {
		s.setenv(variable, folder)
		return nil
	}
	if folder == "" {
		folder = filepath.Join(s.home, ".claude")
	}
	original := filepath.Join(folder, ".credentials.json")
	s.Policy.Hidden = append(s.Policy.Hidden, original)
	shared, err := s.shareLogin(original)
	s.setenv(variable, shared)
	return err
}

const claudeCostLimit = "--max-budget-usd"

// limitsCost reports whether Claude Code is told what the budget has left. A person's own limit stays as they gave it.
func (s *setup) limitsCost() bool { return s.DollarsLeft != nil && !s.arguments.has(claudeCostLimit) }

func claudeArguments(s *setup) []string {
	servers, _ := json.Marshal(map[string]map[string]jsonServer{"mcpServers": {mcp.Name: s.jsonServer()}}) // strings always encode
	// A value is joined to its option, which would otherwise take the person's first argument as a further value.
	added := []string{"--print", "--mcp-config=" + string(servers)}
	allowed := "mcp__" + mcp.Name
	switch {
	case s.arguments.has("--permission-mode", "--dangerously-skip-permissions", "--restricted"):
	case s.Policy.Off:
		added = append(added, "--permission-mode=acceptEdits")
		for _, command := range unaskedCommands {
			allowed += ",Bash(" + command + " *)"
		}
	default:
		added = append(added, "--permission-mode=bypassPermissions")
	}
	added = append(added, "--allowedTools="+allowed)

	given := s.arguments.without("-p", "--print")
	if !given.has("--output-format") {
		added = append(added, "--output-format=stream-json", "--verbose")
	}
	if s.limitsCost() {
		added = append(added, claudeCostLimit+"="+strconv.FormatFloat(*s.DollarsLeft, 'f', -1, 64))
	}
	if s.Session != "" {
		given, _ = given.cut("--session-id")
		added = append(added, "--resume="+s.Session)
	}
	return slices.Concat(added, given)
}

func readClaude(r *report, event gjson.Result) bool {
	switch event.Get("type").String() {
	case "system":
		return readClaudeNotice(r, event)
	case "assistant":
		readClaudeReply(r, event)
	case "user":
		for _, block := range event.Get("message.content").Array() {
			r.output(textOf(block.Get("content")) + block.Get("text").String())
		}
	case "result":
		readClaudeResult(r, event)
	case "stream_event", "rate_limit_event", "tool_progress":
	default:
		return false
	}
	return true
}

func readClaudeNotice(r *report, event gjson.Result) bool {
	switch event.Get("subtype").String() {
	case "init":
		r.session = event.Get("session_id").String()
		for _, server := range event.Get(`mcp_servers.#(status=="failed")#.name`).Array() {
			r.problem("The MCP server " + server.String() + " did not start.")
		}
	case "api_retry":
		r.problem("Trying the model again after " + strings.TrimSpace(event.Get("error_status").String()+" "+event.Get("error").String()))
	case "compact_boundary":
		r.did("Compacted", "the conversation")
	case "hook_started", "hook_progress", "status", "thinking_tokens", "task_started", "task_progress", "task_updated", "vcs_state_changed":
	case "hook_response":
		return event.Get("outcome").String() == "success"
	default:
		return false
	}
	return true
}

func readClaudeReply(r *report, event gjson.Result) {
	for _, block := range event.Get("message.content").Array() {
		switch block.Get("type").String() {
		case "text":
			text := block.Get("text").String()
			switch {
			case event.Get("error").Exists():
				r.problem(text)
			case event.Get("parent_tool_use_id").String() != "":
				r.output(text)
			default:
				r.said(text)
			}
		case "tool_use", "server_tool_use":
			r.called(block.Get("name").String(), block.Get("input"))
		case "thinking", "redacted_thinking":
		default:
			r.output(block.Raw)
		}
	}
}

func readClaudeResult(r *report, event gjson.Result) {
	if event.Get("num_turns").Int() > 0 {
		r.session = event.Get("session_id").String()
	}
	r.usage = claudeResultUsage(r, event)
	for _, denial := range event.Get("permission_denials").Array() {
		r.problem("Not permitted: " + denial.Get("tool_name").String() + " " + denial.Get("tool_input").Raw)
	}
	text := strings.TrimSpace(event.Get("result").String())
	if !event.Get("is_error").Bool() {
		r.failure, r.isOutage = "", false
		if text != r.lastWords {
			r.said(text)
		}
		return
	}
	r.spent = event.Get("subtype").String() == "error_max_budget_usd"
	if text == "" {
		r.failed(cmp.Or(event.Get("errors.0").String(), event.Get("subtype").String()))
		return
	}
	if event.Get("terminal_reason").String() == "api_error" {
		r.failure = text // which was shown as a reply
	}
	r.failed(text)
	r.isOutage = reportedOutage(event.Get("api_error_status").String()) != ""
}

// claudeResultUsage returns the turn's usage so far. A result's own totals also cover the earlier turns of a conversation.
func claudeResultUsage(r *report, event gjson.Result) Usage {
	byModel := event.Get("model_usage_since_last_result")
	if !byModel.Exists() {
		var usage Usage
		if event.Get("usage").Exists() {
			usage = claudeTokens(event.Get("usage"))
		}
		cost := event.Get("total_cost_usd")
		if cost.Exists() && !r.resumed {
			usage.CostUSD = dollars(cost)
		}
		return usage
	}
	usage := r.usage
	for _, model := range byModel.Map() {
		spent := tokens(sum(model, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"), sum(model, "outputTokens"))
		spent.CostUSD = dollars(model.Get("costUSD"))
		usage = usage.Plus(spent)
	}
	return usage
}

func claudeTokens(usage gjson.Result) Usage {
	return tokens(sum(usage, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"), sum(usage, "output_tokens"))
}

func claudeUsageEntry(line gjson.Result) (string, Usage) {
	switch line.Get("type").String() {
	case "assistant":
		return line.Get("message.id").String(), claudeTokens(line.Get("message.usage"))
	case "cost-state":
		return line.Get("sessionId").String(), Usage{CostUSD: dollars(line.Get("totalCostUSD"))}
	}
	return "", Usage{}
}
