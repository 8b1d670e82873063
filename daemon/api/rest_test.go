package api_test

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestRESTFollowsTheWireContract(t *testing.T) {
	t.Parallel()
	d := Start(t)
	key := d.Worker("agent").Key
	expect := func(method, path, body string, want int, parts ...string) string {
		t.Helper()
		status, reply := d.HTTP(method, path, body, "X-Agent-Key", key)
		if status != want {
			t.Fatalf("%s %s: got %d, want %d: %s", method, path, status, want, reply)
		}
		Contains(t, reply, parts...)
		return reply
	}
	Equal(t, "an empty list", expect("GET", "/v1/tasks", "", 200), "[]")
	expect("POST", "/api/tasks/claim", "", 200, `{"task":null}`)
	created := expect("POST", "/api/tasks", "\ufeff"+`{"content":"one","description":"d","due_date":"2026-07-01","surprise":1}`+"\r\n", 201,
		`"number":1`, `"priority":3`, `"labels":[]`, `"project_id":null`, `"completed":false`, `"completed_at":null`, `"session_state":null`,
		`"completion_evidence":null`, `"context":{}`, `"context_version":0`, `"created_at":"2026-06-10T12:00:00Z"`, `"parent_id":null`)
	id := regexp.MustCompile(`^{"id":"([0-9a-f]{32})"`).FindStringSubmatch(created)[1]

	expect("PUT", "/v1/tasks/"+id, `{"description":null,"id":"elsewhere"}`, 200, `"description":null`, `"due_date":"2026-07-01"`, `"revision":1`)
	expect("GET", "/v1//tasks/1/", "", 200, id, `"comments":[]`, `"subtasks":[]`)
	expect("POST", "/v1/tasks", `{"content":"two","depends_on":[1]}`, 201, `"blockers":1`)
	expect("GET", "/v1/tasks?completed=False&claimed=0&view=summary&include=pagination&limit=1", "", 200,
		`"total":2,"limit":1,"offset":0,"has_more":true,"next_offset":1`)
	expect("GET", "/v1/tasks?include=pagination&limit=9999", "", 200, `"limit":500`, `"next_offset":null`)

	link := `{"kind":"pr","ref":"12","repo":"acme/web"}`
	first := expect("POST", "/v1/tasks/1/links", link, 201, `"url":null`)
	expect("POST", "/v1/tasks/1/links", link, 200, first[:40])
	expect("DELETE", "/v1/tasks/1/links/"+first[7:39], "", 200, `{"ok":true}`)
	expect("DELETE", "/v1/tasks/1", `{"claim_generation":7}`, 409, `"code":"lease_lost"`)
	expect("PATCH", "/v1/agents/agent", `{"display_name":"Agent"}`, 200, `"permissions":[]`, `"is_admin":false`, `"active":true`)
	expect("GET", "/v1/agent/me", "", 200, `"account":{"email":null,"plan":null}`)
	expect("GET", "/v1/fleet/attention", "", 200, `"abandoned_claims":[]`, `"looping":[]`)
	expect("POST", "/v1/tasks/1/human-request", "", 404, `"status":404`)
	expect("DELETE", "/v1/tasks", "", 405, "GET or POST")

	for _, path := range []string{"/health", "/v1/health", "/api/health"} {
		_, reply := d.HTTP("GET", path, "")
		Contains(t, reply, `"status":"ok"`)
	}
	for header, want := range map[string]int{"Bearer " + key: 200, "bearer " + key: 200, "Bearer dlg_wrong": 401, "": 401} {
		status, _ := d.HTTP("GET", "/v1/tasks?api_key="+key, "", "Authorization", header)
		Equal(t, "the status with Authorization: "+header, status, want)
	}
}

