package connect_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"delta/agent/connect"
	"delta/agent/hook"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

var connection = &connect.Connection{Program: "/opt/bin/deltad", Agent: "web-1", Home: "/data/delta"}

func write(t *testing.T, path, content string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path, []byte(content), 0o644))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	Must(t, err)
	return string(content)
}

// apply returns how many files changed.
func apply(t *testing.T, p connect.Place, c *connect.Connection) int {
	t.Helper()
	files, err := p.Plan(c)
	Must(t, err)
	for _, f := range files {
		Must(t, f.Write())
	}
	return len(files)
}

func TestEachHarnessGetsItsOwnFormat(t *testing.T) {
	call := func(name string) string {
		return "/opt/bin/deltad hook " + name + " --scope project --agent web-1 --home /data/delta"
	}
	handler := func(name, timeout string) string {
		return `"type":"command","command":"` + call(name) + ` || true","timeout":` + timeout
	}
	const args = `"mcp","--agent","web-1","--home","/data/delta"`
	const server = `"command":"/opt/bin/deltad","args":[` + args
	for _, c := range []struct {
		harness          hook.Harness
		file, path, want string
	}{
		{hook.Claude, ".mcp.json", "mcpServers.delta", `{"type":"stdio",` + server + `]}`},
		{hook.Claude, ".claude/settings.local.json", "hooks.PostToolUse", `[{"hooks":[{` + handler("claude", "5") + `}]}]`},
		{hook.Claude, ".claude/settings.local.json", "hooks.Stop.1.hooks.0",
			`{"type":"command","command":"` + call("claude") + ` --wake","timeout":86400,"asyncRewake":true}`},
		{hook.Claude, ".claude/settings.local.json", "permissions.allow.#", "14"},
		{hook.Codex, ".codex/hooks.json", "hooks.@keys", `["PreToolUse","PostToolUse","Stop","SessionStart","UserPromptSubmit"]`},
		{hook.Gemini, ".gemini/settings.json", "mcpServers.delta", `{` + server + `]}`},
		{hook.Gemini, ".gemini/settings.json", "hooks.BeforeTool", `[{"matcher":"write_file|replace","hooks":[{` + handler("gemini", "5000") + `}]}]`},
		{hook.Cursor, ".cursor/mcp.json", "mcpServers.delta", `{"type":"stdio",` + server + `]}`},
		{hook.Cursor, ".cursor/hooks.json", "[version,hooks.postToolUse]", `[1,[{"command":"` + call("cursor") + ` || true","timeout":5}]]`},
		{hook.Copilot, ".github/mcp.json", "mcpServers.delta", `{"type":"local","timeout":1500000,` + server + `,"--call-timeout","1500s"],"tools":["*"]}`},
		{hook.Copilot, ".github/copilot/settings.local.json", "hooks.Stop", `[{` + handler("copilot", "5") + `}]`},
		{hook.Opencode, ".opencode/opencode.json", "mcp.delta.command", `["/opt/bin/deltad",` + args + `,"--call-timeout","1500s"]`},
	} {
		folder := t.TempDir()
		place := connect.ProjectPlace(c.harness, folder)
		apply(t, place, connection)
		Equal(t, c.file+" "+c.path, gjson.Get(read(t, filepath.Join(folder, c.file)), c.path+"|@ugly").Raw, c.want)
		current, err := place.Current()
		Must(t, err)
		Equal(t, "read back", current, connection)
		Equal(t, "changes on a second run", apply(t, place, connection), 0)
		apply(t, place, nil)
		left, _ := os.ReadFile(place.HookFile) // a plugin is removed whole
		Lacks(t, string(left), "delta")
	}
}

