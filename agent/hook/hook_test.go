package hook_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"delta/agent/hook"
	"delta/agent/mcp"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

const (
	timeLine = "Current time: Wednesday, June 10, 2026, 12:00 (2026-06-10T12:00:00Z, time zone UTC)\n"
	opening  = timeLine + protocol.LabelRule + "\n"
)

func quote(text string) string {
	quoted, _ := protocol.Marshal(text)
	return string(quoted)
}

// deltad runs the built program, which must exit 0 unless it is the doctor.
func deltad(t *testing.T, home client.Home, input io.Reader, env []string, args ...string) (stdout, stderr string) {
	t.Helper()
	command := exec.Command(Binary(t, "deltad"), args...)
	var out, errors bytes.Buffer
	command.Dir, command.Stdin, command.Stdout, command.Stderr = string(home), input, &out, &errors
	command.Env = append([]string{"HOME=" + string(home), "DELTA_HOME=" + string(home), "DELTA_AGENT=api-1"}, env...)
	if err := command.Run(); err != nil && args[0] != "doctor" {
		t.Fatalf("deltad %v: %v\n%s", args, err, &errors)
	}
	return out.String(), errors.String()
}

// chat is one conversation in a harness.
type chat struct {
	t       *testing.T
	d       *Daemon
	harness hook.Harness
	id      string
	env     []string
}

// fire sends an event with the fields that the harness documents, and returns the hook's output.
func (c chat) fire(event, fields string) string {
	c.t.Helper()
	common := `"session_id":"` + c.id + `","cwd":"/src/shop","transcript_path":null,"timestamp":"2026-06-10T12:00:00Z"`
	if c.harness == hook.Cursor {
		common = `"conversation_id":"` + c.id + `","generation_id":"g1","workspace_roots":["/src/shop"],"cursor_version":"2.4.0","transcript_path":null`
	}
	stdout, stderr := deltad(c.t, c.d.Home, strings.NewReader(`{`+common+`,"hook_event_name":"`+event+`",`+fields+`}`), c.env, "hook", c.harness.Name)
	Equal(c.t, "standard error", stderr, "")
	if report, _ := hook.LastRun(c.d.Home, c.harness); report.Problem != "" {
		c.t.Fatalf("%s: %s", event, report.Problem)
	}
	return stdout
}

func injected(output string) string {
	return gjson.Get(output, "hookSpecificOutput.additionalContext").Str + gjson.Get(output, "additional_context").Str +
		gjson.Get(output, "additionalContext").Str
}

func (c chat) start(source string) string {
	c.t.Helper()
	return injected(c.fire(c.harness.Start, `"source":"`+source+`"`))
}

func (c chat) prompt(text string) string {
	c.t.Helper()
	return injected(c.fire(c.harness.Prompt, `"prompt":`+quote(text)))
}

// claim claims a task through a real MCP server, and reports the result as the harness would.
func (c chat) claim(agent *Caller, task protocol.Task) protocol.Fence {
	c.t.Helper()
	ours, theirs := sdk.NewInMemoryTransports()
	ended := make(chan error)
	go func() {
		ended <- mcp.Serve(context.WithoutCancel(c.t.Context()), theirs, mcp.Options{Daemon: agent})
	}()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(c.t.Context(), ours, nil)
	Must(c.t, err)
	c.t.Cleanup(func() {
		_ = session.Close()
		Must(c.t, <-ended)
	})
	result, err := session.CallTool(c.t.Context(), &sdk.CallToolParams{Name: mcp.ClaimTool, Arguments: map[string]int64{"task": task.Number}})
	Must(c.t, err)
	text := quote(result.Content[0].(*sdk.TextContent).Text)
	blocks := `[{"type":"text","text":` + text + `}]`
	Equal(c.t, "the reply to a claim", c.fire(c.harness.AfterTool, `"tool_input":{},`+map[hook.Harness]string{
		hook.Claude:  `"tool_name":"mcp__delta__claim_task","tool_response":` + blocks,
		hook.Codex:   `"tool_name":"mcp__delta__claim_task","tool_response":{"content":` + blocks + `}`,
		hook.Gemini:  `"tool_name":"mcp_delta_claim_task","tool_response":{"llmContent":[{"text":` + text + `}]}`,
		hook.Copilot: `"tool_name":"delta-claim_task","tool_result":{"text_result_for_llm":` + text + `}`,
		hook.Cursor:  `"tool_name":"MCP:claim_task","tool_output":` + quote(`{"content":`+blocks+`}`),
	}[c.harness]), "")
	return new(agent.Get(task.ID)).Fence()
}

