package connect

import (
	"strings"
	"testing"
	"unicode/utf8"

	"delta/agent/hook"
)

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		"", `{"mcpServers":{"other":{"command":"x"}},"hooks":null}`,
		"{ // mine\n\t\"hooks\": {\"SessionStart\": [{\"hooks\": [{\"command\": \"x\"},],},], /* last */ },\n}",
		"model = \"x\" # mine\n[mcp_servers.other]\ncommand = 'x'\n",
	} {
		f.Add(seed)
	}
	wanted := &Connection{Program: "/bin/deltad", Agent: "api-1", Home: "/data/my delta"}
	gemini := ProjectPlace(hook.Gemini, "/src")
	type editor = func(string, *Connection) (string, error)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip("such a file is refused as it is loaded")
		}
		for name, edit := range map[string]editor{"server": gemini.setJSONServer, "hooks": gemini.setHooks, "TOML": setTOMLServer} {
			connected, err := edit(text, wanted)
			if err != nil {
				continue
			}
			if again, err := edit(connected, wanted); err != nil || again != connected || !strings.Contains(connected, wanted.Home) {
				t.Fatalf("%s: connecting gave\n%s\nand connecting again\n%s\n(%v)", name, connected, again, err)
			}
			if left, err := edit(connected, nil); err != nil || strings.Count(left, wanted.Home) > strings.Count(text, wanted.Home) {
				t.Fatalf("%s: disconnecting\n%s\nleft\n%s\n(%v)", name, connected, left, err)
			} else if _, err := edit(left, wanted); err != nil {
				t.Fatalf("%s: disconnecting broke the file:\n%s\n(%v)", name, left, err)
			}
		}
	})
}
