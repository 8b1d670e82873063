package openai_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/tidwall/gjson"

	"delta/agent"
	"delta/agent/openai"
	. "delta/daemon/daemontest"
	"delta/protocol"
)

// endpoint answers with its replies in order, repeats the last, and keeps the requests.
type endpoint struct {
	replies []http.HandlerFunc

	mu       sync.Mutex
	requests []gjson.Result
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	e.mu.Lock()
	e.requests = append(e.requests, gjson.ParseBytes(body))
	reply := e.replies[min(len(e.requests), len(e.replies))-1]
	e.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	reply(w, r)
}

func message(fields string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices": [{"index": 0, "message": {"role": "assistant", %s}}]}`, fields)
	}
}

// toolCall takes its arguments as JSON: a string, as the format has it, or an object, as some servers send.
func toolCall(name, arguments string) http.HandlerFunc {
	return message(fmt.Sprintf(`"content": null, "tool_calls": [{"id": "c1", "type": "function", "function": {"name": %q, "arguments": %s}}]`, name, arguments))
}

func rateLimited(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After-Ms", "1")
	http.Error(w, `{"error": {"message": "slow down"}}`, http.StatusTooManyRequests)
}

func hangs(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

type order struct {
	Number int `json:"number" jsonschema:"the order's number"`
}

var (
	ship   = agent.NewAction("ship", "Ship an order.", func(_ *agent.Context, o order) (string, error) { return fmt.Sprint("shipped ", o.Number), nil })
	fulfil = agent.NewWorkflow("fulfil", "Handle an order.", ship)
)

func run(t *testing.T, task protocol.NewTask, options agent.Options, replies ...http.HandlerFunc) (*Daemon, []gjson.Result, error) {
	t.Parallel()
	d, script := Start(t), &endpoint{replies: replies}
	server := httptest.NewServer(script)
	Call(d.Operator, protocol.TasksCreate, task)
	options.Model = openai.New("small", option.WithBaseURL(server.URL+"/v1"), option.WithAPIKey("made-up"))
	options.Tools, options.Clock, options.Log = []agent.Tool{ship, fulfil}, d.Clock, slog.New(slog.DiscardHandler)
	engine, err := agent.New(d.Worker("w"), options)
	Must(t, err)
	err = engine.RunOne(t.Context())
	server.Close()
	return d, script.requests, err
}

var plainTask = protocol.NewTask{TaskFields: protocol.TaskFields{Content: "Ship order 7"}}

func TestAnUnreliableServerStillGetsTheTaskDone(t *testing.T) {
	d, requests, err := run(t, plainTask, agent.Options{Instructions: "Be quick."},
		rateLimited,
		message(`"content": "Sure, shipping now."`),
		toolCall("ship", `"{\"number\": "`),
		toolCall("ship", `{"number": 7}`),
		toolCall("system__commit", `"{\"notes\": \"Shipped order 7\"}"`),
		toolCall("system__finish", `"{\"summary\": \"Shipped.\"}"`))
	Must(t, err)
	Equal(t, "status", d.Operator.Get("1").Status, protocol.Completed)
	Equal(t, "the retry", requests[1].Raw, requests[0].Raw)

	last := requests[5]
	get := func(path string) string { return last.Get(path).String() }
	Equal(t, "settings", get("[model,tool_choice]"), `["small","required"]`)
	Equal(t, "tools", get("tools.#.function.name"),
		`["ship","fulfil","system__commit","system__search_commits","system__ask","system__finish","system__give_up"]`)
	Equal(t, "schema", get("tools.0.function.parameters.[type,required,properties.number.type,properties.number.description]"),
		`["object",["number"],"integer","the order's number"]`)
	Equal(t, "roles", get("messages.#.role"), `["system","user","assistant","user","assistant","tool","assistant","tool","assistant","tool"]`)
	Contains(t, get("messages.0.content"), "Be quick.")
	Contains(t, get("messages.1.content"), "Ship order 7", "Shipped order 7 (just now)")
	Equal(t, "broken arguments in the history", get("messages.4.tool_calls.0.function.arguments"), "{}")
	Contains(t, get("messages.5.content"), "malformed")
	Equal(t, "a result", get("messages.7.[tool_call_id,content]"), `["c1","(just now) shipped 7"]`)
	Equal(t, "a system tool in the history", get("messages.8.tool_calls.0.function.name"), "system__commit")
}

func TestAServerThatStaysBusyGivesTheTaskBack(t *testing.T) {
	d, requests, err := run(t, plainTask, agent.Options{}, rateLimited)
	Contains(t, fmt.Sprint(err), "429")
	Equal(t, "requests", len(requests), 3)
	Contains(t, string(d.Operator.Get("1").HandoffNote), "429")
}

func TestTheCommitStepOffersOneToolAndOutlastsAServerThatIgnoresIt(t *testing.T) {
	d, requests, err := run(t, fulfil.Task("Ship order 7", order{7}), agent.Options{TurnTimeout: 2 * time.Second},
		hangs, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"choices": []}`) }, message(`"content": "All done!"`))
	Must(t, err)
	Equal(t, "requests", len(requests), 4)
	Equal(t, "the choice", requests[3].Get("[tool_choice,tools.#.function.name]").String(), `["required",["system__commit"]]`)
	Contains(t, requests[3].Get("messages.2.content").String(), "shipped 7")
	Equal(t, "status", d.Operator.Get("1").Status, protocol.Completed)
	commits := Call(d.Operator, protocol.CommitsSearch, protocol.CommitFilter{})
	Equal(t, "commits", fmt.Sprintf("%d %s %q", len(commits), commits[0].Workflow, commits[0].Notes), `1 fulfil ""`)
}
