package connect

import (
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

const (
	serversPath = "mcpServers"
	serverPath  = serversPath + "." + mcp.Name
)

// parseJSON allows comments where a harness does. Elsewhere the harness could not read the file either.
func (p Place) parseJSON(text string) *document {
	return parseJSON(text, p.Harness == hook.Gemini || p.Harness == hook.Cursor)
}

func (p Place) jsonServer(text string) (*Connection, error) {
	d := p.parseJSON(text)
	if d.expect(serversPath, "an object", gjson.Result.IsObject); d.err != nil || !d.get(serverPath).Exists() {
		return nil, d.err
	}
	var s server
	if json.Unmarshal([]byte(d.get(serverPath).Raw), &s) != nil {
		return nil, errForeignServer
	}
	return s.connection()
}

// setJSONServer keeps whatever else a person has put in Delta's entry, such as a timeout.
func (p Place) setJSONServer(text string, c *Connection) (string, error) {
	if _, err := p.jsonServer(text); err != nil {
		return "", err
	}
	d := p.parseJSON(text)
	if c == nil {
		d.remove(serverPath, serversPath)
		return d.result()
	}
	if p.Harness != hook.Gemini {
		d.set(serverPath+".type", "stdio")
	}
	d.set(serverPath+".command", c.server().Command)
	d.set(serverPath+".args", c.server().Args)
	return d.result()
}
