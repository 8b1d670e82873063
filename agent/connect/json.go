package connect

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

// parseJSON allows comments where a harness does. Elsewhere the harness could not read the file either.
func (p Place) parseJSON(text string) *document {
	return parseJSON(text, p.Harness != hook.Claude && p.Harness != hook.Codex)
}

func (p Place) serversPath() string {
	switch {
	case p.repository != "":
		return joinPath([]string{"projects", p.repository, "mcpServers"})
	case p.Harness == hook.Opencode:
		return "mcp"
	}
	return "mcpServers"
}

func (p Place) jsonServer(text string) (*Connection, error) {
	d := p.parseJSON(text)
	d.expectObjects(p.serversPath())
	entry := d.get(p.serversPath() + "." + mcp.Name)
	if d.err != nil || !entry.Exists() {
		return nil, d.err
	}
	if p.Harness == hook.Opencode {
		var line []string
		err := json.Unmarshal([]byte(entry.Get("command").Raw), &line)
		if err != nil || len(line) == 0 {
			return nil, errForeignServer
		}
		return server{Command: line[0], Args: line[1:]}.connection()
	}
	var s server
	err := json.Unmarshal([]byte(entry.Raw), &s)
	if err != nil {
		return nil, errForeignServer
	}
	c, err := s.connection()
	if err != nil {
		return nil, err
	}
	c.Trusted = p.Harness == hook.Gemini && entry.Get("trust").Bool()
	return c, nil
}

// setJSONServer keeps whatever else a person has put in Delta's entry, such as a timeout.
func (p Place) setJSONServer(text string, c *Connection) (string, error) {
	_, err := p.jsonServer(text)
	if err != nil {
		return "", err
	}
	d := p.parseJSON(text)
	entry := p.serversPath() + "." + mcp.Name
	if c == nil {
		d.remove(entry, enclosing(entry)...)
		return d.result()
	}
	local := p.Harness == hook.Copilot || p.Harness == hook.Opencode
	if local {
		d.set(entry+".type", "local")
		d.setIfMissing(entry+".timeout", callTimeout.Milliseconds())
	} else if p.Harness != hook.Gemini {
		d.set(entry+".type", "stdio")
	}
	s := c.server()
	timeout := time.Duration(d.get(entry+".timeout").Int()) * time.Millisecond
	if timeout > 0 {
		s = c.serverWithTimeout(timeout)
	}
	if p.Harness == hook.Opencode {
		d.set(entry+".command", append([]string{s.Command}, s.Args...))
		return d.result()
	}
	d.set(entry+".command", s.Command)
	d.set(entry+".args", s.Args)
	if p.Harness == hook.Gemini && c.Trusted {
		d.setIfMissing(entry+".trust", true)
	}
	if p.Harness == hook.Copilot {
		d.setIfMissing(entry+".tools", []string{"*"})
	}
	return d.result()
}

// allowTools returns an edit that lets the everyday tools run unasked: a prompt at this terminal would keep a question
// from a person who is elsewhere. An admin's further tools still ask.
func (p Place) allowTools(section, member, format string) func(string, *Connection) (string, error) {
	return func(text string, c *Connection) (string, error) {
		d := p.parseJSON(text)
		list := section + "." + member
		d.expectObjects(section)
		d.expect(list, "a list", gjson.Result.IsArray)
		trusted := p.Harness == hook.Gemini && d.get(p.serversPath()+"."+mcp.Name+".trust").Bool()
		wanted := c != nil && !trusted
		for _, tool := range mcp.EverydayTools() {
			name := fmt.Sprintf(format, mcp.Name, tool)
			i := slices.IndexFunc(d.get(list).Array(), func(item gjson.Result) bool { return item.Str == name })
			if !wanted && i >= 0 {
				d.remove(fmt.Sprint(list, ".", i), list, section)
			}
			if wanted && i < 0 {
				d.add(list, name)
			}
		}
		return d.result()
	}
}
