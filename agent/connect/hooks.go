package connect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
)

const (
	hooksPath   = "hooks"
	hookSeconds = 5
)

// hookEntry is a handler, or a group of them.
type hookEntry struct {
	Matcher string      `json:"matcher,omitzero"`
	Hooks   []hookEntry `json:"hooks,omitzero"`
	Type    string      `json:"type,omitzero"`
	Command string      `json:"command,omitzero"`
	Timeout int         `json:"timeout,omitzero"`
}

func (p Place) newHookEntry(event, command string) hookEntry {
	handler := hookEntry{Command: command, Timeout: hookSeconds}
	switch p.Harness {
	case hook.Cursor: // with no matcher: after a tool is its surest moment to inject once it has compacted
		return handler
	case hook.Gemini:
		handler.Timeout *= 1000
	}
	handler.Type = "command"
	group := hookEntry{Hooks: []hookEntry{handler}}
	if event == p.Harness.AfterTool {
		group.Matcher = ".*" + mcp.Name + ".*" + mcp.ClaimTool
	}
	return group
}

// findHook returns the path of Delta's handler in an event's list, and that of the entry that holds nothing else.
func (p Place) findHook(d *document, list string) (handler, entry string) {
	ours := func(handler gjson.Result) bool {
		command := handler.Get("command").String()
		return strings.Contains(command, p.Harness.Invocation("")) || strings.Contains(command, "deltad hook "+p.Harness.Name)
	}
	for i, item := range d.get(list).Array() {
		entry = fmt.Sprint(list, ".", i)
		if ours(item) {
			return entry, entry
		}
		group := item.Get("hooks").Array()
		if j := slices.IndexFunc(group, ours); j >= 0 {
			if handler = fmt.Sprint(entry, ".hooks.", j); len(group) > 1 {
				entry = handler
			}
			return handler, entry
		}
	}
	return "", ""
}

func (p Place) setHooks(text string, c *Connection) (string, error) {
	d, h := p.parseJSON(text), p.Harness
	d.expect(hooksPath, "an object", gjson.Result.IsObject)
	if c != nil && h == hook.Cursor && !d.get("version").Exists() {
		d.set("version", 1)
	}
	for _, event := range []string{h.Start, h.Prompt, h.AfterTool, h.BeforeCompaction} {
		if event == "" {
			continue
		}
		list := hooksPath + "." + event
		d.expect(list, "a list", gjson.Result.IsArray)
		switch handler, entry := p.findHook(d, list); {
		case c == nil && handler != "":
			d.remove(entry, list, hooksPath)
		case c == nil:
		case handler != "":
			d.set(handler+".command", p.HookCommand(*c))
		case d.get(list).IsArray():
			d.set(list+".-1", p.newHookEntry(event, p.HookCommand(*c)))
		default:
			d.set(list, []hookEntry{p.newHookEntry(event, p.HookCommand(*c))})
		}
	}
	return d.result()
}
