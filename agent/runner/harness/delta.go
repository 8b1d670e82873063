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

// addHooks adds the run's hooks to some settings.
func (s *setup) addHooks(to *settings, h hook.Harness) {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Timeout int64  `json:"timeout"`
	}
	type group struct {
		Matcher string    `json:"matcher,omitzero"`
		Hooks   []handler `json:"hooks"`
	}
	unit := time.Second
	if h.Name == hook.Gemini.Name {
		unit = time.Millisecond
	}
	command := connect.ShellWord(s.Deltad) + h.Invocation(hook.Runner)
	for _, subscription := range h.Subscriptions(hook.Runner) {
		run := handler{Type: "command", Command: command, Timeout: int64(subscription.Timeout / unit)}
		to.add("hooks."+subscription.Event, group{Matcher: subscription.Matcher, Hooks: []handler{run}})
	}
}
