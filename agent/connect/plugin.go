package connect

import (
	_ "embed"
	"errors"
	"strings"

	"delta/agent/hook"
	"delta/protocol"
)

//go:embed opencode.js
var opencodePlugin string

// setPlugin writes opencode's plugin, which is Delta's whole.
func (p Place) setPlugin(text string, c *Connection) (string, error) {
	heading, _, _ := strings.Cut(opencodePlugin, "\n")
	if text != "" && !strings.HasPrefix(text, heading) {
		return "", errors.New("it is not Delta's plugin; rename it")
	}
	if c == nil {
		return "", nil
	}
	return OpencodePlugin(p.HookCommand(*c))
}

// OpencodePlugin returns the plugin that passes opencode's events to a hook, which is a shell command.
func OpencodePlugin(hookCommand string) (string, error) {
	command, err := protocol.Marshal(hookCommand)
	if err != nil {
		return "", err
	}
	return strings.NewReplacer(`"COMMAND"`, string(command), "WRITE_TOOLS", hook.Opencode.WriteTools).Replace(opencodePlugin), nil
}
