// Package connect adds Delta's MCP server and hooks to a harness's settings files, and takes them out again.
//
// It touches only its own entries, and works out every file before it writes any.
package connect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"delta/agent/hook"
)

// Connection is what the settings say. It names an agent, whose key stays in the home folder.
type Connection struct {
	Program, Agent, Home, URL string
	// Trusted lets Gemini CLI run all of the server's tools unasked, which suits a worker. Its list of single tools
	// brings a warning at each start.
	Trusted bool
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

// callTimeout is set where a harness's own is too short to wait for a person in one call.
const callTimeout = 25 * time.Minute

// serverWithTimeout tells the server how long the harness lets a call take.
func (c Connection) serverWithTimeout(timeout time.Duration) server {
	s := c.server()
	s.Args = append(s.Args, "--call-timeout", fmt.Sprintf("%.0fs", timeout.Seconds()))
	return s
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

func (p Place) hookCall(c Connection) string {
	return ShellWord(c.Program) + p.Harness.Invocation(p.Scope) + shellWords(c.flags())
}

// HookCommand succeeds even once the program has been removed, which Gemini CLI would take as a refusal of the prompt.
func (p Place) HookCommand(c Connection) string {
	return p.hookCall(c) + " || true"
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
func (p Place) Plan(c *Connection) ([]*File, error) { return Plan([]Place{p}, c) }

// Plan is [Place.Plan] for several places.
func Plan(places []Place, c *Connection) ([]*File, error) {
	var files []*File
	for _, place := range places {
		for _, e := range place.edits() {
			i := slices.IndexFunc(files, func(f *File) bool { return f.Path == e.path })
			if i < 0 {
				loaded, err := load(e.path)
				if err != nil {
					return nil, err
				}
				i = len(files)
				files = append(files, loaded)
			}
			text, err := e.apply(files[i].text, c)
			if err != nil {
				return nil, files[i].blame(err)
			}
			files[i].text = text
		}
	}
	return slices.DeleteFunc(files, func(f *File) bool { return f.text == f.before }), nil
}

// edit is one change to the text of one file.
type edit struct {
	path  string
	apply func(text string, c *Connection) (string, error)
}

func (p Place) edits() []edit {
	server, hooks := edit{p.ToolFile, p.setJSONServer}, edit{p.HookFile, p.setHooks}
	switch {
	case p.repository != "":
		return []edit{server}
	case p.Harness == hook.Claude:
		return []edit{server, hooks, {p.HookFile, p.allowTools("permissions", "allow", "mcp__%s__%s")}}
	case p.Harness == hook.Gemini:
		return []edit{server, hooks, {p.HookFile, p.allowTools("tools", "allowed", "mcp_%s_%s")}}
	case p.Harness == hook.Codex:
		return []edit{{p.ToolFile, setTOMLServer}, hooks}
	case p.Harness == hook.Opencode:
		return []edit{server, {p.HookFile, p.setPlugin}}
	}
	return []edit{server, hooks}
}
