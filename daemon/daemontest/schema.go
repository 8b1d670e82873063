package daemontest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"delta/protocol"
)

// Document is a daemon's OpenAPI document.
type Document struct {
	gjson.Result
	definitions string
}

// OpenAPI fetches the document.
func (d *Daemon) OpenAPI() Document {
	d.T.Helper()
	_, text := d.HTTP(http.MethodGet, protocol.Prefix+"/openapi.json", "")
	doc := gjson.Parse(strings.ReplaceAll(text, "#/components/schemas/", "#/$defs/"))
	return Document{doc, doc.Get("components.schemas").Raw}
}

// Operation returns the description of an operation.
func (doc Document) Operation(op *protocol.Spec) gjson.Result {
	return doc.Get("paths." + gjson.Escape(op.Path()) + "." + strings.ToLower(op.Method()))
}

// Check says why JSON does not fit a part of an operation, such as "requestBody", "responses.201" or "responses.2*".
func (doc Document) Check(op *protocol.Spec, part, text string) error {
	described := doc.Operation(op).Get(part + ".content.application/json.schema")
	if !described.Exists() {
		return fmt.Errorf("%s has no %s", op.Name, part)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(fmt.Appendf(nil, `{"$defs":%s,"allOf":[%s]}`, doc.definitions, described.Raw), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}
