package mcp

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"delta/protocol"
)

// schemaOf derives a tool's input schema. Types whose Go form is not their JSON form are named here.
func schemaOf(input reflect.Type) *jsonschema.Schema {
	schema, err := jsonschema.ForType(input, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[protocol.Time]():   {Type: "string", Description: "RFC 3339"},
		reflect.TypeFor[protocol.Value]():  {Type: "string"},
		reflect.TypeFor[protocol.Role]():   oneOf(protocol.Worker, protocol.Coordinator, protocol.Admin),
		reflect.TypeFor[protocol.Period](): oneOf(protocol.Periods...),
		reflect.TypeFor[protocol.State]():  oneOf(protocol.Working, protocol.WaitingInput, protocol.Errored),
		reflect.TypeFor[protocol.Status](): oneOf(protocol.Open, protocol.Claimed, protocol.Delegated, protocol.InReview, protocol.Completed),
		reflect.TypeFor[protocol.EvidenceKind](): oneOf(protocol.EvidenceCommit, protocol.EvidencePR, protocol.EvidenceCICheck,
			protocol.EvidenceDeploy, protocol.EvidenceArtifact, protocol.EvidenceOutput),
	}})
	if err != nil {
		panic(err) // a type that is not JSON is a mistake in the code
	}
	return flatten(schema)
}

func oneOf[S ~string](values ...S) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// flatten removes what some client refuses: lists of types, and schemas that are a bare true or false.
func flatten(schema *jsonschema.Schema) *jsonschema.Schema {
	if value := schema.Properties["Value"]; value != nil { // a protocol.Opt
		return flatten(value)
	}
	if len(schema.Types) > 0 {
		schema.Type = schema.Types[len(schema.Types)-1] // the first is "null"
		schema.Types = nil
	}
	schema.AdditionalProperties = nil
	if schema.Items != nil {
		schema.Items = flatten(schema.Items)
	}
	for name, property := range schema.Properties {
		schema.Properties[name] = flatten(property)
	}
	return schema
}
