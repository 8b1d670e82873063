package protocol

import (
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is a JSON string, number or boolean that a condition or a filter compares with. The zero Value is absent.
type Value struct {
	Text   string // a string's content, or a number or boolean as JSON spells it
	Quoted bool   // it is a string
}

// StringValue returns a string as a [Value].
func StringValue(text string) Value { return Value{Text: text, Quoted: true} }

// NumberValue returns a number as a [Value].
func NumberValue(n int) Value { return Value{Text: strconv.Itoa(n)} }

// ParseValue reads what a person typed: a JSON string, number or boolean, or else bare text.
func ParseValue(text string) (value Value) {
	if Unmarshal([]byte(text), &value) != nil || value.IsZero() && text != "" {
		return StringValue(text)
	}
	return value
}

// IsZero reports whether the value is absent.
func (v Value) IsZero() bool { return v == Value{} }

// String is the form that [ParseValue] reads. A string is quoted only where it would be read as something else.
func (v Value) String() string {
	if ParseValue(v.Text) == v {
		return v.Text
	}
	quoted, _ := jsontext.AppendQuote(nil, v.Text) // fails only to say that it replaced bytes that are not UTF-8
	return string(quoted)
}

// MarshalJSONTo writes the value, or null.
func (v Value) MarshalJSONTo(enc *jsontext.Encoder) error {
	switch {
	case v.Quoted:
		return enc.WriteToken(jsontext.String(v.Text))
	case v.IsZero():
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteValue(jsontext.Value(v.Text))
}

// UnmarshalJSONFrom reads anything but a list or an object.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch kind := token.Kind(); kind {
	case 'n':
		*v = Value{}
	case '[', '{':
		return fmt.Errorf("must be a string, a number, true or false, not %s", kindName(kind))
	default:
		*v = Value{Text: token.String(), Quoted: kind == '"'}
	}
	return nil
}
