package runs_test

import (
	"net/http"
	"reflect"
	"slices"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// running is a claim with a run, and its command's connection.
type running struct {
	task    protocol.Task
	ref     protocol.RunRef
	command *Caller
}

func startRun(d *Daemon, agent *Caller, task protocol.Task) running {
	task = agent.Claim(task)
	run := Call(agent, protocol.RunsStart, protocol.NewRun{Fence: task.Fence(), Harness: "sh"})
	return running{
		task: task, ref: protocol.RunRef{ID: task.ID, Run: run.Number},
		command: d.Connect(protocol.RunKey(agent.Key, task.ID, task.ClaimGeneration)),
	}
}

func TestARunIsConfined_ToItsOwnClaimThoughItsKeyHasOthers(t *testing.T) {
	EachTransport(t, func(t *testing.T, d *Daemon) {
		admin := d.Agent("runner", protocol.Admin)
		mine := startRun(d, admin, d.Operator.NewTask("mine"))
		other := startRun(d, admin, d.Operator.NewTask("another job's"))
		private := d.Worker("stranger").Claim(d.Operator.NewTask("a stranger's"))

		Call(mine.command, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: "1"}, Content: "on it"})
		Refused(mine.command, protocol.CommentsCreate, protocol.NewComment{Fence: other.task.Fence(), Content: "hello"}, protocol.Forbidden)
		Refused(mine.command, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: other.task.ID}}, protocol.Forbidden)
		Refused(mine.command, protocol.MemoriesCreate, protocol.NewMemory{TaskID: other.task.ID, Text: "laundered"}, protocol.Forbidden)
		Refused(mine.command, protocol.TasksUpdate, protocol.TaskEdit{Fence: mine.task.Fence(), ProjectID: protocol.Set(protocol.ID(""))}, protocol.Forbidden)
		Refused(mine.command, protocol.TasksGet, protocol.ByID{ID: private.ID}, protocol.NotFound)
		Refused(mine.command, protocol.TasksClaim, protocol.ClaimNext{}, protocol.Forbidden)
		Refused(mine.command, protocol.AgentsRotateKey, protocol.ByID{ID: admin.ID}, protocol.Forbidden)
		Refused(mine.command, protocol.RunsUpdate, protocol.RunProgress{RunRef: mine.ref}, protocol.Forbidden)
		Refused(mine.command, protocol.RunsLog, protocol.LogQuery{RunRef: other.ref}, protocol.Forbidden)
		Refused(mine.command, protocol.Login, protocol.SignIn{Name: OperatorName, Passphrase: Passphrase}, protocol.Forbidden)
		status, _ := d.HTTP(http.MethodGet, "/v1/export", "", protocol.KeyHeader, mine.command.Key)
		Equal(t, "an export", status, http.StatusForbidden)

		// Its own task, once another of the runner's jobs has it.
		Call(mine.command, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: mine.task.ID}})
		again := admin.Claim(mine.task)
		Refused(mine.command, protocol.TasksRelease, protocol.Release{Fence: again.Fence()}, protocol.Forbidden)
		Refused(mine.command, protocol.TasksRelease, protocol.Release{Fence: protocol.Fence{ID: again.ID}}, protocol.LeaseLost)
	})
}

func TestARunIsConfined_NoWriteThatNamesAnotherTaskGetsThrough(t *testing.T) {
	t.Parallel()
	d := Start(t)
	admin := d.Agent("runner", protocol.Admin)
	mine := startRun(d, admin, d.Operator.NewTask("mine"))
	other := startRun(d, admin, d.Operator.NewTask("another job's"))
	events := func() int {
		return len(Call(d.Operator, protocol.EventsList, protocol.EventFilter{TaskID: other.task.ID}))
	}
	before := events()
	for _, op := range protocol.Catalogue() {
		if !op.Writes() || op == protocol.TasksCreate.Spec {
			continue
		}
		in := reflect.New(op.In).Interface()
		params := `{"id":"2","task_id":"2","run":1,"content":"x","question":"x","text":"x","state":"errored","patterns":["x"],"workflow":"x","notes":"x"}`
		_ = protocol.Unmarshal([]byte(params), in) // an operation may have another type for one of these
		err := mine.command.Invoke(t.Context(), op, in, reflect.New(op.Out).Interface())
		if !slices.Contains([]protocol.Code{protocol.Forbidden, protocol.Invalid, protocol.NotFound}, protocol.CodeOf(err)) {
			t.Errorf("%s: got %v", op.Name, err)
		}
	}
	Equal(t, "events on the other task", events(), before)
}