func TestTheFirstReleasesEntriesAreBroughtUpToDate(t *testing.T) {
	place := connect.ProjectPlace(hook.Codex, t.TempDir())
	write(t, place.ToolFile, "[mcp_servers.delta]\ncommand = '/opt/bin/deltad'\nargs = ['mcp', '--agent', 'web-1', '--home', '/data/delta']\n")
	write(t, place.HookFile, `{"hooks":{"PostToolUse":[{"matcher":".*delta.*claim_task","hooks":[{"command":"deltad hook codex"}]}]}}`)
	apply(t, place, connection)
	Contains(t, read(t, place.ToolFile), "tool_timeout_sec = 1500", "'--call-timeout', '1500s'")
	Equal(t, "the entries after a tool", gjson.Get(read(t, place.HookFile), "hooks.PostToolUse.#.@keys").Raw, `[["hooks"]]`)
}

const geminiSettings = `{
  "zebra": 12345678901234567890,
  "note": "caf\u00e9 <&>",
  "hooks": {
    "SessionStart": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "echo hello"
          }
        ]
      }
    ]
  },
  "mcpServers": {
    "other": {
      "command": "other",
      "args": []
    }
  }
}
`

const codexSettings = `# my settings
model = "large" # for now

[mcp_servers.other]
command = "other"
`

func TestAllThatWasThereIsKept(t *testing.T) {
	for form, save := range map[string]func(string) string{
		"plain":           func(s string) string { return s },
		"CRLF":            func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"byte-order mark": func(s string) string { return "\ufeff" + s },
		"tabs":            func(s string) string { return strings.ReplaceAll(s, "  ", "\t") },
	} {
		for harness, original := range map[hook.Harness]string{hook.Gemini: save(geminiSettings), hook.Codex: save(codexSettings)} {
			place := connect.ProjectPlace(harness, t.TempDir())
			write(t, place.ToolFile, original)
			Equal(t, "changes on removing nothing", apply(t, place, nil), 0)
			apply(t, place, connection)
			renamed := &connect.Connection{Program: "/new/deltad", Agent: "web-2", Home: "/data/delta", URL: "https://delta.example.com"}
			apply(t, place, renamed)
			Lacks(t, read(t, place.ToolFile)+read(t, place.HookFile), "web-1")
			Contains(t, read(t, place.ToolFile), "other", "web-2", renamed.URL)
			Equal(t, "changes on a second run", apply(t, place, renamed), 0)
			apply(t, place, nil)
			Equal(t, harness.Name+" saved with "+form, read(t, place.ToolFile), original)
		}
	}
}

func TestCommentsAreKept(t *testing.T) {
	const commented = `// my settings
{
    "docs": "https://example.com/a//b /* not a comment */", // after a member
    "hooks": {
        // none yet
    },
    "mcpServers": {
        /* "delta": {"command": "old"}, */
        "other": {"command": "other"} // the last
        // "off": {}
    }
}
// the end
`
	const trailingCommas = "{\n  \"version\": 1,\n  \"mcpServers\": {\n    \"other\": {},\n  },\n}\n"
	for harness, original := range map[hook.Harness]string{hook.Gemini: commented, hook.Cursor: trailingCommas} {
		place := connect.ProjectPlace(harness, t.TempDir())
		write(t, place.ToolFile, original)
		apply(t, place, connection)
		current, err := place.Current()
		Must(t, err)
		Equal(t, "read back", current, connection)
		Equal(t, "changes on a second run", apply(t, place, connection), 0)
		if harness == hook.Gemini {
			Contains(t, read(t, place.ToolFile), "\"other\"}, // the last\n        // \"off\": {}\n        \"delta\": {\n            \"command\": ")
		}
		apply(t, place, nil)
		Equal(t, "after removing", read(t, place.ToolFile), original)
	}

	place := connect.ProjectPlace(hook.Gemini, t.TempDir())
	write(t, place.ToolFile, `{"hooks":null,"mcpServers":{ // first`+"\n"+`"delta":{"args":["mcp"]} /* second */,"other":{}}}`)
	apply(t, place, connection)
	apply(t, place, nil)
	Equal(t, "the comments beside Delta's entry", read(t, place.ToolFile), "{\"mcpServers\":{ // first\n /* second */\n\"other\":{}}\n}\n")
}

