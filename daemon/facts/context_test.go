package facts_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

const day = 24 * time.Hour

// patch takes keys and their values, as JSON, in turn.
func patch(task protocol.Task, source protocol.FactSource, pairs ...string) protocol.ContextPatch {
	in := protocol.ContextPatch{Fence: protocol.Fence{ID: task.ID}, Source: source, Context: protocol.ContextValues{}}
	for i := 0; i < len(pairs); i += 2 {
		in.Context[pairs[i]] = jsontext.Value(pairs[i+1])
	}
	return in
}

func write(c *Caller, task protocol.Task, source protocol.FactSource, pairs ...string) protocol.TaskContext {
	c.T.Helper()
	return Call(c, protocol.ContextWrite, patch(task, source, pairs...))
}

func keyOf(task protocol.Task, key string) protocol.FactKey {
	return protocol.FactKey{Fence: protocol.Fence{ID: task.ID}, Key: key}
}

// summary describes each fact of a task on one line.
func summary(c *Caller, task protocol.Task) (lines []string) {
	c.T.Helper()
	for _, f := range Call(c, protocol.ContextFacts, protocol.ByID{ID: task.ID}) {
		lines = append(lines, strings.Join(append([]string{f.Key, f.Text(), string(f.Source), f.AuthorName}, f.Flags()...), " "))
	}
	return lines
}

func TestTheContextOverPlainHTTP(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	path := "/v1/tasks/" + string(agent.NewTask("deploy").ID) + "/context"
	for _, step := range []struct {
		method, query, body string
		status              int
		want                string
	}{
		{"GET", "", "", 200, `{"context":{},"version":0}`},
		{"PATCH", "?source=agent_observed", `{"id": {"a": 1}, "next_step": "\u0074est"}`, 200, `{"context":{"id":{"a":1},"next_step":"test"},"version":1}`},
		{"PATCH", "?expected_version=1", `{"id":{"b":12345678901234567890}}`, 200, `{"context":{"id":{"b":12345678901234567890},"next_step":"test"},"version":2}`},
		{"PATCH", "?expected_version=1", `{"x":1}`, 409, `"next_step":"test"},"version":2}`},
		{"PATCH", "?source=rumour", `{"x":1}`, 400, "source must be one of"},
		{"PATCH", "", `["x"]`, 400, "must be an object"},
		{"PATCH", "", `{"a\nb":1}`, 400, "one line"},
		{"PATCH", "", `{"deep":` + strings.Repeat("[", 65) + strings.Repeat("]", 65) + `}`, 400, "nested more than 64"},
		{"GET", `?keys=["next_step","nope"]`, "", 200, `{"context":{"next_step":"test"},"version":2,"missing_keys":["nope"]}`},
		{"GET", `?keys=[1`, "", 400, "JSON array"},
		{"GET", "?view=summary&key_limit=1", "", 200, `{"context":{"next_step":"test"},"version":2,"keys":{"items":[{"key":"id","chars":26}],"total":2,"limit":1,"offset":0,"has_more":true,"next_offset":1}}`},
		{"GET", "?include=provenance", "", 200, `"next_step":{"source":"agent_observed","author_agent_id":"` + string(agent.ID) + `","author_name":"agent","version":1,`},
		{"GET", "/history?cursor=x", "", 400, "next_cursor"},
		{"POST", "/supersede", `{"key":"id"}`, 200, `"superseded_by":null,"superseded_at":"2026-06-10T12:00:00Z"`},
		{"POST", "/supersede", `{"key":"id"}`, 404, "no live entry"},
		{"GET", "", "", 200, `"next_step":"test"},"version":2,"flags":{"id":["stale"]}}`},
	} {
		status, reply := d.HTTP(step.method, path+step.query, step.body, protocol.KeyHeader, agent.Key)
		Contains(t, reply, step.want)
		Equal(t, step.method+" "+step.query, status, step.status)
	}
}

func TestConcurrentWritesAllSurviveInTheHistory(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		agent := d.Worker("agent")
		task := agent.NewTask("deploy")
		var writing sync.WaitGroup
		for i := range 20 {
			writing.Go(func() {
				if _, err := protocol.ContextWrite.Call(t.Context(), agent, patch(task, "", fmt.Sprint("key", i), "true", "last", fmt.Sprint(i))); err != nil {
					t.Error(err)
				}
			})
		}
		writing.Wait()
		context := Call(agent, protocol.ContextGet, protocol.ContextQuery{ID: task.ID})
		Equal(t, "keys and version", []int64{int64(len(context.Context)), context.Version}, []int64{21, 20})

		var entries []protocol.Fact
		for query := (protocol.FactHistoryQuery{ID: task.ID, Key: "last", Limit: 10}); entries == nil || query.Cursor != ""; {
			page := Call(agent, protocol.ContextHistory, query)
			entries, query.Cursor = append(entries, page.Entries...), string(page.NextCursor)
		}
		Equal(t, "entries", len(entries), 20)
		for i, entry := range entries[1:] {
			Equal(t, "what superseded an entry", entry.SupersededBy, entries[i].ID)
		}
	})
}

func TestAFullContextRefusesAgentsButNeverAnAnswer(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.Claim(d.Operator.NewTask("deploy"))
	Refused(agent, protocol.ContextWrite, patch(task, "", "big", `"`+strings.Repeat("x", protocol.MaxContextBytes)+`"`), protocol.Invalid, "65536")
	var pairs []string
	for i := range protocol.MaxContextKeys {
		pairs = append(pairs, fmt.Sprint("key", i), "0")
	}
	write(agent, task, "", pairs...)
	Refused(agent, protocol.ContextWrite, patch(task, "", "more", "1"), protocol.Invalid, "201 keys")

	asked := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: task.Fence(), Question: "Which region?", Options: []string{"eu", "us"}})
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: asked.ID, Answer: "eu"})
	Equal(t, "the answer", summary(agent, task)[0],
		`decision_1 {"answer":"eu","agent_question":"Which region?","agent_options":["eu","us"],"asked_by":"agent"} human_stated boss`)

	Call(agent, protocol.ContextSupersede, keyOf(task, "key7"))
	context := write(agent, task, "", "more", "1", "key0", "1").Context
	Equal(t, "the superseded key, and the new", []string{string(context["key7"]), string(context["more"])}, []string{"", "1"})
	Equal(t, "facts", len(summary(agent, task)), len(context))
}

func TestAFactGrowsStaleUntilItIsStatedOrObservedAgain(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := agent.NewTask("deploy")
	write(agent, task, protocol.AgentObserved, "guessed", "1", "seen", "1")
	write(d.Operator, task, "", "freeze", `"Friday"`)
	d.Advance(30*day - time.Second)
	Lacks(t, strings.Join(summary(agent, task), "\n"), "stale")

	d.Advance(time.Second)
	write(agent, task, protocol.AgentInferred, "guessed", "1")
	write(agent, task, protocol.AgentObserved, "seen", "1", "freeze", `"Friday"`)
	Equal(t, "facts", summary(agent, task), []string{
		"freeze Friday human_stated boss stale", "guessed 1 agent_inferred agent stale", "seen 1 agent_observed agent",
	})
	write(d.Operator, task, "", "freeze", `"Friday"`)
	Equal(t, "the fact stated again", summary(agent, task)[0], "freeze Friday human_stated boss")
}
