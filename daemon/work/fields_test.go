package work_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func TestEveryEditableFieldIsSavedAndNamedInItsEvent(t *testing.T) {
	t.Parallel()
	d := Start(t)
	d.Worker("agent")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	d.Operator.NewTask("first")
	samples := map[string]string{
		"content": `"new"`, "description": `"new"`, "priority": "1", "labels": `["new"]`, "due_date": `"2026-07-01"`, "project_id": `"web"`,
		"assigned_to_agent_id": `"agent"`, "evidence_policy": `"required"`, "depends_on": `["1"]`, "review": "true",
	}
	for field := range reflect.TypeFor[protocol.TaskEdit]().Fields() {
		if !strings.HasPrefix(field.Type.Name(), "Opt[") {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if samples[name] == "" {
			t.Fatalf("add a sample for the new field %s", name)
		}
		var edit protocol.TaskEdit
		Must(t, protocol.Unmarshal(fmt.Appendf(nil, `{"id":%q,%q:%s}`, d.Operator.NewTask("old").ID, name, samples[name]), &edit))
		Call(d.Operator, protocol.TasksUpdate, edit)
		Equal(t, "the revision after setting "+name+" twice", Call(d.Operator, protocol.TasksUpdate, edit).Revision, 1)

		var change protocol.TaskChange
		Must(t, protocol.Unmarshal(d.Operator.AwaitEvent(protocol.TaskUpdated, OnTask(edit.ID)).Data, &change))
		Equal(t, "the fields in the event", change.Fields, []string{name})
	}
}

func TestTheStageSaysWhereATaskIs(t *testing.T) {
	t.Parallel()
	d := Start(t)
	agent := d.Worker("agent")
	task := d.Operator.NewTask("work", func(f *protocol.TaskFields) { f.Review = true })
	dependent := d.Operator.NewTask("later", after(task), func(f *protocol.TaskFields) { f.AssignedTo = agent.ID })
	expect := func(id protocol.ID, want protocol.Stage) {
		t.Helper()
		Equal(t, "the stage", d.Operator.Get(id).Stage, want)
	}
	expect(task.ID, protocol.StageReady)
	expect(dependent.ID, protocol.StageBlocked)

	held := agent.Claim(task)
	question := Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: held.Fence(), Question: "go on?"})
	expect(task.ID, protocol.StageClaimed)
	Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence()})
	expect(task.ID, protocol.StageAsking)
	Call(d.Operator, protocol.DecisionsAnswer, protocol.Answer{ID: question.ID, Answer: "yes"})

	held = agent.Claim(task)
	Call(agent, protocol.TasksRelease, protocol.Release{Fence: held.Fence(), Park: true})
	expect(task.ID, protocol.StageParked)
	Call(d.Operator, protocol.TasksUnpark, protocol.ByID{ID: task.ID})

	finish(agent, task)
	expect(task.ID, protocol.StageInReview)
	Call(d.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
	expect(task.ID, protocol.StageCompleted)
	expect(dependent.ID, protocol.StageReserved)
}
