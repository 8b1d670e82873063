package work_test

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// samples has a value, as JSON, for each field of a task that a caller can set. None is its default.
var samples = map[string]string{
	"content": `"new"`, "description": `"new"`, "priority": "1", "labels": `["new"]`, "due_date": `"2026-07-01"`, "project_id": `"web"`,
	"assigned_to_agent_id": `"agent"`, "evidence_policy": `"required"`, "depends_on": `["1"]`, "review": "true",
}

// startWithSamples starts a daemon that has what the samples name.
func startWithSamples(t *testing.T) *Daemon {
	t.Helper()
	d := Start(t)
	d.Worker("agent")
	Call(d.Operator, protocol.ProjectsCreate, protocol.NewProject{Name: "web"})
	d.Operator.NewTask("first")
	return d
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func sampleFor(t *testing.T, name string) string {
	t.Helper()
	if samples[name] == "" {
		t.Fatalf("add a sample for the new field %s", name)
	}
	return samples[name]
}

// withField returns an input that has the JSON of base, with one field set.
func withField[In any](t *testing.T, base In, name, value string) In {
	t.Helper()
	Must(t, protocol.Unmarshal(fmt.Appendf(nil, `{%q:%s}`, name, value), &base))
	return base
}

func TestEveryFieldOfANewTaskIsSavedAndShown(t *testing.T) {
	t.Parallel()
	d := startWithSamples(t)
	shown := func(in protocol.NewTask, name string) string {
		made := Call(d.Operator, protocol.TasksCreate, in)
		encoded, err := protocol.Marshal(d.Operator.Get(made.ID))
		Must(t, err)
		return gjson.GetBytes(encoded, name).Raw
	}
	plain := protocol.NewTask{TaskFields: protocol.TaskFields{Content: "old"}}
	for field := range reflect.TypeFor[protocol.TaskFields]().Fields() {
		name := jsonName(field)
		if shown(withField(t, plain, name, sampleFor(t, name)), name) == shown(plain, name) {
			t.Errorf("a task shows no trace of its %s; see newTask, and WireTask in the store", name)
		}
	}
}

func TestEveryTextAndNumberFieldIsLimitedWhenSetAndWhenEdited(t *testing.T) {
	t.Parallel()
	d := Start(t)
	plain := protocol.NewTask{TaskFields: protocol.TaskFields{Content: "old"}}
	edit := protocol.TaskEdit{Fence: protocol.Fence{ID: d.Operator.NewTask("old").ID}}
	tooLong := strconv.Quote(strings.Repeat("x", protocol.MaxDescription+1))
	const tooLow = "-2000000000"
	excessive := map[reflect.Kind]string{reflect.String: tooLong, reflect.Int: tooLow, reflect.Int64: tooLow, reflect.Float64: tooLow}
	for field := range reflect.TypeFor[protocol.TaskFields]().Fields() {
		kind := field.Type.Kind()
		if kind == reflect.Pointer {
			kind = field.Type.Elem().Kind()
		}
		value, limited := excessive[kind]
		if !limited {
			continue
		}
		Refused(d.Operator, protocol.TasksCreate, withField(t, plain, jsonName(field), value), protocol.Invalid)
		if _, editable := reflect.TypeOf(edit).FieldByName(field.Name); editable {
			Refused(d.Operator, protocol.TasksUpdate, withField(t, edit, jsonName(field), value), protocol.Invalid)
		}
	}
}

func TestEveryEditableFieldIsSavedAndNamedInItsEvent(t *testing.T) {
	t.Parallel()
	d := startWithSamples(t)
	for field := range reflect.TypeFor[protocol.TaskEdit]().Fields() {
		if !strings.HasPrefix(field.Type.Name(), "Opt[") {
			continue
		}
		name := jsonName(field)
		edit := withField(t, protocol.TaskEdit{Fence: protocol.Fence{ID: d.Operator.NewTask("old").ID}}, name, sampleFor(t, name))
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