func remember(agent *Caller, texts ...string) {
	task := agent.NewTask("Earlier work")
	for _, text := range texts {
		Call(agent, protocol.MemoriesCreate, protocol.NewMemory{TaskID: task.ID, Text: text})
	}
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: protocol.Fence{ID: task.ID}})
}

func TestEachHarnessGetsItsOwnReply(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	for _, h := range hook.Harnesses {
		if h == hook.Opencode {
			continue // its plugin speaks as Claude Code does
		}
		c := chat{t: t, d: d, harness: h, id: "c1"}
		reply := func(event, text string) string {
			switch {
			case h == hook.Copilot:
				return `{"additionalContext":` + quote(text) + "}\n"
			case h != hook.Cursor:
				return `{"hookSpecificOutput":{"hookEventName":"` + event + `","additionalContext":` + quote(text) + "}}\n"
			case event == "beforeSubmitPrompt":
				return `{"continue":true,"additional_context":` + quote(text) + "}\n"
			}
			return `{"additional_context":` + quote(text) + "}\n"
		}
		Equal(t, h.Name+" at the start", c.fire(h.Start, `"source":"startup"`), reply(h.Start, opening))
		Equal(t, h.Name+" on a prompt", c.fire(h.Prompt, `"prompt":"hello \ud83d \u0000"`), reply(h.Prompt, timeLine))
		Equal(t, h.Name+" after another tool", c.fire(h.AfterTool, `"tool_name":"Shell","tool_response":"ok"`), "")
		Equal(t, h.Name+" at a turn's end", c.fire("Stop", `"stop_hook_active":false`), "")

		c.claim(agent, d.Operator.NewTask("Work for "+h.Name))
		Equal(t, h.Name+" after a claim", c.prompt("go on"), timeLine)
		if h.BeforeCompaction == "" {
			Contains(t, c.start("compact"), opening, "Work for "+h.Name)
		} else {
			Equal(t, h.Name+" before a compaction", c.fire(h.BeforeCompaction, `"trigger":"auto"`), "")
			next := injected(c.fire(h.AfterTool, `"tool_name":"Shell"`))
			if h == hook.Gemini {
				Equal(t, "Gemini CLI after a tool", next, "")
				next = c.prompt("go on")
			}
			Contains(t, next, opening, "Work for "+h.Name)
		}
		Equal(t, h.Name+" on resuming", c.start("resume"), timeLine)
	}
}

