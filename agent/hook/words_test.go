package hook_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"delta/agent/hook"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// held is a conversation that was started on a claim, with its hooks run in this process.
type held struct {
	*Daemon
	agent   *Caller
	task    protocol.Task
	options hook.Options
	folder  string
}

func hold(t *testing.T, h hook.Harness) *held {
	d := Start(t)
	agent := d.Worker("api-1")
	c := &held{Daemon: d, agent: agent, task: agent.Claim(d.Operator.NewTask("Fix the login")), folder: t.TempDir()}
	key, err := d.Home.Key("api-1")
	Must(t, err)
	c.options = hook.Options{Harness: h, Home: d.Home, Caller: func() (hook.Caller, error) {
		return hook.Caller{Options: client.Options{Socket: d.Home.Socket(), Key: key}, Inherited: new(c.task.Fence())}, nil
	}}
	return c
}

func (c *held) event(name, fields string) io.Reader {
	return strings.NewReader(fmt.Sprintf(`{"session_id":"c1","cwd":%q,"hook_event_name":%q,%s}`, c.folder, name, fields))
}

func (c *held) fire(name, fields string) string {
	var output strings.Builder
	hook.Run(c.T.Context(), c.options, c.event(name, fields), &output)
	return output.String()
}

func (c *held) comment(text string) {
	Call(c.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: c.task.ID}, Content: text})
}

func (c *held) unheard() int {
	return len(Call(c.agent, protocol.WordsUnheard, protocol.AwaitWords{Fence: c.task.Fence()}).Words)
}

type closedOutput struct{}

func (closedOutput) Write([]byte) (int, error) { return 0, errors.New("closed") }

const shell = `"tool_name":"Bash","tool_response":"ok"`

func TestAPersonsWordsArrive_AfterAToolOrInPlaceOfAStop(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	c.comment("Use the new provider")
	Equal(t, "a subagent's tool", c.fire("PostToolUse", shell+`,"agent_id":"a1"`), "")
	hook.Run(t.Context(), c.options, c.event("PostToolUse", shell), closedOutput{})
	Equal(t, "unheard after a failed write", c.unheard(), 1)
	Contains(t, injected(c.fire("PostToolUseFailure", shell)), protocol.ByPerson(OperatorName, "Use the new provider"))
	Equal(t, "the next tool", c.fire("PostToolUse", shell), "")

	c.comment("And add a test")
	stop := c.fire("Stop", `"stop_hook_active":true`)
	Equal(t, "the decision", gjson.Get(stop, "decision").Str, "block")
	Contains(t, gjson.Get(stop, "reason").Str, "And add a test")
	Equal(t, "the next stop", c.fire("Stop", `"stop_hook_active":true`), "")

	c.comment("One more thing")
	Equal(t, "mentions at a prompt", strings.Count(c.fire("UserPromptSubmit", `"prompt":"go"`), "One more thing"), 1)
	Equal(t, "unheard", c.unheard(), 0)
}

func TestAPersonsWordsArrive_WholeHoweverLong(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	for i := range 3 {
		c.comment(fmt.Sprint(strings.Repeat("so ", 1600), "END", i))
	}
	for i := range 3 {
		text := injected(c.fire("PostToolUse", shell))
		Equal(t, "ends", text[strings.Index(text, "END"):], fmt.Sprint("END", i, "\n"))
	}
}

func TestAPersonsWordsArrive_AgainWhereAResultIsDistrusted(t *testing.T) {
	t.Parallel()
	for h, repeats := range map[hook.Harness]bool{hook.Claude: false, hook.Gemini: true} {
		c := hold(t, h)
		c.comment("Keep it")
		reply := c.fire(h.AfterTool, `"tool_name":"mcp_delta_get_task","tool_response":[{"text":`+quote(protocol.ByPerson(OperatorName, "Keep it"))+`}]`)
		Equal(t, h.Name+" repeats", strings.Contains(reply, "Keep it"), repeats)
		Equal(t, "unheard", c.unheard(), 0)
	}
}

