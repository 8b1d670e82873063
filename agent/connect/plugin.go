package connect

import (
	_ "embed"
	"errors"
	"strings"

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
	command, err := protocol.Marshal(p.HookCommand(*c))
	if err != nil {
		return "", err
	}
	return strings.NewReplacer(`"COMMAND"`, string(command), "WRITE_TOOLS", p.Harness.WriteTools).Replace(opencodePlugin), nil
}