func TestAPersonsOwnAdditionsToDeltasEntriesStay(t *testing.T) {
	codex := connect.ProjectPlace(hook.Codex, t.TempDir())
	write(t, codex.ToolFile, "[mcp_servers.\"delta\"]\ncommand = 'deltad'\nargs = [\n'mcp',\n]\ntool_timeout_sec = 90\n"+
		"[mcp_servers.delta.env]\nTZ = 'UTC'\n\n# about the rest\n[tui]\ntheme = 'dark'\n")
	write(t, codex.HookFile, `{"hooks":{"SessionStart":[{"hooks":[{"command":"deltad hook codex","timeout":9},{"command":"echo hello"}]}]}}`)
	apply(t, codex, connection)
	Contains(t, read(t, codex.ToolFile), "tool_timeout_sec = 90", "'90s'", "TZ = 'UTC'", "# about the rest\n[tui]", "web-1", "DELTA_CLAIM_GENERATION")
	Equal(t, "the timeouts at the start", gjson.Get(read(t, codex.HookFile), "hooks.SessionStart.#.hooks.#.timeout").Raw, "[[9]]")
	apply(t, codex, nil)
	Lacks(t, read(t, codex.ToolFile), "delta")
	Equal(t, "the hooks", gjson.Get(read(t, codex.HookFile), "@ugly").Raw, `{"hooks":{"SessionStart":[{"hooks":[{"command":"echo hello"}]}]}}`)
}

func TestAFileThatCannotBeEditedIsNamed(t *testing.T) {
	for _, c := range []struct {
		harness         hook.Harness
		content, saying string
	}{
		{hook.Claude, "{\n  // a comment\n}", "line 2 is not plain JSON"},
		{hook.Gemini, "{\n  /* never closed\n}", "it is not JSON: line 2"},
		{hook.Gemini, `{"a":1,"a":2}`, "duplicate"},
		{hook.Gemini, `[]`, "does not hold a JSON object"},
		{hook.Gemini, `{"hooks":[]}`, `"hooks" is not an object`},
		{hook.Gemini, `{"hooks":{"AfterTool":"x"}}`, `"hooks.AfterTool" is not a list`},
		{hook.Gemini, `{"mcpServers":{"delta":{"command":"delta-lake"}}}`, "is not Delta's"},
		{hook.Gemini, "\xff\xfe{\x00}\x00", "not UTF-8"},
		{hook.Codex, "a = 1\nb = \n", "line 2 is not TOML"},
		{hook.Codex, "mcp_servers = { other = { command = 'x' } }\n", "not written as [mcp_servers.NAME] tables"},
	} {
		place := connect.ProjectPlace(c.harness, t.TempDir())
		write(t, place.ToolFile, c.content)
		if _, err := place.Plan(connection); err == nil {
			t.Errorf("%q was accepted", c.content)
		} else {
			Contains(t, err.Error(), place.ToolFile+" was left alone", c.saying)
		}
	}
}

func TestALinkAndItsModeSurvive(t *testing.T) {
	place, target := connect.ProjectPlace(hook.Claude, t.TempDir()), filepath.Join(t.TempDir(), "dotfile.json")
	write(t, target, "")
	Must(t, os.Chmod(target, 0o640))
	Must(t, os.Symlink(target, place.ToolFile))
	apply(t, place, connection)
	Contains(t, read(t, target), "web-1")
	info, err := os.Stat(target)
	Must(t, err)
	Equal(t, "the mode", info.Mode().Perm(), 0o640)
}

func TestTheHookCommandIsSafeInAShell(t *testing.T) {
	folder := t.TempDir()
	odd := connect.Connection{Program: filepath.Join(folder, "it's $(here)", "deltad"), Agent: "web-1", Home: "/a b/`c`"}
	run := func() string {
		output, err := exec.Command("sh", "-c", connect.ProjectPlace(hook.Gemini, folder).HookCommand(odd)).Output()
		Must(t, err)
		return string(output)
	}
	Equal(t, "with the program gone", run(), "")
	write(t, odd.Program, "#!/bin/sh\nprintf '%s|' \"$@\"\n")
	Must(t, os.Chmod(odd.Program, 0o755))
	Equal(t, "the arguments", run(), "hook|gemini|--scope|project|--agent|web-1|--home|/a b/`c`|")
}

