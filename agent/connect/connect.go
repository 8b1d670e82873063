// Package connect adds Delta's MCP server and hooks to a harness's settings files, and takes them out again.
//
// It touches only its own entries, and works out every file before it writes any.
package connect

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delta/agent/hook"
)

// Place is one scope of one harness's settings.
type Place struct {
	Harness            hook.Harness
	Scope              hook.Scope
	HookFile, ToolFile string // which may be the same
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
		p.HookFile, p.ToolFile = filepath.Join(folder, "hooks.json"), filepath.Join(folder, "config.toml")
	}
	return p
}

// ProjectPlace is where the settings of the project in a folder are.
func ProjectPlace(h hook.Harness, folder string) Place {
	toolFile := map[hook.Harness]string{
		hook.Claude: ".mcp.json", hook.Codex: ".codex/config.toml", hook.Gemini: h.ProjectFile, hook.Cursor: ".cursor/mcp.json",
	}[h]
	return Place{Harness: h, Scope: hook.Project, HookFile: filepath.Join(folder, h.ProjectFile), ToolFile: filepath.Join(folder, toolFile)}
}

// Connection is what the settings say. It names an agent, whose key stays in the home folder.
type Connection struct {
	Program, Agent, Home, URL string
}

func (c Connection) flags() []string {
	flags := []string{"--agent", c.Agent, "--home", c.Home}
	if c.URL != "" {
		flags = append(flags, "--url", c.URL)
	}
	return flags
}

const serverCommand = "mcp"

// server is the part of an MCP server's entry that every harness shares.
type server struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

func (c Connection) server() server {
	return server{c.Program, append([]string{serverCommand}, c.flags()...)}
}

func (s server) connection() (*Connection, error) {
	if len(s.Args) == 0 || s.Args[0] != serverCommand {
		return nil, errForeignServer
	}
	flag := func(name string) string {
		if i := slices.Index(s.Args[:len(s.Args)-1], name); i >= 0 {
			return s.Args[i+1]
		}
		return ""
	}
	return &Connection{Program: s.Command, Agent: flag("--agent"), Home: flag("--home"), URL: flag("--url")}, nil
}

// ServerCommand is what the harness starts as its MCP server, as a shell would spell it.
func (c Connection) ServerCommand() string { return ShellWord(c.Program) + shellWords(c.server().Args) }

// HookCommand succeeds even once the program has been removed, which Gemini CLI would take as a refusal of the prompt.
func (p Place) HookCommand(c Connection) string {
	return ShellWord(c.Program) + p.Harness.Invocation(p.Scope) + shellWords(c.flags()) + " || true"
}

func shellWords(words []string) (line string) {
	for _, word := range words {
		line += " " + ShellWord(word)
	}
	return line
}

// ShellWord quotes a word for a POSIX shell, where it needs that.
func ShellWord(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Current returns the connection that the settings hold, or nil.
func (p Place) Current() (*Connection, error) {
	f, err := load(p.ToolFile)
	if err != nil {
		return nil, err
	}
	read := p.jsonServer
	if p.Harness == hook.Codex {
		read = tomlServer
	}
	c, err := read(f.text)
	return c, f.blame(err)
}

// Plan returns the files that must change for the settings to hold c, or no connection if c is nil.
func (p Place) Plan(c *Connection) ([]*File, error) {
	var files []*File
	setServer := p.setJSONServer
	if p.Harness == hook.Codex {
		setServer = setTOMLServer
	}
	for _, step := range []struct {
		path string
		edit func(string, *Connection) (string, error)
	}{{p.ToolFile, setServer}, {p.HookFile, p.setHooks}} {
		if len(files) == 0 || files[0].Path != step.path {
			f, err := load(step.path)
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
		var err error
		f := files[len(files)-1]
		if f.text, err = step.edit(f.text, c); err != nil {
			return nil, f.blame(err)
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return f.text == f.before }), nil
}
