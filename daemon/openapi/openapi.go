// Package openapi derives the OpenAPI 3.1 document from the operation catalogue.
package openapi

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"delta/daemon/api"
	"delta/protocol"
)

// Bind serves the document, to anyone: it says nothing about this daemon's data.
func Bind(s *api.Server) {
	described := sync.OnceValue(describe)
	s.Mount("GET /openapi.json", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.Reply(w, http.StatusOK, described()) }))
}

type document struct {
	OpenAPI    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Servers    []server                        `json:"servers"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type info struct {
	Title       string `json:"title"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type server struct {
	URL string `json:"url"`
}

type components struct {
	Schemas         schemas                   `json:"schemas"`
	SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme,omitzero"`
	In     string `json:"in,omitzero"`
	Name   string `json:"name,omitzero"`
}

type operation struct {
	ID          string                `json:"operationId"`
	Summary     string                `json:"summary"`
	Tags        []string              `json:"tags"`
	Role        protocol.Role         `json:"x-least-role"`
	Security    []map[string][]string `json:"security"`
	Parameters  []parameter           `json:"parameters,omitzero"`
	RequestBody *body                 `json:"requestBody,omitzero"`
	Responses   map[string]*body      `json:"responses"`
}

type parameter struct {
	Name     string             `json:"name"`
	In       string             `json:"in"`
	Required bool               `json:"required,omitzero"`
	Schema   *jsonschema.Schema `json:"schema"`
}

type body struct {
	Description string           `json:"description,omitzero"`
	Required    bool             `json:"required,omitzero"`
	Content     map[string]media `json:"content"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema"`
}

func jsonBody(description string, schema *jsonschema.Schema) *body {
	return &body{Description: description, Content: map[string]media{"application/json": {schema}}}
}

func describe() document {
	doc := document{
		OpenAPI: "3.1.0",
		Info: info{Title: "Delta", Version: protocol.Version, Description: "Each operation is also a JSON-RPC 2.0 method, named by its " +
			"operationId, on the websocket at " + protocol.Prefix + protocol.WebsocketPath + "."},
		Servers: []server{{protocol.Prefix}},
		Paths:   map[string]map[string]operation{},
		Components: components{Schemas: schemas{}, SecuritySchemes: map[string]securityScheme{
			"key":    {Type: "apiKey", In: "header", Name: protocol.KeyHeader},
			"bearer": {Type: "http", Scheme: "bearer"},
		}},
	}
	for _, spec := range protocol.Catalogue() {
		if doc.Paths[spec.Path()] == nil {
			doc.Paths[spec.Path()] = map[string]operation{}
		}
		doc.Paths[spec.Path()][strings.ToLower(spec.Method())] = describeOperation(spec, doc.Components.Schemas)
	}
	return doc
}

func describeOperation(spec *protocol.Spec, types schemas) operation {
	topic, _, _ := strings.Cut(spec.Name, ".")
	op := operation{ID: spec.Name, Summary: spec.Help, Tags: []string{topic}, Role: spec.Role, Responses: describeResponses(spec, types)}
	if spec.Role != protocol.Anyone {
		op.Security = []map[string][]string{{"key": nil}, {"bearer": nil}}
	}
	var inBody []reflect.StructField
	for _, param := range spec.Params() {
		switch param.Place {
		case protocol.InPath:
			op.Parameters = append(op.Parameters, parameter{param.Name, "path", true, types.unlessNull(param.Field.Type)})
		case protocol.InQuery:
			op.Parameters = append(op.Parameters, parameter{param.Name, "query", false, types.unlessNull(param.Field.Type)})
		case protocol.AsBody:
			op.RequestBody = jsonBody("", types.unlessNull(param.Field.Type))
			op.RequestBody.Required = true
		case protocol.InBody:
			inBody = append(inBody, param.Field)
		}
	}
	if inBody != nil {
		fields := types.object(inBody)
		op.RequestBody = jsonBody("", fields)
		op.RequestBody.Required = len(fields.Required) > 0
	}
	if spec.Writes() {
		key := &jsonschema.Schema{Type: "string", MaxLength: new(protocol.MaxIdempotencyKey)}
		op.Parameters = append(op.Parameters, parameter{protocol.IdempotencyHeader, "header", false, key})
	}
	return op
}

func describeResponses(spec *protocol.Spec, types schemas) map[string]*body {
	status := strconv.Itoa(http.StatusOK)
	if spec.Out.Implements(reflect.TypeFor[interface{ HTTPStatus() int }]()) {
		status = "2XX" // the result chooses
	} else if spec.Creates {
		status = strconv.Itoa(http.StatusCreated)
	}
	return map[string]*body{
		status:    jsonBody("The result.", types.of(spec.Out)),
		"default": jsonBody("A refusal, with a stable code.", types.of(reflect.TypeFor[protocol.Error]())),
	}
}
