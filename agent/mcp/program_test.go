package mcp_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestATaskFromClaimToCompletionOnBothHandshakes(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			d := Start(t)
			d.Worker("api-1")
			task := d.Operator.NewTask("Fix the retry", func(f *protocol.TaskFields) { f.Description = "It retries forever." })
			command := program(d, "api-1")
			if version > "2026" {
				command.Args = append(command.Args, "--url", d.URL)
			}
			s := launch(t, command, version)
			Equal(t, "the revision", s.InitializeResult().ProtocolVersion, version)
			s.call("list_tasks", `{}`, "- Task 1 (open, priority 3): Fix the retry")
			s.call("claim_task", `{}`, fmt.Sprintf("You hold task 1 (id %s, claim 1).", task.ID), "Current time:", "It retries forever.")
			s.call("remember", `{"text":"The retry limit lives in backoff.go"}`, "Remembered.")
			s.call("recall", `{"query":"retry limit"}`, "backoff.go")
			s.call("complete_task", `{"evidence":[{"kind":"commit","ref":"9f2c1ab"}]}`, "Task 1 is completed.")
			Equal(t, "the evidence", d.Operator.Get(task.ID).Evidence[0].Ref, "9f2c1ab")
		})
	}
}

func TestLeasesAreReleasedWhenTheClientGoesAway(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("api-1")
	for _, ending := range []os.Signal{nil, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		task, command := d.Operator.NewTask("Fix the retry"), program(d, "api-1")
		input, err := command.StdinPipe()
		Must(t, err)
		output, err := command.StdoutPipe()
		Must(t, err)
		Must(t, command.Start())
		s := session{ClientSession: connect(t, &sdk.IOTransport{Reader: output, Writer: input}, "2025-06-18"), t: t}
		s.call("claim_task", fmt.Sprintf(`{"task":%d}`, task.Number))
		s.call("update_task", `{"detail":"half way"}`)
		// A call that is waiting must not delay the release.
		go s.CallTool(t.Context(), &sdk.CallToolParams{Name: "ask_human", Arguments: map[string]string{"question": "Go on?"}}) //nolint:errcheck // it is cut off
		d.Operator.AwaitEvent(protocol.DecisionAsked, OnTask(task.ID))
		if ending == nil {
			Must(t, input.Close())
		} else {
			Must(t, command.Process.Signal(ending))
		}
		d.Operator.AwaitEvent(protocol.TaskReleased, OnTask(task.ID))
		Must(t, command.Wait())
		Equal(t, fmt.Sprint("the note after ", ending), d.Operator.Get(task.ID).HandoffNote,
			"The agent's session ended before the task was done. Its last report: half way")
	}
}

func TestAnInheritedClaimIsUsedAndNeverReleased(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("claude")
	task := d.Worker("runner").Claim(d.Operator.NewTask("Fix the retry"))
	inherit := func() session {
		return launch(t, program(d, "claude", "DELTA_HOME="+string(d.Home), "DELTA_AGENT=runner", "DELTA_TASK_ID="+string(task.ID), "DELTA_CLAIM_GENERATION=1"), "")
	}
	s := inherit()
	s.call("claim_task", `{"task":"#1"}`, "claim 1)")
	s.call("update_task", `{"task":1,"comment":"on it"}`)
	s.leave()
	Equal(t, "after the client has gone", d.Operator.Get(task.ID).Status, protocol.Claimed)
	s = inherit()
	s.call("complete_task", `{}`, "Task 1 is completed.")
	s.call("commit", `{"notes":"Fixed it"}`, "under task 1.")
}