func TestBadInputIsNamedAndChangesNothing(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	agent.NewTask("untouched")
	before := Call(d.Operator, protocol.EventsList, protocol.EventFilter{})
	for _, c := range []struct {
		route, body string
		status      int
		saying      string
	}{
		{"POST /tasks", `{"content":`, 400, "malformed at byte 11"},
		{"POST /tasks", `{"content":"a"} x`, 400, "malformed"},
		{"POST /tasks", `{"content":"a","content":"b"}`, 400, "duplicate"},
		{"POST /tasks", "{\"content\":\"\xff\"}", 400, "UTF-8"},
		{"POST /tasks", `[]`, 400, "the body must be an object, not a list"},
		{"POST /tasks", `{"content":7}`, 400, "content must be a string, not a number"},
		{"POST /tasks", `{"content":"a","priority":"high"}`, 400, "priority must be a whole number, not a string"},
		{"POST /tasks", `{"content":"a","priority":1.5}`, 400, "priority must be a whole number, not 1.5"},
		{"POST /tasks", `{"content":"a","priority":0}`, 400, "priority must be from 1 to 4"},
		{"POST /tasks", `{"content":"a","labels":["x",2]}`, 400, "labels.1 must be a string"},
		{"POST /tasks", `{"content":"a","labels":["Ingress"]}`, 400, "only the daemon"},
		{"POST /tasks", `{"content":"a","project_id":{}}`, 400, "project_id must be an id, not an object"},
		{"POST /tasks", `{"content":"a","project_id":"nowhere"}`, 400, "no project"},
		{"POST /tasks", `{"content":"a","assigned_to_agent_id":"boss"}`, 400, "no agent"},
		{"POST /tasks", `{"content":"a","due_date":"2026-02-30"}`, 400, "due_date"},
		{"POST /tasks", `{"content":" \n"}`, 400, "content is required"},
		{"POST /tasks", `{"content":"a\u0000b"}`, 400, "NUL"},
		{"POST /tasks", fmt.Sprintf(`{"content":%q}`, strings.Repeat("é", 2001)), 400, "2001 characters"},
		{"POST /tasks", `{"x":` + strings.Repeat("[", 100000), 400, "depth"},
		{"POST /tasks", strings.Repeat(" ", protocol.MaxBodyBytes+1), 413, "limit of 1048576 bytes"},
		{"POST /tasks", strings.Repeat(" ", 15*protocol.MaxBodyBytes), 413, "limit of 1048576 bytes"},
		{"PUT /tasks/1", `{"content":null}`, 400, "content is required"},
		{"PUT /tasks/1", `{"description":"new","labels":7}`, 400, "labels must be a list"},
		{"PUT /tasks/2", `{}`, 404, "no task"},
		{"GET /tasks/" + strings.Repeat("f", 32), "", 404, "no task"},
		{"GET /decisions/%00", "", 400, "NUL"},
		{"GET /tasks?completed=maybe", "", 400, "completed must be true or false"},
		{"GET /tasks?limit=-1", "", 400, "negative"},
		{"GET /tasks?due=soon", "", 400, "today, overdue"},
		{"POST /tasks/claim", `{"wait":51}`, 400, "wait must be from 0 to 50"},
		{"POST /tasks/1/complete", `{"evidence":[{"kind":"hunch","ref":"x"}]}`, 400, "evidence kind"},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		status, reply := d.HTTP(method, "/v1"+path, c.body, "X-Agent-Key", agent.Key)
		if status != c.status || !strings.Contains(reply, c.saying) {
			t.Errorf("%s %.60s: got %d %s, want %d saying %q", c.route, c.body, status, reply, c.status, c.saying)
		}
	}
	Equal(t, "the history", Call(d.Operator, protocol.EventsList, protocol.EventFilter{}), before)

	status, reply := d.HTTP(http.MethodGet, "/v1/ws", "", "X-Agent-Key", agent.Key, "Origin", "https://evil.example",
		"Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")
	Equal(t, "a websocket from a foreign page", status, http.StatusForbidden)
	Contains(t, reply, "origin")
}

func TestASparseAnswerSaysTheSameAsAFullOne(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(agent.NewTask("mostly unset"))
	Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Go on?"})
	shorter := 0
	for _, op := range protocol.Catalogue() {
		if op.Method() != http.MethodGet || op == protocol.HealthCheck.Spec {
			continue
		}
		path := protocol.Prefix + strings.ReplaceAll(op.Path(), "{id}", string(task.ID))
		status, full := d.HTTP(http.MethodGet, path, "", protocol.KeyHeader, d.Operator.Key)
		if status != http.StatusOK {
			continue
		}
		_, sparse := d.HTTP(http.MethodGet, path, "", protocol.KeyHeader, d.Operator.Key, protocol.PreferHeader, protocol.PreferSparse)
		decoded := reflect.New(op.Out).Interface()
		Must(t, protocol.Unmarshal([]byte(sparse), decoded))
		restored, err := protocol.Marshal(decoded)
		Must(t, err)
		Equal(t, op.Name, string(restored), full)
		if len(sparse) < len(full) {
			shorter++
		}
	}
	if shorter == 0 {
		t.Error("no answer left a field out")
	}
}
