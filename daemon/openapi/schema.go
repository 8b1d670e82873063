package openapi

import (
	"reflect"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"delta/protocol"
)

// schemas holds the named types that a document refers to. jsonschema.For would copy each into every place that uses
// it, and does not know how the protocol's types encode themselves.
type schemas map[string]*jsonschema.Schema

func (s schemas) of(t reflect.Type) *jsonschema.Schema {
	schema := s.unlessNull(t)
	if !nullable(t) {
		return schema
	}
	if schema.Type == "" {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, {Type: "null"}}}
	}
	schema.Types = []string{schema.Type, "null"}
	schema.Type = ""
	return schema
}

// nullable asks the encoder, so that it holds for any type that writes null when it is empty.
func nullable(t reflect.Type) bool {
	if isOpt(t) {
		return true
	}
	empty, _ := protocol.Marshal(reflect.New(t).Interface()) // what cannot be encoded is not null
	return string(empty) == "null" && t != reflect.TypeFor[jsontext.Value]()
}

func anyValue() *jsonschema.Schema { return &jsonschema.Schema{Description: "Any JSON value."} }

func isOpt(t reflect.Type) bool { return strings.HasPrefix(t.Name(), "Opt[") }

func (s schemas) unlessNull(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[protocol.Time]():
		return &jsonschema.Schema{Type: "string", Format: "date-time"}
	case t == reflect.TypeFor[jsontext.Value]():
		return anyValue()
	case t == reflect.TypeFor[protocol.TaskList]():
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s.of(reflect.TypeFor[[]protocol.Task]()), s.named(t)}}
	case t == reflect.TypeFor[protocol.Value]():
		return &jsonschema.Schema{Types: []string{"string", "number", "boolean"}}
	case isOpt(t):
		value, _ := t.FieldByName("Value")
		return s.unlessNull(value.Type)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return s.unlessNull(t.Elem())
	case reflect.Struct:
		return s.named(t)
	case reflect.Slice, reflect.Array:
		if t.Elem() == reflect.TypeFor[byte]() {
			return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}
		}
		return &jsonschema.Schema{Type: "array", Items: s.of(t.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: s.of(t.Elem())}
	case reflect.String:
		return s.text(t)
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Float32, reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Interface:
		return anyValue()
	default:
		return &jsonschema.Schema{Type: "integer"}
	}
}

func (s schemas) named(t reflect.Type) *jsonschema.Schema {
	if t.Name() == "" {
		return s.object(reflect.VisibleFields(t))
	}
	if s[t.Name()] == nil {
		s[t.Name()] = &jsonschema.Schema{} // a type may refer to itself
		s[t.Name()] = s.object(reflect.VisibleFields(t))
	}
	return referTo(t)
}

func (s schemas) text(t reflect.Type) *jsonschema.Schema {
	values, closed := enums[t.Name()]
	if !closed {
		return &jsonschema.Schema{Type: "string"}
	}
	s[t.Name()] = &jsonschema.Schema{Type: "string", Enum: values}
	return referTo(t)
}

func referTo(t reflect.Type) *jsonschema.Schema {
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

// plainStringValues returns the enum of a field whose type has no constants of its own, or nil.
func plainStringValues(name string, field reflect.StructField) []any {
	var values []any
	switch {
	case field.Tag.Get("openapi") == "link_kind":
		for _, kind := range protocol.LinkKinds {
			values = append(values, kind)
		}
	case name == "evidence_policy":
		values = append(values, protocol.EvidenceRequired)
	default:
		return nil
	}
	if nullable(field.Type) {
		values = append(values, nil)
	}
	return values
}

// alwaysSet reports whether a field is never empty, although its type is null when it is.
func alwaysSet(name string, field reflect.StructField) bool {
	if field.Tag.Get("openapi") == "nullable" {
		return false
	}
	return name == "id" || name == "created_at" || name == "updated_at"
}

func (s schemas) object(fields []reflect.StructField) *jsonschema.Schema {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range fields {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		optional := strings.Contains(options, "omit") || nullable(field.Type) && !alwaysSet(name, field)
		if optional {
			object.Properties[name] = s.of(field.Type)
		} else {
			object.Properties[name] = s.unlessNull(field.Type)
			object.Required = append(object.Required, name)
		}
		if values := plainStringValues(name, field); values != nil {
			object.Properties[name].Enum = values
		}
	}
	return object
}
