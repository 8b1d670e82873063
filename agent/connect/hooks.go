package connect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"delta/agent/hook"
)

const hooksPath = "hooks"

// hookEntry is a handler, or a group of them.
type hookEntry struct {
	Matcher string      `json:"matcher,omitzero"`
	Hooks   []hookEntry `json:"hooks,omitzero"`
	Type    string      `json:"type,omitzero"`
	Command string      `json:"command,omitzero"`
	Timeout int64       `json:"timeout,omitzero"`
	Wakes   bool        `json:"asyncRewake,omitzero"`
}

func (p Place) newHookEntry(s hook.Subscription, command string) hookEntry {
	handler := hookEntry{Type: "command", Command: command, Timeout: int64(s.Timeout.Seconds()), Wakes: s.Wakes}
	switch p.Harness {
	case hook.Cursor:
		handler.Type = ""
		return handler
	case hook.Copilot:
		handler.Matcher = s.Matcher
		return handler
	case hook.Gemini:
		handler.Timeout = s.Timeout.Milliseconds()
	}
	return hookEntry{Matcher: s.Matcher, Hooks: []hookEntry{handler}}
}

// findHook returns the path of Delta's handler in an event's list, and that of the entry that holds nothing else.
func (p Place) findHook(d *document, list string, wakes bool) (handler, entry string) {
	ours := func(handler gjson.Result) bool {
		command := handler.Get("command").String()
		delta := strings.Contains(command, p.Harness.Invocation("")) || strings.Contains(command, "deltad hook "+p.Harness.Name)
		return delta && strings.HasSuffix(command, hook.WakeFlag) == wakes
	}
	for i, item := range d.get(list).Array() {
		entry = fmt.Sprint(list, ".", i)
		if ours(item) {
			return entry, entry
		}
		group := item.Get("hooks").Array()
		if j := slices.IndexFunc(group, ours); j >= 0 {
			handler = fmt.Sprint(entry, ".hooks.", j)
			if len(group) > 1 {
				entry = handler
			}
			return handler, entry
		}
	}
	return "", ""
}

func (p Place) setHooks(text string, c *Connection) (string, error) {
	d := p.parseJSON(text)
	d.expectObjects(hooksPath)
	if c != nil && p.Harness == hook.Cursor {
		d.setIfMissing("version", 1)
	}
	for _, s := range p.Harness.Subscriptions(p.Scope) {
		list := hooksPath + "." + s.Event
		d.expect(list, "a list", gjson.Result.IsArray)
		if c != nil {
			p.subscribe(d, list, s, *c)
			continue
		}
		_, entry := p.findHook(d, list, s.Wakes)
		if entry != "" {
			d.remove(entry, list, hooksPath)
		}
	}
	return d.result()
}

// subscribe keeps what a person has changed in Delta's handler, such as its timeout.
func (p Place) subscribe(d *document, list string, s hook.Subscription, c Connection) {
	command := p.HookCommand(c)
	if s.Wakes {
		command = p.hookCall(c) + " " + hook.WakeFlag // its exit code must get through
	}
	handler, entry := p.findHook(d, list, s.Wakes)
	if handler == "" {
		d.add(list, p.newHookEntry(s, command))
		return
	}
	d.set(handler+".command", command)
	if s.Matcher == "" {
		d.remove(entry + ".matcher") // it would keep people's words from some tool calls
	}
}
