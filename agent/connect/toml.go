package connect

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"delta/agent/mcp"
	"delta/protocol/client"
)

const (
	serversTable = "mcp_servers"
	timeoutKey   = "tool_timeout_sec"
)

// Codex gives a server only the variables that its entry lists. These carry a claim from deltad run.
var forwarded = []string{client.EnvHome, client.EnvURL, client.EnvAgent, client.EnvKey, client.EnvTaskID, client.EnvGeneration, client.EnvRun}

type table = map[string]any

// parseTOML returns Delta's entry, if there is one, and all the rest in a form that can be compared.
func parseTOML(text string) (entry table, rest string, err error) {
	var whole table
	if err := toml.Unmarshal([]byte(text), &whole); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			return nil, "", fmt.Errorf("line %d is not TOML: %w", line, err)
		}
		return nil, "", fmt.Errorf("it is not TOML: %w", err)
	}
	if servers, ok := whole[serversTable].(table); ok {
		entry, _ = servers[mcp.Name].(table)
		delete(servers, mcp.Name)
		if len(servers) == 0 {
			delete(whole, serversTable)
		}
	}
	encoded, err := toml.Marshal(whole)
	return entry, string(encoded), err
}

func tomlServer(text string) (*Connection, error) {
	entry, _, err := parseTOML(text)
	if entry == nil {
		return nil, err
	}
	var s server
	if encoded, err := toml.Marshal(entry); err != nil || toml.Unmarshal(encoded, &s) != nil {
		return nil, errForeignServer
	}
	return s.connection()
}

// setTOMLServer edits the text, since encoding it anew would lose its comments, and then checks what it has done.
func setTOMLServer(text string, c *Connection) (string, error) {
	current, err := tomlServer(text)
	if err != nil || current == nil && c == nil {
		return text, err
	}
	entry, rest, _ := parseTOML(text) // it has just been parsed
	edited := text
	if entry != nil {
		edited = withoutServer(text)
	}
	if c != nil {
		encoded, err := encodeServer(wantedServer(entry, *c))
		if err != nil {
			return "", err
		}
		present, err := encodeServer(entry)
		if err != nil || present == encoded {
			return text, err
		}
		edited = strings.TrimRight(edited, "\n")
		if edited != "" {
			edited += "\n\n"
		}
		edited += encoded
	}
	if left, restNow, err := parseTOML(edited); err != nil || restNow != rest || (left == nil) != (c == nil) {
		return "", fmt.Errorf("its servers are not written as [%s.NAME] tables; write them so, or edit it by hand", serversTable)
	}
	return edited, nil
}

// wantedServer keeps what a person has put in the entry.
func wantedServer(entry table, c Connection) table {
	wanted := table{"env_vars": forwarded, timeoutKey: int64(callTimeout.Seconds())}
	maps.Copy(wanted, entry)
	s := c.server()
	timeout, err := time.ParseDuration(fmt.Sprint(wanted[timeoutKey], "s"))
	if err == nil {
		s = c.serverWithTimeout(timeout)
	}
	wanted["command"] = s.Command
	wanted["args"] = s.Args
	return wanted
}

func encodeServer(entry table) (string, error) {
	encoded, err := toml.Marshal(table{serversTable: table{mcp.Name: entry}})
	return strings.TrimPrefix(string(encoded), "["+serversTable+"]\n"), err
}

// withoutServer drops Delta's table and those below it. Comments stay, as they may belong to what follows.
func withoutServer(text string) string {
	var kept strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			if entry, _, err := parseTOML(line); err == nil {
				inside = entry != nil
			}
		}
		if !inside || strings.HasPrefix(trimmed, "#") {
			kept.WriteString(line)
		}
	}
	return strings.TrimRight(kept.String(), "\n") + "\n"
}