func TestSecretsStayOutOfModelOutput_EachSwitchRevealsOnlyItsOwnKind(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Agent("root", protocol.Admin)
	for i, setting := range []string{"NONE=1", "DELTA_REVEAL_AGENT_KEYS=1", "DELTA_REVEAL_WEBHOOK_SECRETS=1", "DELTA_REVEAL_AGENT_KEYS=0"} {
		s := launch(t, program(d, "root", setting), "")
		for _, c := range []struct{ tool, arguments, revealedBy string }{
			{"create_agent", fmt.Sprintf(`{"name":"new-%d"}`, i), "DELTA_REVEAL_AGENT_KEYS=1"},
			{"create_webhook", `{"url":"https://hooks.example.invalid/delta"}`, "DELTA_REVEAL_WEBHOOK_SECRETS=1"},
			{"create_ingress_source", fmt.Sprintf(`{"name":"ci-%d","template":{"content":"Look"}}`, i), "DELTA_REVEAL_WEBHOOK_SECRETS=1"},
		} {
			result := s.call(c.tool, c.arguments)
			_, path, _ := strings.Cut(result, "Its secret is in ")
			path, _, _ = strings.Cut(path, ". ")
			secret, err := os.ReadFile(path)
			Must(t, err)
			info, err := os.Stat(path)
			Must(t, err)
			Equal(t, "the mode of "+filepath.Base(path), info.Mode().Perm(), 0o600)
			Equal(t, c.tool+" with "+setting+" reveals", strings.Contains(result, strings.TrimSpace(string(secret))), setting == c.revealedBy)
			Lacks(t, s.call("list_agents", `{}`)+s.call("list_webhooks", `{}`)+s.call("list_ingress_sources", `{}`), strings.TrimSpace(string(secret)))
		}
	}
}

func TestEachRoleIsShownOnlyItsTools(t *testing.T) {
	t.Parallel()
	d := Start(t)
	tools, names := serve(t, d, d.Worker("api-1")).tools()
	Equal(t, "a worker's tools", names,
		"ask_human claim_task commit complete_task create_task forget get_task list_tasks propose_plan recall release_task remember search_commits update_task")
	encoded, err := json.Marshal(tools)
	Must(t, err)
	t.Log(len(encoded), "bytes")
	if len(encoded) > 8000 {
		t.Errorf("a worker's tools take %d bytes", len(encoded))
	}

	_, names = serve(t, d, d.Agent("lead", protocol.Coordinator)).tools()
	Contains(t, names, "list_agents", "fleet_attention")
	Lacks(t, names, "create_agent", "update_agent", "webhook", "rule", "edit_task")

	tools, _ = serve(t, d, d.Agent("root", protocol.Admin)).tools()
	if len(tools) > 40 {
		t.Errorf("an admin has %d tools, more than Cursor takes", len(tools))
	}
	for _, tool := range tools {
		checkPortable(t, tool.Name, tool.InputSchema)
	}
}

// checkPortable refuses all that some client does: any type but a single name, an array with no items, and the
// keywords that combine or refer to schemas.
func checkPortable(t *testing.T, path string, value any) {
	schema, _ := value.(map[string]any)
	kind, _ := schema["type"].(string)
	properties, _ := schema["properties"].(map[string]any)
	switch kind {
	case "":
		t.Errorf("%s has no single type: %v", path, value)
	case "array":
		checkPortable(t, path+"[]", schema["items"])
	}
	for keyword := range schema {
		if !strings.Contains(" type description enum items properties required ", " "+keyword+" ") {
			t.Errorf("%s uses %s", path, keyword)
		}
	}
	for name, property := range properties {
		if name != strings.ToLower(name) {
			t.Errorf("%s shows the Go field %s", path, name)
		}
		checkPortable(t, path+"."+name, property)
	}
}

func TestAPlanIsProposedAndItsLongDescriptionReadInPages(t *testing.T) {
	t.Parallel()
	d := Start(t)
	s := serve(t, d, d.Worker("planner"))
	markdown := `# Coupons\n` + strings.Repeat("語", 8000) + `The end.\n## Table`
	Contains(t, s.call("propose_plan", `{"markdown":"`+markdown+`"}`), "Created task 1.", "draft")
	Contains(t, s.call("get_task", `{"task":"1"}`), "a draft", "8 more characters; call again with offset 8000")
	Contains(t, s.call("get_task", `{"task":"1","offset":8000}`), "Description: The end.")
	Contains(t, s.call("claim_task", `{}`), "No task is ready")
}
