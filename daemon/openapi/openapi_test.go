package openapi_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

func fetch(t *testing.T) (*Daemon, Document) {
	t.Parallel()
	d := Start(t)
	return d, d.OpenAPI()
}

func TestEveryOperationIsDescribed(t *testing.T) {
	_, doc := fetch(t)
	for _, spec := range protocol.Catalogue() {
		op := doc.Operation(spec)
		Equal(t, "the operation at "+spec.Route, op.Get("operationId").Str, spec.Name)
		Equal(t, spec.Name+" needs a key", op.Get("security.#").Int() > 0, spec.Role != protocol.Anyone)
		path := spec.Path()
		for _, name := range op.Get(`parameters.#(in=="path")#.name`).Array() {
			path = strings.Replace(path, "{"+name.Str+"}", "x", 1)
		}
		Lacks(t, path, "{")
	}
	for name := range doc.Get("components.schemas").Map() {
		Equal(t, name+" is a valid name for a component", regexp.MustCompile(`^[\w.-]+$`).MatchString(name), true)
	}
}

// A struct that encodes itself is not described by its fields, so the document needs a case for it.
func TestEveryTypeThatEncodesItselfIsKnown(t *testing.T) {
	t.Parallel()
	known := regexp.MustCompile(`^(Opt\[.*|TaskList|Value)$`)
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if seen[of] {
			return
		}
		seen[of] = true
		switch of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(of.Elem())
		case reflect.Struct:
			if reflect.PointerTo(of).Implements(reflect.TypeFor[json.MarshalerTo]()) && !known.MatchString(of.Name()) {
				t.Errorf("schema.go has no case for %s", of)
			}
			for field := range of.Fields() {
				visit(field.Type)
			}
		}
	}
	for _, spec := range protocol.Catalogue() {
		visit(spec.In)
		visit(spec.Out)
	}
}

func TestRealRequestsAndRepliesFitTheDocument(t *testing.T) {
	d, doc := fetch(t)
	key := d.Agent("chief", protocol.Admin).Key
	for _, call := range []struct {
		spec               *protocol.Spec
		path, body, status string
	}{
		{protocol.TasksCreate.Spec, "/tasks", `{"content":"Migrate","labels":["db"],"priority":1}`, "201"},
		{protocol.TasksUpdate.Spec, "/tasks/1", `{"due_date":null,"labels":[]}`, "200"},
		{protocol.TasksClaim.Spec, "/tasks/claim", `{"wait":0.5}`, "200"},
		{protocol.TasksClaim.Spec, "/tasks/claim", `{}`, "200"},
		{protocol.LinksCreate.Spec, "/tasks/1/links", `{"kind":"branch","ref":"main"}`, "2XX"},
		{protocol.TasksComplete.Spec, "/tasks/1/complete", `{"evidence":[{"kind":"command_output","ref":"ok"}]}`, "200"},
		{protocol.TasksGet.Spec, "/tasks/1", "", "200"},
		{protocol.TasksGet.Spec, "/tasks/99", "", "default"},
		{protocol.TasksList.Spec, "/tasks", "", "200"},
		{protocol.TasksList.Spec, "/tasks?include=pagination", "", "200"},
		{protocol.EventsList.Spec, "/events", "", "200"},
		{protocol.FiguresStats.Spec, "/stats", "", "200"},
	} {
		if call.body != "" {
			Must(t, doc.Check(call.spec, "requestBody", call.body))
		}
		_, reply := d.HTTP(call.spec.Method(), protocol.Prefix+call.path, call.body, protocol.KeyHeader, key)
		if err := doc.Check(call.spec, "responses."+call.status, reply); err != nil {
			t.Errorf("%s: %v\n%s", call.path, err, reply)
		}
	}
	for _, wrong := range []string{`{}`, `{"content":"x","priority":"high"}`} {
		Equal(t, wrong+" is refused", doc.Check(protocol.TasksCreate.Spec, "requestBody", wrong) != nil, true)
	}
}

func TestEveryRouteIsDescribed(t *testing.T) {
	d, doc := fetch(t)
	var described []string
	ids := map[string]bool{}
	for path, methods := range doc.Get("paths").Map() {
		for method, op := range methods.Map() {
			described = append(described, strings.ToUpper(method)+" "+path)
			id := op.Get("operationId").Str
			Equal(t, id+" is taken", ids[id], false)
			ids[id] = true
		}
	}
	slices.Sort(described)
	Equal(t, "the routes of the catalogue and of routes.go", described, slices.Sorted(slices.Values(d.Routes())))
}

func TestTheDocumentRefusesWhatTheDaemonNeverSends(t *testing.T) {
	d, doc := fetch(t)
	task := d.Operator.NewTask("Migrate")
	_, reply := d.HTTP("GET", "/v1/tasks/1", "", protocol.KeyHeader, d.Operator.Key)
	Must(t, doc.Check(protocol.TasksGet.Spec, "responses.200", reply))
	Equal(t, "an unknown kind of link is refused", doc.Check(protocol.LinksCreate.Spec, "requestBody", `{"kind":"chain","ref":"x"}`) != nil, true)
	for right, wrong := range map[string]string{
		`"id":"` + string(task.ID) + `"`: `"id":null`,
		`"evidence_policy":null`:         `"evidence_policy":"sometimes"`,
		`"status":"open"`:                `"status":"asleep"`,
		`"session_state":null`:           `"session_state":"asleep"`,
	} {
		Equal(t, wrong+" is refused", doc.Check(protocol.TasksGet.Spec, "responses.200", strings.Replace(reply, right, wrong, 1)) != nil, true)
	}
}