func TestConversationsThatShareAnAgentAreBriefedOnTheirOwnTasks(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	remember(agent, "The staging database is called pelican")
	login, export, idle := chat{t, d, hook.Claude, "c1", nil}, chat{t, d, hook.Claude, "c2", nil}, chat{t, d, hook.Claude, "c3", nil}
	held := login.claim(agent, d.Operator.NewTask("Fix the login"))
	export.claim(agent, d.Operator.NewTask("Speed up the export"))
	question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: held, Question: "Which provider?"})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "The new one"})

	Contains(t, login.prompt("go on"), protocol.ByPerson(OperatorName, "The new one"))
	Equal(t, "the next prompt", login.prompt("go on"), timeLine)
	Equal(t, "another conversation's prompt", export.prompt("go on"), timeLine)
	Lacks(t, export.start("compact"), "login")
	Equal(t, "a conversation with no claim", idle.start("startup"), opening)

	Contains(t, idle.prompt("which staging database?"), "pelican")
	own := Call(d.Operator, protocol.TasksList, protocol.TaskFilter{Conversations: true, WorkedBy: agent.ID}).Items
	Equal(t, "conversations' tasks", len(own), 1)
	Equal(t, "its title", own[0].Content, "Claude Code in shop")
	Equal(t, "memories that it read", len(Call(d.Operator, protocol.MemoriesList, protocol.MemoryFilter{ReadBy: own[0].ID})), 1)
	Equal(t, "listed tasks", len(Call(d.Operator, protocol.TasksList, protocol.TaskFilter{}).Items), 3)
	Equal(t, "the queue", Call(agent, protocol.TasksClaim, protocol.ClaimNext{}).Task, nil)

	Call(d.Operator, protocol.TasksDelete, protocol.Fence{ID: own[0].ID})
	Contains(t, idle.prompt("still there?"), timeLine)
}

func TestALostLeaseAndAReviewAreToldOnce(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent, task := d.Worker("api-1"), d.Operator.NewTask("Fix the login")
	c := chat{t: t, d: d, harness: hook.Codex, id: "c1"}
	c.claim(agent, task)
	Call(d.Operator, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: task.ID}})
	Contains(t, c.prompt("go on"), "lost its lease on task 1: boss ended it")
	Equal(t, "the next prompt", c.prompt("go on"), timeLine)

	for _, verdict := range []protocol.Verdict{protocol.Reject, protocol.Accept} {
		Call(agent, protocol.TasksComplete, protocol.Completion{Fence: c.claim(agent, task), Review: true})
		Lacks(t, c.prompt("go on"), "lost", "review")
		Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: verdict, Note: "Note on " + string(verdict)})
		Contains(t, c.prompt("go on"), "after review. "+protocol.ByPerson(OperatorName, "Note on "+verdict))
		Equal(t, "the next prompt", c.prompt("go on"), timeLine)
	}
}

func TestAClaimFromTheRunnerIsTheConversations(t *testing.T) {
	t.Parallel()
	d := Start(t)
	task := d.Worker("api-1").Claim(d.Operator.NewTask("Fix the login"))
	c := chat{t, d, hook.Claude, "c1", []string{"DELTA_TASK_ID=" + string(task.ID), "DELTA_CLAIM_GENERATION=1"}}
	Contains(t, c.start("startup"), "Fix the login")
}

func TestAMemoryIsInjectedOnceAndWithinTheLimit(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("api-1")
	texts := []string{"cache eviction " + strings.Repeat("cache eviction goes on and on. ", 1500)}
	for i := range 499 {
		texts = append(texts, fmt.Sprintf("Note %d on cache eviction: %s END", i, strings.Repeat("so it is. ", 90)))
	}
	remember(agent, append(texts, "The deploy script is called heron")...)
	task := agent.Claim(d.Operator.NewTask("Tune the cache eviction"))
	c := chat{t, d, hook.Claude, "c1", []string{"DELTA_TASK_ID=" + string(task.ID), "DELTA_CLAIM_GENERATION=1"}}
	block := c.start("startup")
	if size := utf8.RuneCountInString(block); size >= 8000 || size < 2000 {
		t.Errorf("the block has %d characters", size)
	}
	Equal(t, "whole entries", strings.Count(block, " END"), strings.Count(block, "Note "))
	Contains(t, block, "END (just now)\n\nLeft out: 493 memories.")

	c = chat{t: t, d: d, harness: hook.Claude, id: "c2"}
	Contains(t, c.prompt("run the deploy script"), "heron")
	Lacks(t, c.prompt("run the deploy script again"), "heron")
	c.start("compact")
	Contains(t, c.prompt("run the deploy script"), "heron")
}