func TestAPersonsWordsArrive_AndWakeAnIdleConversation(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	c.fire("SessionStart", `"source":"startup"`)
	var output bytes.Buffer
	woke := make(chan bool)
	go func() {
		woke <- hook.Wake(t.Context(), c.options, c.event("Stop", `"stop_hook_active":false`), &output)
	}()
	c.comment("Ship it")
	Equal(t, "it woke", <-woke, true)
	Contains(t, output.String(), protocol.ByPerson(OperatorName, "Ship it"))
	Equal(t, "unheard", c.unheard(), 0)

	Call(c.agent, protocol.TasksRelease, protocol.Release{Fence: c.task.Fence()})
	Equal(t, "it woke with no task", hook.Wake(t.Context(), c.options, c.event("Stop", `"stop_hook_active":false`), &output), false)
}

func TestAWriteToAReservedFileIsRefused(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	other := c.Worker("web-1")
	Call(other, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: new(other.Claim(c.Operator.NewTask("Migrate"))).Fence(), Patterns: []string{"store/"}})
	Call(c.agent, protocol.ReservationsAdd, protocol.ReservedPaths{Fence: c.task.Fence(), Patterns: []string{"login.go"}})
	root := c.folder
	for _, folder := range []string{".git", "store", "web"} {
		Must(t, os.Mkdir(filepath.Join(root, folder), 0o755))
	}
	Must(t, os.Symlink("../store", filepath.Join(root, "web", "link")))
	c.folder = filepath.Join(root, "web")

	for file, refused := range map[string]bool{
		root + "/store/new/a.go": true, "../store/a.go": true, "link/a.go": true, root + "/login.go": false, "store/a.go": false, "/store/a.go": false,
	} {
		reply := c.fire("PreToolUse", `"tool_name":"Edit","agent_id":"a1","tool_input":{"file_path":`+quote(file)+`}`)
		Equal(t, file+" is refused", gjson.Get(reply, "hookSpecificOutput.permissionDecision").Str == "deny", refused)
	}
	Equal(t, "a read", c.fire("PreToolUse", `"tool_name":"Read","tool_input":{"file_path":"../store/a.go"}`), "")
	c.options.Harness = hook.Codex
	patch := quote("*** Begin Patch\n*** Update File: a.go\r\n*** Move to: ../store/b.go\r\n*** End Patch")
	Contains(t, c.fire("PreToolUse", `"tool_name":"apply_patch","tool_input":{"command":`+patch+`}`), "store/b.go is reserved by web-1 for task 2")
}

func TestUnderTheRunnerTheBriefingComesOnlyAfterACompaction(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	c.options.InRun, c.options.Scope = true, hook.Runner
	Equal(t, "the start and a prompt", c.fire("SessionStart", `"source":"startup"`)+c.fire("UserPromptSubmit", `"prompt":"go"`), "")
	Contains(t, c.fire("SessionStart", `"source":"compact"`), "Fix the login")
	c.comment("Hello")
	c.options.Scope = hook.User
	Equal(t, "a connected hook beside the runner's", c.fire("PostToolUse", shell), "")
}

func TestUnderTheRunnerAPermissionPromptIsAQuestion(t *testing.T) {
	t.Parallel()
	c := hold(t, hook.Claude)
	request := func(command string) string {
		return `"tool_name":"Bash","tool_input":{"command":` + quote(command) + `}`
	}
	Equal(t, "with a person at the terminal", c.fire("PermissionRequest", request("make")), "")

	c.options.InRun = true
	for answer, want := range map[string]string{"Allow": "allow", "Deny": "deny", "Allow only if it is safe": "deny"} {
		command := "rm -rf build # " + answer
		// Asking the same again finds this question.
		asked := Call(c.agent, protocol.DecisionsAsk, protocol.Question{
			Fence: c.task.Fence(), Question: "May Claude Code use Bash?\n" + command, Options: []string{"Allow", "Deny"},
		})
		replied := make(chan string)
		go func() { replied <- c.fire("PermissionRequest", request(command)) }()
		Call(c.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: answer})
		Equal(t, answer, gjson.Get(<-replied, "hookSpecificOutput.decision.behavior").Str, want)
	}
	Equal(t, "unheard", c.unheard(), 0)
	Contains(t, c.fire("PermissionRequest", request(strings.Repeat("x", protocol.MaxQuestion))), `"deny"`, "too long")
}
