package openapi_test

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

type body struct {
	Content map[string]struct {
		Schema jsontext.Value `json:"schema"`
	} `json:"content"`
}

type operation struct {
	ID         string                `json:"operationId"`
	Security   []map[string][]string `json:"security"`
	Parameters []struct {
		Name string `json:"name"`
		In   string `json:"in"`
	} `json:"parameters"`
	RequestBody body            `json:"requestBody"`
	Responses   map[string]body `json:"responses"`
}

type document struct {
	Paths      map[string]map[string]operation `json:"paths"`
	Components struct {
		Schemas jsontext.Value `json:"schemas"`
	} `json:"components"`
}

func fetch(t *testing.T) (*Daemon, document) {
	t.Parallel()
	d := Start(t)
	_, text := d.HTTP("GET", "/v1/openapi.json", "")
	var doc document
	Must(t, json.Unmarshal([]byte(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/")), &doc))
	return d, doc
}

func (doc document) of(spec *protocol.Spec) operation {
	return doc.Paths[spec.Path()][strings.ToLower(spec.Method())]
}

func (doc document) check(t *testing.T, against body, text string) error {
	var schema jsonschema.Schema
	Must(t, json.Unmarshal(fmt.Appendf(nil, `{"$defs":%s,"allOf":[%s]}`, doc.Components.Schemas, against.Content["application/json"].Schema), &schema))
	resolved, err := schema.Resolve(nil)
	Must(t, err)
	var value any
	Must(t, json.Unmarshal([]byte(text), &value))
	return resolved.Validate(value)
}

func TestEveryOperationIsDescribed(t *testing.T) {
	_, doc := fetch(t)
	for _, spec := range protocol.Catalogue() {
		op := doc.of(spec)
		Equal(t, "the operation at "+spec.Route, op.ID, spec.Name)
		Equal(t, spec.Name+" needs a key", len(op.Security) > 0, spec.Role != protocol.Anyone)
		path := spec.Path()
		for _, param := range op.Parameters {
			if param.In == "path" {
				path = strings.Replace(path, "{"+param.Name+"}", "x", 1)
			}
		}
		Lacks(t, path, "{")
	}
	var schemas map[string]jsontext.Value
	Must(t, json.Unmarshal(doc.Components.Schemas, &schemas))
	for name := range schemas {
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
		switch seen[of] = true; of.Kind() {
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
		op := doc.of(call.spec)
		if call.body != "" {
			Must(t, doc.check(t, op.RequestBody, call.body))
		}
		_, reply := d.HTTP(call.spec.Method(), protocol.Prefix+call.path, call.body, protocol.KeyHeader, key)
		if err := doc.check(t, op.Responses[call.status], reply); err != nil {
			t.Errorf("%s: %v\n%s", call.path, err, reply)
		}
	}
	for _, wrong := range []string{`{}`, `{"content":"x","priority":"high"}`} {
		Equal(t, wrong+" is refused", doc.check(t, doc.of(protocol.TasksCreate.Spec).RequestBody, wrong) != nil, true)
	}
}