func TestEventsThatAnotherHookAnswersAreLeftAlone(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("api-1")
	c := chat{t: t, d: d, harness: hook.Claude, id: "c1"}
	Equal(t, "Claude Code's hook under Cursor", c.fire("UserPromptSubmit", `"cursor_version":"2.4.0"`), "")
	Equal(t, "a subagent's event", c.fire("UserPromptSubmit", `"agent_id":"a1"`), "")
}

const startEvent = `{"session_id":"c1","hook_event_name":"SessionStart","source":"startup"}`

func TestAFailureInjectsNothingAndTheDoctorExplainsIt(t *testing.T) {
	t.Parallel()
	Binary(t, "deltad")
	withKey := func(t *testing.T) client.Home {
		home := NewHome(t)
		_, err := home.SaveKey("api-1", "dlg_not_a_key")
		Must(t, err)
		return home
	}
	for cause, setUp := range map[string]func(*testing.T) (client.Home, io.Reader){
		"cannot be reached": func(t *testing.T) (client.Home, io.Reader) { return withKey(t), strings.NewReader(startEvent) },
		"no key file":       func(t *testing.T) (client.Home, io.Reader) { return NewHome(t), strings.NewReader(startEvent) },
		"not a hook's JSON": func(t *testing.T) (client.Home, io.Reader) { return withKey(t), strings.NewReader("{") },
		"did not answer within": func(t *testing.T) (client.Home, io.Reader) {
			home := withKey(t)
			silent, err := net.Listen("unix", home.Socket())
			Must(t, err)
			time.AfterFunc(2*hook.Patience, func() { _ = silent.Close() }) // or the doctor would wait for it too
			return home, strings.NewReader(startEvent)
		},
		"input did not end": func(t *testing.T) (client.Home, io.Reader) {
			input, never, err := os.Pipe()
			Must(t, err)
			t.Cleanup(func() { _, _ = input.Close(), never.Close() })
			return withKey(t), input
		},
		"has been revoked": func(t *testing.T) (client.Home, io.Reader) {
			d := Start(t)
			Call(d.Operator, protocol.AgentsUpdate, protocol.AgentEdit{ID: d.Worker("api-1").ID, Active: new(false)})
			return d.Home, strings.NewReader(startEvent)
		},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			home, input := setUp(t)
			stdout, stderr := deltad(t, home, input, nil, "hook", "gemini")
			Equal(t, "the output", stdout+stderr, "")
			report, _ := deltad(t, home, nil, nil, "doctor", "--json")
			Contains(t, gjson.Get(report, `#(subject=="gemini hook").detail`).Str, "injected nothing", cause)
		})
	}
}

func TestMistakesInTheSettingsDoNotBlockAPrompt(t *testing.T) {
	t.Parallel()
	home := NewHome(t)
	for _, args := range [][]string{{"hook"}, {"hook", "emacs"}, {"hook", "claude", "--no-such-flag"}} {
		stdout, _ := deltad(t, home, strings.NewReader(startEvent), nil, args...)
		Equal(t, "the output", stdout, "")
	}
	stdout, _ := deltad(t, home, strings.NewReader(`{"conversation_id":"c1","hook_event_name":"beforeSubmitPrompt"}`), nil, "hook", "cursor")
	Equal(t, "Cursor's prompt", stdout, "{\"continue\":true}\n")
}

func TestTheHundredthPanicIsLikeTheFirst(t *testing.T) {
	t.Parallel()
	options := hook.Options{Harness: hook.Claude, Home: NewHome(t), Caller: func() (hook.Caller, error) { panic("a fault") }}
	var output bytes.Buffer
	for range 100 {
		hook.Run(t.Context(), options, strings.NewReader(startEvent), &output)
	}
	report, _ := hook.LastRun(options.Home, hook.Claude)
	files, err := os.ReadDir(options.Home.Path("hooks"))
	Must(t, err)
	Equal(t, "the output, the report and the files", fmt.Sprint(output.String(), report.Problem, ", ", len(files)), "the hook panicked: a fault, 1")
}
