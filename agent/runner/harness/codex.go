package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

var codex = program{
	name:      "codex",
	adapters:  []string{"codex-acp"},
	variables: []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
	loginAdvice: "Sign in with `codex login`, or give the runner CODEX_API_KEY. A run cannot use a login in the keyring: " +
		"set cli_auth_credentials_store = \"file\" in Codex's config.toml, and sign in again.",
	furnish:     furnishCodex,
	transcripts: "codex/sessions",
	usageEntry:  codexUsageEntry,
	headless:    &headless{arguments: codexArguments, read: readCodex},
}

func furnishCodex(s *setup) error {
	personal := s.personal("CODEX_HOME", ".codex")
	err := s.lend(personal, "codex", "*.md", "*.sh", "*.py", "*.config.toml", "agents", "hooks", "plugins", "prompts", "rules/*", "skills/[^.]*")
	if err != nil {
		return err
	}
	s.Policy.Read = append(s.Policy.Read, filepath.Join(personal, "packages")) // where it may be installed
	s.setenv("CODEX_HOME", filepath.Join(s.StateDir, "codex"))
	hooks := readSettings(filepath.Join(personal, "hooks.json"))
	added := s.addHooks(hooks, hook.Codex)
	if err := hooks.save(s.state, "codex/hooks.json"); err != nil {
		return err
	}
	if err := writeCodexConfig(s, personal, added); err != nil {
		return err
	}
	if s.Policy.Off {
		if err := replaceFile(s.state, "codex/rules/delta.rules", codexRules()); err != nil {
			return err
		}
	}

	// Codex writes its login in place, through a link, and reads it again before it refreshes.
	shared, err := s.shareLogin(filepath.Join(personal, "auth.json"))
	if err != nil {
		return err
	}
	// Only Codex itself would trust a certificate that is named in its own variable.
	if os.Getenv("CODEX_CA_CERTIFICATE") == "" {
		if err := relayCodexRefreshes(s); err != nil {
			return err
		}
	}
	s.copyLogin(filepath.Join(personal, ".credentials.json"), "codex/.credentials.json") // of MCP servers
	return replaceLink(s.state, "codex/auth.json", filepath.Join(shared, "auth.json"))
}

// table is a part of a TOML file whose keys are the person's.
type table = map[string]any

func subtable(parent table, name string) table {
	child, ok := parent[name].(table)
	if !ok {
		child = table{}
		parent[name] = child
	}
	return child
}

func writeCodexConfig(s *setup, personal string, hooks []addedHook) error {
	original := filepath.Join(personal, "config.toml")
	content, err := readOptional(original)
	if err != nil {
		return err
	}
	config := table{}
	if err := toml.Unmarshal(content, &config); err != nil {
		return fmt.Errorf("%s: %w", original, err)
	}
	subtable(config, "mcp_servers")[mcp.Name] = table{
		"command": s.Deltad, "args": serverArguments, "env": s.runVariables(), "default_tools_approval_mode": "approve", "required": true,
	}
	projects := subtable(config, "projects")
	if projects[s.Checkout] != nil {
		projects[s.Policy.Dir] = projects[s.Checkout]
	}
	providers := subtable(config, "model_providers")
	for name := range providers {
		variable, ok := subtable(providers, name)["env_key"].(string)
		if ok {
			s.Policy.AllowEnv = append(s.Policy.AllowEnv, variable)
		}
	}
	if err := trustCodexHooks(subtable(subtable(config, "hooks"), "state"), personal, filepath.Join(s.StateDir, "codex"), hooks); err != nil {
		return err
	}
	content, err = toml.Marshal(config)
	if err != nil {
		return err
	}
	return replaceFile(s.state, "codex/config.toml", content)
}

func codexRules() []byte {
	var rules []byte
	for _, command := range unaskedCommands {
		words := strings.ReplaceAll(strconv.Quote(command), " ", `", "`)
		rules = fmt.Appendf(rules, "prefix_rule(pattern = [%s], decision = \"allow\")\n", words)
	}
	return rules
}

func codexArguments(s *setup) []string {
	given := s.arguments.without("-")
	subcommand := slices.IndexFunc(given, func(word string) bool { return word == "exec" || word == "e" })
	// Options before the subcommand stay there.
	before, after := given[:max(subcommand, 0)], given[subcommand+1:]

	added := []string{"exec"}
	add := func(flag string, unless ...string) {
		if !given.has(append(unless, flag)...) {
			added = append(added, flag)
		}
	}
	add("--json", "--experimental-json")
	add("--skip-git-repo-check")
	permissions := []string{"-s", "--sandbox", "--full-auto", "--approve-for-me", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
	if s.Policy.Off {
		add("--sandbox=workspace-write", permissions...)
	} else {
		add("--dangerously-bypass-approvals-and-sandbox", permissions...)
	}
	all := slices.Concat(before, added, after)
	if s.Session != "" {
		all = append(all, "resume", s.Session, "-")
	}
	return all
}

func readCodex(r *report, event gjson.Result) bool {
	switch event.Get("type").String() {
	case "thread.started":
		r.session = event.Get("thread_id").String()
	case "item.started":
		readCodexStart(r, event.Get("item"))
	case "item.completed":
		return readCodexItem(r, event.Get("item"))
	case "turn.completed":
		r.failure = ""
		// The totals are the whole conversation's, so those of a resumed turn are left to the meter.
		if !r.resumed && event.Get("usage").Exists() {
			r.usage = codexTokens(event.Get("usage"))
		}
	case "turn.failed":
		r.failed(event.Get("error.message").String())
	case "error":
		r.failed(event.Get("message").String())
	case "turn.started", "item.updated":
	default:
		return false
	}
	return true
}

func readCodexStart(r *report, item gjson.Result) {
	switch item.Get("type").String() {
	case "command_execution":
		r.ran(item.Get("command").String())
	case "mcp_tool_call":
		r.did(item.Get("server").String()+"."+item.Get("tool").String(), item.Get("arguments").Raw)
	}
}

func readCodexItem(r *report, item gjson.Result) bool {
	switch item.Get("type").String() {
	case "agent_message":
		r.said(item.Get("text").String())
	case "command_execution":
		r.output(item.Get("aggregated_output").String())
		if item.Get("exit_code").Int() != 0 {
			r.output("Exit code " + item.Get("exit_code").String())
		}
	case "mcp_tool_call":
		r.output(textOf(item.Get("result.content")) + item.Get("error.message").String())
	case "file_change":
		for _, change := range item.Get("changes").Array() {
			r.did(change.Get("kind").String(), change.Get("path").String())
		}
		if item.Get("status").String() == "failed" {
			r.output("The patch failed.")
		}
	case "web_search":
		r.did("Search", item.Get("query").String())
	case "error":
		r.problem(item.Get("message").String())
	case "reasoning":
	default:
		return false
	}
	return true
}

func codexTokens(usage gjson.Result) Usage {
	return tokens(sum(usage, "input_tokens"), sum(usage, "output_tokens"))
}

func codexUsageEntry(line gjson.Result) (string, Usage) {
	if line.Get("type").String() != "event_msg" {
		return "", Usage{}
	}
	// A count may be repeated, but then so are the totals beside it.
	info := line.Get("payload.info")
	return info.Get("total_token_usage").Raw, codexTokens(info.Get("last_token_usage"))
}
