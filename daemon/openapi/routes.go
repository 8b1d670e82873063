package openapi

import (
	"net/http"
	"reflect"
	"strconv"

	"github.com/google/jsonschema-go/jsonschema"

	"delta/protocol"
)

const jsonLines = "application/jsonl"

// describeOtherRoutes describes, by method and path, the routes that are not operations: those that stream, take
// a sender's own format, or serve a page.
func describeOtherRoutes(types schemas) map[string]operation {
	text := &jsonschema.Schema{Type: "string"}
	flag := &jsonschema.Schema{Type: "boolean"}
	object := &jsonschema.Schema{Type: "object"}
	receipt := types.of(reflect.TypeFor[protocol.Receipt]())
	token := []parameter{{"token", "path", true, text}}
	page := map[string]*body{"default": bodyOf("text/html", "A page for a person.", text)}
	answer := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"answer": text}}

	return map[string]operation{
		"GET " + protocol.ExportPath: {
			ID: "data.export", Summary: "Stream the whole database.", Role: protocol.Operator,
			Parameters: []parameter{{"with_secrets", "query", false, flag}},
			Responses: types.responses(http.StatusOK,
				bodyOf(jsonLines, "This header, and then one line for each row.", types.of(reflect.TypeFor[protocol.ExportHeader]()))),
		},
		"POST " + protocol.ImportBeadsPath: {
			ID: "data.import_beads", Summary: "Import a beads backlog.", Role: protocol.Admin, MaxBytes: protocol.MaxImportBytes,
			Parameters:  []parameter{{"dry_run", "query", false, flag}, {"project", "query", false, text}},
			RequestBody: required(bodyOf(jsonLines, "One issue to a line, as beads exports them.", object)),
			Responses: types.responses(http.StatusOK,
				bodyOf(jsonLines, "One of these to a line. The last has totals or an error.", types.of(reflect.TypeFor[protocol.ImportNews]()))),
		},
		"POST /ingress/{id}": {
			ID: "ingress.receive", Summary: "Deliver a payload, signed as its source's scheme says.", Role: protocol.Anyone, MaxBytes: protocol.MaxPayloadBytes,
			Parameters:  []parameter{{"id", "path", true, text}, {protocol.IngressSignatureHeader, "header", false, text}},
			RequestBody: required(jsonBody("", anyValue())),
			Responses: map[string]*body{
				strconv.Itoa(http.StatusCreated): jsonBody("It made a task.", receipt),
				strconv.Itoa(http.StatusOK):      jsonBody("It is a duplicate, or was filtered out.", receipt),
				"default":                        types.refusal(),
			},
		},
		"GET " + protocol.AnswerPath + "{token}": {
			ID: "answer.show", Summary: "Show the question of an answer link. Nothing changes.", Role: protocol.Anyone, Parameters: token, Responses: page,
		},
		"POST " + protocol.AnswerPath + "{token}": {
			ID: "answer.submit", Summary: "Answer through a link, which spends it.", Role: protocol.Anyone, Parameters: token,
			RequestBody: required(bodyOf("application/x-www-form-urlencoded", "", answer)), Responses: page,
		},
		"GET " + protocol.WebsocketPath: {
			ID: "websocket.open", Summary: "Open a websocket, for JSON-RPC calls and the event stream.", Role: protocol.Worker,
			Responses: types.responses(http.StatusSwitchingProtocols, &body{Description: "The websocket is open."}),
		},
		"GET /metrics": {
			ID: "metrics.get", Summary: "Read the daemon's metrics.", Role: protocol.Coordinator,
			Responses: types.responses(http.StatusOK, bodyOf("text/plain", "Prometheus's text format.", text)),
		},
		documentRoute: {
			ID: "openapi.get", Summary: "Read this document.", Role: protocol.Anyone,
			Responses: types.responses(http.StatusOK, jsonBody("OpenAPI 3.1.", object)),
		},
	}
}