// user runs programs with a home folder and an environment of its own.
type user struct {
	*Daemon
	folder string
}

func (u user) run(folder, input string, args ...string) (string, error) {
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Stdin = folder, strings.NewReader(input)
	command.Env = []string{"HOME=" + u.folder, "DELTA_HOME=" + string(u.Home)}
	output, err := command.CombinedOutput()
	return string(output), err
}

func (u user) deltad(folder, input string, args ...string) string {
	u.T.Helper()
	output, err := u.run(folder, input, append([]string{Binary(u.T, "deltad")}, args...)...)
	if err != nil {
		u.T.Fatalf("deltad %v: %v\n%s", args, err, output)
	}
	return output
}

func (u user) files() (names []string) {
	Must(u.T, fs.WalkDir(os.DirFS(u.folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path)
		}
		return err
	}))
	return names
}

// startSession runs the hook in a settings file as a harness would.
func (u user) startSession(settings, folder string) string {
	command := gjson.Get(read(u.T.(*testing.T), settings), "hooks.SessionStart.0.hooks.0.command").String()
	output, err := u.run(folder, `{"session_id":"s1","hook_event_name":"SessionStart","cwd":"`+folder+`"}`, "sh", "-c", command)
	Must(u.T, err)
	return output
}

func TestConnectingFromTheCommandLine(t *testing.T) {
	u, project := user{Start(t), t.TempDir()}, t.TempDir()
	Contains(t, u.deltad(project, "", "connect", "claude", "--dry-run"), "Would add the agent claude", "Would change "+u.folder+"/.claude.json")
	Equal(t, "files after a dry run", u.files(), nil)
	Equal(t, "agents after a dry run", Call(u.Operator, protocol.AgentsList, protocol.AgentFilter{}), nil)

	Contains(t, u.deltad(project, Passphrase, "connect", "claude"), "Added the agent claude", "Claude Code is connected as claude")
	Equal(t, "files", u.files(), []string{".claude/settings.json", ".claude.json"})
	settings := filepath.Join(u.folder, ".claude/settings.json")
	Lacks(t, read(t, settings)+read(t, filepath.Join(u.folder, ".claude.json")), protocol.KeyPrefix)
	Contains(t, u.deltad(project, "", "connect", "claude"), "settings were not changed")
	Contains(t, u.startSession(settings, project), "additionalContext")

	u.deltad(project, Passphrase, "connect", "claude", "--project", "--name", "web-1")
	Contains(t, u.deltad(project, "", "connect", "claude", "--project"), "connected as web-1 already")
	Equal(t, "the user's hook in a connected project", u.startSession(settings, project), "")
	Contains(t, u.startSession(filepath.Join(project, ".claude/settings.local.json"), project), "additionalContext")

	Contains(t, u.deltad(project, "", "connect", "claude", "--remove"), "disconnected")
	Equal(t, "what is left", read(t, settings), "{}\n")
}

func TestOneBadFileChangesNothing(t *testing.T) {
	u := user{Start(t), t.TempDir()}
	write(t, filepath.Join(u.folder, ".cursor/hooks.json"), `{"version":1,`)
	output, err := u.run(u.folder, Passphrase, Binary(t, "deltad"), "connect", "cursor")
	Equal(t, "it failed", err != nil, true)
	Contains(t, output, ".cursor/hooks.json was left alone")
	Equal(t, "files", u.files(), []string{".cursor/hooks.json"})
	Equal(t, "agents", Call(u.Operator, protocol.AgentsList, protocol.AgentFilter{}), nil)
}

func TestGeminiTrustsTheWholeServerOnlyForAWorker(t *testing.T) {
	u := user{Start(t), t.TempDir()}
	for role, want := range map[string]string{"worker": "[true]", "admin": "[14]"} {
		project := t.TempDir()
		u.deltad(project, Passphrase, "connect", "gemini", "--project", "--name", "a-"+role, "--role", role)
		Equal(t, role, gjson.Get(read(t, filepath.Join(project, ".gemini/settings.json")), "[mcpServers.delta.trust,tools.allowed.#]").Raw, want)
	}
}
