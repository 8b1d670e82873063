// Package harnesstest runs the real agent programs in tests, against a scripted model on loopback.
package harnesstest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// What the model reports for each reply.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Step is one reply of the model.
type Step struct {
	text          string
	command       string
	path, content string
	tool, input   string
	escalated     bool
	status        int
	before        func()
}

// Say ends the model's turn with some words.
func Say(text string) Step { return Step{text: text} }

// Shell runs a command with the harness's shell tool.
func Shell(command string) Step { return Step{command: command} }

// Escalated is [Shell], but asks Codex to run the command outside its own sandbox.
func Escalated(command string) Step { return Step{command: command, escalated: true} }

// Write makes a file with the harness's own tool for that. Claude Code wants an absolute path.
func Write(path, content string) Step { return Step{path: path, content: content} }

// Delta calls one of Delta's MCP tools, with a JSON object.
func Delta(tool, input string) Step { return Step{tool: tool, input: input} }

// Refuse answers this request and all later ones with an HTTP error.
func Refuse(status int, message string) Step { return Step{status: status, text: message} }

// After returns the step with something to do once its request has come, and before it is answered.
func (s Step) After(action func()) Step {
	s.before = action
	return s
}

// Model answers the Anthropic messages, OpenAI responses, chat completions and Gemini APIs from a script.
// Past the script's end it says "Done.".
type Model struct {
	URL string

	mu       sync.Mutex
	script   []Step
	requests []Request
}

// Request is what a harness sent.
type Request struct {
	Path   string
	Header http.Header
	Body   string
}

// NewModel starts a model, which lasts as long as the test.
func NewModel(t testing.TB, script ...Step) *Model {
	m := &Model{script: script}
	server := httptest.NewServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Then adds steps to the script.
func (m *Model) Then(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script = append(m.script, steps...)
}

// Requests returns the requests that took a step. Those for titles and routing take none.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Heard returns the body of the latest request, which holds the whole conversation, as JSON.
func (m *Model) Heard() string {
	requests := m.Requests()
	if len(requests) == 0 {
		return ""
	}
	return requests[len(requests)-1].Body
}

// next records a request, and returns its step and a new id.
func (m *Model) next(request Request) (Step, string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	id := fmt.Sprint("call_", len(m.requests))
	if len(m.script) == 0 {
		return Say("Done."), id
	}
	step := m.script[0]
	if step.status == 0 {
		m.script = m.script[1:]
	}
	return step, id
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	reply := replyFor(r.URL.Path)
	if err != nil || reply == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	step, id := Say(`{"complexity_reasoning":"x","complexity_score":1}`), "aside"
	if strings.HasSuffix(r.URL.Path, "/responses") || gjson.GetBytes(body, "tools.0").Exists() {
		step, id = m.next(Request{Path: r.URL.Path, Header: r.Header, Body: string(body)})
	}
	if step.before != nil {
		step.before()
	}
	if step.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Should-Retry", "false")
		w.WriteHeader(step.status)
		fmt.Fprintf(w, `{"type":"error","error":{"type":"error","code":%d,"message":%s}}`, step.status, quote(step.text))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	reply(w, step, id, gjson.ParseBytes(body))
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // strings always encode
	return string(quoted)
}
