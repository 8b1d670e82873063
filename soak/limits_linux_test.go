package soak_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestTenTimesEachLimitIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	p := newProcess(t, NewHome(t))
	const memoryCap = 512 << 20
	Must(t, unix.Prlimit(p.command.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
	agent := p.worker("agent")
	agent.Claim(agent.NewTask("target"))
	source := Call(p.operator, protocol.SourcesCreate, protocol.NewSource{SourceSettings: protocol.SourceSettings{
		Name: "ci", Template: protocol.TaskTemplate{Content: "{{title}}"},
	}})
	text := func(limit int) string { return `"` + strings.Repeat("x", 10*limit) + `"` }
	list := func(limit int, item string) string { return "[" + strings.Repeat(item+",", 10*limit) + item + "]" }
	nested := func(limit int) string { return strings.Repeat("[", 10*limit) + strings.Repeat("]", 10*limit) }
	before := len(history(agent))

	var sending sync.WaitGroup
	for _, c := range [][2]string{
		{"POST /tasks", `{"content":` + text(protocol.MaxBodyBytes) + `}`},
		{"POST /tasks", `{"content":` + text(protocol.MaxContent) + `}`},
		{"POST /tasks", `{"content":"x","description":` + text(protocol.MaxDescription) + `}`},
		{"POST /tasks", `{"content":"x","labels":` + list(protocol.MaxLabels, `"x"`) + `}`},
		{"POST /tasks", `{"content":"x","depends_on":` + list(protocol.MaxDependencies, "1") + `}`},
		{"POST /tasks", `{"content":"x","other":` + nested(10000) + `}`},
		{"POST /tasks/1/comments", `{"content":` + text(protocol.MaxComment) + `}`},
		{"POST /tasks/1/release", `{"handoff":` + text(protocol.MaxNote) + `}`},
		{"POST /tasks/1/complete", `{"evidence":` + list(protocol.MaxEvidence, `{"kind":"pr","ref":"1"}`) + `}`},
		{"POST /tasks/1/decisions", `{"question":` + text(protocol.MaxQuestion) + `}`},
		{"POST /tasks/1/decisions", `{"question":"?","options":` + list(protocol.MaxOptions, `"x"`) + `}`},
		{"PATCH /tasks/1/context", `{"key":` + text(protocol.MaxContextBytes) + `}`},
		{"PATCH /tasks/1/context", `{"key":` + nested(protocol.MaxContextDepth) + `}`},
		{"POST /tasks/1/reservations", `{"patterns":` + list(protocol.MaxReservations, `"x"`) + `}`},
		{"POST /tasks/1/workflow", `{"workflow":"w","input":` + text(protocol.MaxWorkflowInputBytes) + `}`},
		{"POST /tasks/1/briefing", fmt.Sprintf(`{"max_bytes":%d}`, 10*protocol.MaxBriefingBytes)},
		{"POST /memories", `{"task_id":1,"text":` + text(protocol.MaxMemory) + `}`},
		{"POST /memories/recall", `{"task_id":1,"query":` + text(protocol.MaxQuery) + `}`},
		{"POST /commits", `{"task_id":1,"notes":` + text(protocol.MaxCommitNotes) + `}`},
		{"POST /ingress/" + string(source.ID), text(protocol.MaxPayloadBytes)},
	} {
		method, path, _ := strings.Cut(c[0], " ")
		for range 4 {
			sending.Go(func() {
				// With its length hidden, the body has to be read to be judged.
				response, err := agent.Request(t.Context(), method, path, io.MultiReader(strings.NewReader(c[1])), "")
				if err == nil {
					_ = response.Body.Close()
				}
				// A sender that is still writing may find the connection closed before it reads the refusal.
				cutOff := len(c[1]) > protocol.MaxBodyBytes && err != nil && protocol.CodeOf(err) == ""
				if !cutOff && protocol.CodeOf(err).Status() >= http.StatusInternalServerError {
					t.Errorf("%s with %.40s: %v", c[0], c[1], err)
				}
			})
		}
	}
	sending.Wait()
	Equal(t, "events", len(history(agent)), before)
}
