package connect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"delta/agent/hook"
	"delta/agent/mcp"
	"delta/protocol"
)

const (
	serversPath = "mcpServers"
	serverPath  = serversPath + "." + mcp.Name
)

// document is a JSON object under edit. Its members keep their order and spelling. The first error sticks.
type document struct {
	original, text string
	err            error
}

func parseJSON(text string) *document {
	d := &document{original: text, text: parsedText(text)}
	var whole jsontext.Value
	err := json.Unmarshal([]byte(cmp.Or(strings.TrimRight(text, " \t\n"), "{}")), &whole, jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		d.err = fmt.Errorf("line %d is not plain JSON, which has no comments and no trailing commas: %w", line, syntax.Err)
	} else if err != nil || whole.Kind() != '{' {
		d.err = errors.New("it does not hold a JSON object")
	}
	return d
}

func (d *document) get(path string) gjson.Result { return gjson.Get(d.text, path) }

// expect refuses a value that an edit would destroy.
func (d *document) expect(path, what string, is func(gjson.Result) bool) {
	if value := d.get(path); d.err == nil && value.Type != gjson.Null && !is(value) {
		d.err = fmt.Errorf("its %q is not %s", path, what)
	}
}

func (d *document) set(path string, value any) {
	encoded, err := protocol.Marshal(value)
	if d.err = cmp.Or(d.err, err); d.err == nil && !sameJSON(d.get(path).Raw, string(encoded)) {
		d.text, d.err = sjson.SetRaw(d.text, path, string(encoded))
	}
}

func sameJSON(a, b string) bool {
	first, second := jsontext.Value(a), jsontext.Value(b)
	return first.Canonicalize() == nil && second.Canonicalize() == nil && slices.Equal(first, second)
}

// remove deletes a value, and then the given containers around it for as long as they are left empty.
func (d *document) remove(path string, containers ...string) {
	if d.err != nil || !d.get(path).Exists() {
		return
	}
	if d.text, d.err = sjson.Delete(d.text, path); len(containers) > 0 && isEmpty(d.get(containers[0])) {
		d.remove(containers[0], containers[1:]...)
	}
}

func isEmpty(container gjson.Result) bool { return strings.Trim(container.Raw, "{}[] \t\n") == "" }

// result is the original if nothing has changed, and is otherwise indented as the original was.
func (d *document) result() (string, error) {
	if d.err != nil || d.text == parsedText(d.original) {
		return d.original, d.err
	}
	_, secondLine, _ := strings.Cut(strings.TrimSpace(d.original), "\n")
	indent := cmp.Or(secondLine[:len(secondLine)-len(strings.TrimLeft(secondLine, " \t"))], "  ")
	value := jsontext.Value(d.text)
	err := value.Indent(jsontext.WithIndent(indent))
	return string(value) + "\n", err
}

func parsedText(text string) string { return cmp.Or(strings.TrimSpace(text), "{}") }

func jsonServer(text string) (*Connection, error) {
	d := parseJSON(text)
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
	if _, err := jsonServer(text); err != nil {
		return "", err
	}
	d := parseJSON(text)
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
