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

//go:generate go test -run TestEnums -generate

const documentRoute = "GET /openapi.json"

// Bind serves the document, to anyone: it says nothing about this daemon's data.
func Bind(s *api.Server) {
	described := sync.OnceValue(describe)
	s.Mount(documentRoute, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { s.Reply(w, http.StatusOK, described()) }))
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
	RPCMethod   string                `json:"x-rpc-method,omitzero"`
	Role        protocol.Role         `json:"x-least-role"`
	MaxBytes    int64                 `json:"x-max-bytes,omitzero"` // of the body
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
	Content     map[string]media `json:"content,omitzero"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema"`
}

func bodyOf(mediaType, description string, schema *jsonschema.Schema) *body {
	return &body{Description: description, Content: map[string]media{mediaType: {schema}}}
}

func jsonBody(description string, schema *jsonschema.Schema) *body {
	return bodyOf("application/json", description, schema)
}

func required(b *body) *body {
	b.Required = true
	return b
}

func describe() document {
	doc := document{
		OpenAPI: "3.1.0",
		Info: info{Title: "Delta", Version: protocol.Version, Description: "An operation with x-rpc-method is also that JSON-RPC 2.0 method, " +
			"on the websocket at " + protocol.Prefix + protocol.WebsocketPath + "."},
		Servers: []server{{protocol.Prefix}},
		Paths:   map[string]map[string]operation{},
		Components: components{Schemas: schemas{}, SecuritySchemes: map[string]securityScheme{
			"key":    {Type: "apiKey", In: "header", Name: protocol.KeyHeader},
			"bearer": {Type: "http", Scheme: "bearer"},
		}},
	}
	for _, spec := range protocol.Catalogue() {
		for _, method := range spec.Methods() {
			op := describeOperation(spec, doc.Components.Schemas)
			if method != spec.Method() {
				op.ID += "_" + strings.ToLower(method) // ids must be unique
			}
			doc.add(method, spec.Path(), op)
		}
	}
	for route, op := range describeOtherRoutes(doc.Components.Schemas) {
		method, path, _ := strings.Cut(route, " ")
		doc.add(method, path, op)
	}
	return doc
}

func (doc document) add(method, path string, op operation) {
	topic, _, _ := strings.Cut(op.ID, ".")
	op.Tags = []string{topic}
	if op.Role != protocol.Anyone {
		op.Security = []map[string][]string{{"key": nil}, {"bearer": nil}}
	}
	if doc.Paths[path] == nil {
		doc.Paths[path] = map[string]operation{}
	}
	doc.Paths[path][strings.ToLower(method)] = op
}

func describeOperation(spec *protocol.Spec, types schemas) operation {
	op := operation{ID: spec.Name, RPCMethod: spec.Name, Summary: spec.Help, Role: spec.Role, Responses: describeResponses(spec, types)}
	var inBody []reflect.StructField
	for _, param := range spec.Params() {
		switch param.Place {
		case protocol.InPath:
			op.Parameters = append(op.Parameters, parameter{param.Name, "path", true, types.unlessNull(param.Field.Type)})
		case protocol.InQuery:
			op.Parameters = append(op.Parameters, parameter{param.Name, "query", false, types.unlessNull(param.Field.Type)})
		case protocol.AsBody:
			op.RequestBody = required(jsonBody("", types.unlessNull(param.Field.Type)))
		case protocol.InBody:
			inBody = append(inBody, param.Field)
		}
	}
	if inBody != nil {
		fields := types.object(inBody)
		op.RequestBody = jsonBody("", fields)
		op.RequestBody.Required = len(fields.Required) > 0
	}
	if op.RequestBody != nil {
		op.MaxBytes = int64(spec.InputLimit())
	}
	if spec.Writes() {
		key := &jsonschema.Schema{Type: "string", MaxLength: new(protocol.MaxIdempotencyKey)}
		op.Parameters = append(op.Parameters, parameter{protocol.IdempotencyHeader, "header", false, key})
	}
	return op
}

func describeResponses(spec *protocol.Spec, types schemas) map[string]*body {
	result := jsonBody("The result.", types.of(spec.Out))
	switch {
	case spec.Out.Implements(reflect.TypeFor[interface{ HTTPStatus() int }]()):
		return map[string]*body{"2XX": result, "default": types.refusal()} // the result chooses
	case spec.Creates:
		return types.responses(http.StatusCreated, result)
	default:
		return types.responses(http.StatusOK, result)
	}
}

func (s schemas) responses(status int, success *body) map[string]*body {
	return map[string]*body{strconv.Itoa(status): success, "default": s.refusal()}
}

func (s schemas) refusal() *body {
	return jsonBody("A refusal, with a stable code.", s.of(reflect.TypeFor[protocol.Error]()))
}
