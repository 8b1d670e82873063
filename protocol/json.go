package protocol

import (
	"bytes"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Go's types cannot repeat a name, so the encoder need not look for one.
var (
	encodeOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))
	sparseOptions = json.JoinOptions(encodeOptions, json.OmitZeroStructFields(true))
)

// Marshal encodes a wire value. Nil lists become [], and bytes that are not UTF-8 become U+FFFD.
func Marshal(value any) ([]byte, error) { return json.Marshal(value, encodeOptions) }

// MarshalSparse leaves out the fields that are not set, which are most of a task's.
func MarshalSparse(value any) ([]byte, error) { return json.Marshal(value, sparseOptions) }

// Unmarshal decodes what a caller sent, and explains a failure in the caller's terms. Nothing at all reads as {}.
func Unmarshal(data []byte, into any) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	err := json.Unmarshal(data, into)
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Malformed.Errorf("the JSON is malformed at byte %d: %v", syntax.ByteOffset, syntax.Err)
	}
	if mismatch, ok := errors.AsType[*json.SemanticError](err); ok {
		return explainMismatch(mismatch)
	}
	return Malformed.Errorf("the JSON is malformed: %v", err)
}

func explainMismatch(mismatch *json.SemanticError) error {
	field := strings.ReplaceAll(strings.TrimPrefix(string(mismatch.JSONPointer), "/"), "/", ".")
	if field == "" {
		field = "the body"
	}
	switch {
	case mismatch.Err != nil && strings.HasPrefix(mismatch.Err.Error(), "must "):
		return Invalid.Errorf("%.200s %v", field, mismatch.Err)
	case len(mismatch.JSONValue) > 0:
		return Invalid.Errorf("%.200s must be %s, not %.40s", field, typeName(mismatch.GoType), string(mismatch.JSONValue))
	default:
		return Invalid.Errorf("%.200s must be %s, not %s", field, typeName(mismatch.GoType), kindName(mismatch.JSONKind))
	}
}

func typeName(t reflect.Type) string {
	switch {
	case t == nil:
		return "something else"
	case t == reflect.TypeFor[Time]():
		return "a time such as 2026-06-10T12:00:00Z"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a whole number"
	}
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case '"':
		return "a string"
	case '0':
		return "a number"
	case '[':
		return "a list"
	case '{':
		return "an object"
	default:
		return kind.String()
	}
}
