package harness

import (
	"strings"
	"time"

	"delta/agent/connect"
	"delta/agent/hook"
)

// serverArguments start Delta's MCP server. It finds the run by the variables of [setup.runVariables].
var serverArguments = []string{"mcp"}

// jsonServer is an MCP server in the settings of Claude Code or Gemini CLI.
type jsonServer struct {
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	Trust   bool              `json:"trust,omitzero"`
}

func (s *setup) jsonServer() jsonServer {
	return jsonServer{Command: s.Deltad, Args: serverArguments, Env: s.runVariables()}
}

// runVariables are named one by one, because some harnesses start a server with next to no environment.
func (s *setup) runVariables() map[string]string {
	variables := map[string]string{}
	for _, variable := range s.Policy.Env {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "DELTA_") {
			variables[name] = value
		}
	}
	return variables
}

// hookGroup is an entry in the hook settings of Claude Code, Codex or Gemini CLI.
type hookGroup struct {
	Hooks   []hookHandler `json:"hooks"`
	Matcher string        `json:"matcher,omitzero"`
}

type hookHandler struct {
	Command string `json:"command"`
	Timeout int64  `json:"timeout"`
	Type    string `json:"type"`
}

// addedHook is a group, and its place in the list of its event.
type addedHook struct {
	event string
	index int
	group hookGroup
}

func (s *setup) hookCommand(h hook.Harness) string {
	return connect.ShellWord(s.Deltad) + h.Invocation(hook.Runner)
}

// addHooks adds the run's hooks to some settings.
func (s *setup) addHooks(to *settings, h hook.Harness) []addedHook {
	unit := time.Second
	if h.Name == hook.Gemini.Name {
		unit = time.Millisecond
	}
	var added []addedHook
	for _, subscription := range h.Subscriptions(hook.Runner) {
		handler := hookHandler{Type: "command", Command: s.hookCommand(h), Timeout: int64(subscription.Timeout / unit)}
		group := hookGroup{Matcher: subscription.Matcher, Hooks: []hookHandler{handler}}
		list := "hooks." + subscription.Event
		added = append(added, addedHook{event: subscription.Event, index: len(to.get(list).Array()), group: group})
		to.add(list, group)
	}
	return added
}
