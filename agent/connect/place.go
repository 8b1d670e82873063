package connect

import (
	"cmp"
	"os"
	"path/filepath"

	"delta/agent/hook"
)

// Place is one scope of one harness's settings.
type Place struct {
	Harness            hook.Harness
	Scope              hook.Scope
	HookFile, ToolFile string // which may be the same

	// repository is set where ToolFile is Claude Code's own, which keeps servers for each repository.
	repository string
}

// UserPlace is where the settings for all of a user's projects are.
func UserPlace(h hook.Harness, userHome string) Place {
	p := ProjectPlace(h, userHome)
	p.Scope = hook.User
	switch h {
	case hook.Claude:
		moved := os.Getenv("CLAUDE_CONFIG_DIR")
		p.HookFile = filepath.Join(cmp.Or(moved, filepath.Join(userHome, ".claude")), "settings.json")
		p.ToolFile = filepath.Join(cmp.Or(moved, userHome), ".claude.json")
	case hook.Codex:
		folder := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Dir(p.HookFile))
		p.HookFile = filepath.Join(folder, "hooks.json")
		p.ToolFile = filepath.Join(folder, "config.toml")
	case hook.Gemini:
		p.HookFile = filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), userHome), h.ProjectFile)
		p.ToolFile = p.HookFile
	case hook.Copilot:
		folder := cmp.Or(os.Getenv("COPILOT_HOME"), filepath.Join(userHome, ".copilot"))
		p.HookFile = filepath.Join(folder, "settings.json")
		p.ToolFile = filepath.Join(folder, "mcp-config.json")
	case hook.Opencode:
		folder := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(userHome, ".config")), "opencode")
		p.HookFile = filepath.Join(folder, "plugins", "delta.js")
		p.ToolFile = opencodeSettings(folder)
	}
	return p
}

// ProjectPlace is where the settings of the project in a folder are.
func ProjectPlace(h hook.Harness, folder string) Place {
	p := Place{Harness: h, Scope: hook.Project, HookFile: filepath.Join(folder, h.ProjectFile)}
	switch h {
	case hook.Claude:
		p.ToolFile = filepath.Join(folder, ".mcp.json")
	case hook.Codex:
		p.ToolFile = filepath.Join(folder, ".codex", "config.toml")
	case hook.Gemini:
		p.ToolFile = p.HookFile
	case hook.Cursor:
		p.ToolFile = filepath.Join(folder, ".cursor", "mcp.json")
	case hook.Copilot:
		p.ToolFile = filepath.Join(folder, ".github", "mcp.json")
	case hook.Opencode:
		p.ToolFile = opencodeSettings(filepath.Join(folder, ".opencode"))
	}
	return p
}

// opencodeSettings prefers the name that opencode does.
func opencodeSettings(folder string) string {
	commented := filepath.Join(folder, "opencode.jsonc")
	_, err := os.Stat(commented)
	if err == nil {
		return commented
	}
	return filepath.Join(folder, "opencode.json")
}

// WorktreePlaces are the further places that carry the connection of a repository's main checkout into its worktrees,
// which have none of its untracked files. A worktree that has been connected as another agent is left out.
func WorktreePlaces(h hook.Harness, folder, userHome string) []Place {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil
	}
	checkout, found := hook.FindCheckout(folder)
	if !found || checkout.Main != folder {
		return nil
	}
	if h == hook.Claude { // it finds the hooks by itself
		return []Place{{Harness: h, Scope: hook.Project, ToolFile: UserPlace(h, userHome).ToolFile, repository: folder}}
	}
	main, _ := ProjectPlace(h, folder).Current() // planning reports a file that cannot be read
	var places []Place
	for _, worktree := range checkout.Worktrees() {
		place := ProjectPlace(h, worktree)
		own, _ := place.Current()
		if own == nil || main != nil && own.Agent == main.Agent {
			places = append(places, place)
		}
	}
	return places
}

// SettingsPlace is the place of the project in the current folder, or else the user's.
func SettingsPlace(harness hook.Harness, project bool) (Place, error) {
	if project {
		folder, err := os.Getwd()
		return ProjectPlace(harness, folder), err
	}
	folder, err := os.UserHomeDir()
	return UserPlace(harness, folder), err
}

// WithWorktrees adds to a project's place those that its worktrees need.
func (p Place) WithWorktrees() ([]Place, error) {
	places := []Place{p}
	if p.Scope != hook.Project {
		return places, nil
	}
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, err
	}
	return append(places, WorktreePlaces(p.Harness, folder, userHome)...), nil
}
