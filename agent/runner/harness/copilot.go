package harness

import "path/filepath"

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
