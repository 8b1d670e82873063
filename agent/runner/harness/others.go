package harness

import (
	"os"
	"path/filepath"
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
}

func furnishOpencode(s *setup) error {
	data, config := s.personal("XDG_DATA_HOME", ".local/share"), s.personal("XDG_CONFIG_HOME", ".config")
	if err := moveOpencodeFolder(s, "XDG_DATA_HOME", data, "data"); err != nil {
		return err
	}
	if err := moveOpencodeFolder(s, "XDG_CONFIG_HOME", config, "config"); err != nil {
		return err
	}
	s.setenv("XDG_STATE_HOME", filepath.Join(s.StateDir, "state"))
	for _, name := range []string{"opencode/auth.json", "opencode/mcp-auth.json"} {
		s.copyLogin(filepath.Join(data, name), filepath.Join("data", name))
	}
	return s.lend(filepath.Join(config, "opencode"), "config/opencode", "[^.]*")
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

var copilot = program{
	name:        "copilot",
	adapters:    []string{"copilot"},
	variables:   []string{"COPILOT_*"},
	loginAdvice: "The sandbox cannot reach the keyring: give the runner COPILOT_GITHUB_TOKEN, with no permission but Copilot Requests.",
	furnish:     furnishCopilot,
}

func furnishCopilot(s *setup) error {
	personal := s.personal("COPILOT_HOME", ".copilot")
	s.setenv("COPILOT_HOME", filepath.Join(s.StateDir, "copilot"))
	s.copyLogin(filepath.Join(personal, "config.json"), "copilot/config.json")
	return s.lend(personal, "copilot", "*.md", "agents", "hooks", "skills", "mcp-config.json", "settings.json")
}
