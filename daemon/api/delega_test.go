package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestEveryUpdateTakesPATCH(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Operator.NewTask("Migrate")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	for path, body := range map[string]string{"/api/tasks/1": `"priority":1`, "/v1/projects/web": `"color":"red"`} {
		status, reply := d.HTTP(http.MethodPatch, path, "{"+body+"}", protocol.KeyHeader, d.Operator.Key)
		Equal(t, path, status, http.StatusOK)
		Contains(t, reply, body)
	}
	Equal(t, "what was not sent", d.Operator.Get("1").Content, "Migrate")
}

func TestTheStartOfAnIDWillDo(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		worker := d.Worker("worker")
		project := Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
		first := worker.NewTask("first", func(f *protocol.TaskFields) {
			f.ProjectID = project.ID[:8]
			f.AssignedTo = worker.ID[:8]
		})
		Equal(t, "its project and assignee", []protocol.ID{first.ProjectID, first.AssignedTo}, []protocol.ID{project.ID, worker.ID})
		for _, id := range []protocol.ID{first.ID[:8], first.ID[:31], protocol.ID(strings.ToUpper(string(first.ID[:9])))} {
			Equal(t, string(id), worker.Get(id).Number, first.Number)
		}
		for _, id := range []protocol.ID{"x" + first.ID[:8], first.ID[1:9], first.ID[:8] + "0000000000000000"} {
			Refused(worker, protocol.TasksGet, protocol.ByID{ID: id}, protocol.NotFound, "no task")
		}

		second := worker.NewTask("second", func(f *protocol.TaskFields) { f.DependsOn = []protocol.ID{first.ID[:8]} })
		Equal(t, "a dependency", second.Blockers, 1)
		edited := Call(worker, protocol.TasksUpdate, protocol.TaskEdit{Fence: protocol.Fence{ID: second.ID[:8]}, DependsOn: protocol.Set([]protocol.ID{first.ID[:10]})})
		Equal(t, "the same dependency", edited.Blockers, 1)
		Call(worker, protocol.TasksClaimByID, protocol.ClaimByID{ID: first.ID[:8]})
		Call(worker, protocol.MemoriesCreate, protocol.NewMemory{TaskID: first.ID[:8], Text: "learnt"})
		Call(worker, protocol.TasksDelete, protocol.Fence{ID: second.ID[:8]})
		history := Call(d.Operator, protocol.EventsList, protocol.EventFilter{TaskID: second.ID[:8], Latest: true, Limit: 1})
		Equal(t, "a deleted task's history", history[0].Type, protocol.TaskDeleted)
	})
}

func TestAPrefixOfOnlyDecimalDigitsIsStillAPrefix(t *testing.T) {
	t.Parallel()
	d := Start(t)
	for { // one id in 43 starts so
		task := d.Operator.NewTask("any")
		if strings.Trim(string(task.ID[:8]), "0123456789") == "" {
			Equal(t, "the task", d.Operator.Get(task.ID[:8]).Number, task.Number)
			break
		}
	}
	Equal(t, "a number with leading zeros", d.Operator.Get("00000001").Number, 1)
}

func TestSeeingIsNotOwning_APrefixSaysNothingOfAHiddenTask(t *testing.T) {
	t.Parallel()
	d := Start(t)
	stranger := d.Worker("stranger")
	hidden := d.Worker("holder").Claim(d.Operator.NewTask("secret")).ID[:8]
	const absent = "abcdefab"
	for _, route := range []string{"GET /tasks/%s", "POST /tasks/%s/claim", "POST /tasks/%s/heartbeat", "GET /tasks/%s/lease", "GET /events?task_id=%s"} {
		ask := func(prefix protocol.ID) string {
			method, path, _ := strings.Cut(fmt.Sprintf(route, prefix), " ")
			status, reply := d.HTTP(method, protocol.Prefix+path, "", protocol.KeyHeader, stranger.Key)
			return fmt.Sprint(status, strings.ReplaceAll(reply, string(prefix), "PREFIX"))
		}
		unknown := protocol.ID(absent)
		if strings.Trim(string(hidden), "0123456789") == "" {
			unknown = "87654321" // which reads as a number, as the hidden one does
		}
		Equal(t, route, ask(hidden), ask(unknown))
	}
}
