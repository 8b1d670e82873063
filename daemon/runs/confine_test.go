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

func TestARunIsConfined_WhatItCreatesInAProjectWithSettingsIsADraft(t *testing.T) {
	d := Start(t)
	agent := d.Worker("runner")
	for _, name := range []string{"shop", "loose"} {
		Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: name})
	}
	Call(d.Operator, protocol.ProjectsConfigure, protocol.ProjectSettings{
		ID: "shop", Repository: protocol.RepositoryIdentity{GitDir: "/src/.git"}, Base: "main", Land: protocol.LandOff,
	})
	runIn := func(project protocol.ID) running {
		return startRun(d, agent, d.Operator.NewTask("mine", func(f *protocol.TaskFields) { f.ProjectID = project }))
	}
	shop, loose := runIn("shop"), runIn("loose")
	for _, c := range []struct {
		run   running
		named protocol.ID
		want  protocol.Stage
	}{
		{shop, "", protocol.StageDraft}, {shop, "loose", protocol.StageDraft}, {loose, "shop", protocol.StageDraft}, {loose, "", protocol.StageReady},
	} {
		fields := protocol.TaskFields{Content: "Drop the orders table", ProjectID: c.named}
		Equal(t, "one task", Call(c.run.command, protocol.TasksCreate, protocol.NewTask{TaskFields: fields}).Stage, c.want)
		batch := Call(c.run.command, protocol.TasksCreateMany, protocol.NewTasks{Tasks: []protocol.TaskFields{fields}})
		Equal(t, "one of a batch", d.Operator.Get(batch.Tasks[0].ID).Stage, c.want)
	}
	plan := Call(shop.command, protocol.PlansCreate, protocol.NewPlan{Markdown: "# Plan\n- Part"})
	Equal(t, "the plan's project", plan.ProjectName, "shop")
	part := protocol.Delegation{Fence: shop.task.Fence(), TaskFields: protocol.TaskFields{Content: "A part"}}
	Equal(t, "a delegated part", Call(shop.command, protocol.TasksDelegate, part).Stage, protocol.StageReady)
}
