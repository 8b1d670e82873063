package harness

import (
	_ "embed" // for the plugin
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"delta/agent/connect"
	"delta/agent/hook"
)

var opencode = program{
	name:     "opencode",
	adapters: []string{"opencode", "opencode-ai"},
	variables: []string{
		"OPENCODE_*", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY",
		"AWS_BEARER_TOKEN_BEDROCK",
	},
	loginAdvice: "Sign in with `opencode auth login`, or let the provider's key pass with --allow-env NAME.",
	furnish:     furnishOpencode,
	transcripts: "usage",
	usageEntry:  opencodeUsageEntry,
	miscounts:   true,
}

func furnishOpencode(s *setup) error {
	data := s.personal("XDG_DATA_HOME", ".local/share")
	if err := moveOpencodeFolder(s, "XDG_DATA_HOME", data, "data"); err != nil {
		return err
	}
	s.setenv("XDG_STATE_HOME", filepath.Join(s.StateDir, "state"))
	for _, name := range []string{"opencode/auth.json", "opencode/mcp-auth.json"} {
		s.copyLogin(filepath.Join(data, name), filepath.Join("data", name))
	}
	if err := addOpencodePlugin(s); err != nil {
		return err
	}
	if s.Policy.Off {
		return nil
	}

	// opencode fails if its settings lack a .gitignore that it cannot write, and installs packages if it can write there.
	const settings = "config/opencode"
	config := s.personal("XDG_CONFIG_HOME", ".config")
	if err := moveOpencodeFolder(s, "XDG_CONFIG_HOME", config, "config"); err != nil {
		return err
	}
	if err := s.lend(filepath.Join(config, "opencode"), settings, "[^.]*"); err != nil {
		return err
	}
	s.Policy.Read = append(s.Policy.Read, filepath.Join(s.StateDir, settings))
	return replaceFile(s.state, settings+"/.gitignore", nil)
}

//go:embed opencode_usage.js
var opencodeUsagePlugin string

func addOpencodePlugin(s *setup) error {
	const pluginFile, usageFile = "delta-plugin.js", "usage/opencode.jsonl"
	if err := replaceFile(s.state, usageFile, nil); err != nil {
		return err
	}
	hooks, err := connect.OpencodePlugin(s.hookCommand(hook.Opencode))
	if err != nil {
		return err
	}
	path, err := json.Marshal(filepath.Join(s.StateDir, usageFile))
	if err != nil {
		return err
	}
	plugin := fmt.Appendf(nil, "%s\nconst usageFile = %s\n%s", hooks, path, opencodeUsagePlugin)

	const variable = "OPENCODE_CONFIG_CONTENT"
	config := parseSettings(variable, []byte(os.Getenv(variable)))
	config.add("plugin", (&url.URL{Scheme: "file", Path: filepath.Join(s.StateDir, pluginFile)}).String())
	if config.err != nil {
		return config.err
	}
	s.setenv(variable, config.text)
	return replaceFile(s.state, pluginFile, plugin)
}

func opencodeUsageEntry(line gjson.Result) (string, Usage) {
	counts := line.Get("tokens")
	usage := tokens(sum(counts, "input", "cache.read", "cache.write"), sum(counts, "output", "reasoning"))
	if line.Get("cost").Num > 0 { // it is 0 for a model with no known price
		usage.CostUSD = dollars(line.Get("cost"))
	}
	return line.Get("id").String(), usage
}

// moveOpencodeFolder moves an XDG folder, which is the only way to move opencode's part of it. Its commands inherit the
// variable, so the other parts are linked. The links open nothing that the sandbox hides.
func moveOpencodeFolder(s *setup, variable, from, to string) error {
	entries, _ := os.ReadDir(from) // there may be none
	for _, entry := range entries {
		if entry.Name() == "opencode" {
			continue
		}
		if err := replaceLink(s.state, filepath.Join(to, entry.Name()), filepath.Join(from, entry.Name())); err != nil {
			return err
		}
	}
	s.setenv(variable, filepath.Join(s.StateDir, to))
	return nil
}
