package ingress

import (
	"bytes"
	"errors"
	"io"
	"math/big"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"delta/protocol"
)

// payload is JSON that has been found sound, or one item of it.
type payload struct{ gjson.Result }

func parsePayload(body []byte) (payload, *rejection) {
	// GitHub sends a form unless its hook is set to JSON.
	if form, ok := bytes.CutPrefix(body, []byte("payload=")); ok {
		if text, err := url.QueryUnescape(string(form)); err == nil {
			body = []byte(text)
		}
	}
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if refused := checkJSON(body); refused != nil {
		return payload{}, refused
	}
	return payload{gjson.ParseBytes(body)}, nil
}

// checkJSON forgives what real senders write, such as half a surrogate pair. Its messages quote nothing.
func checkJSON(body []byte) *rejection {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		_, err := decoder.ReadToken()
		depth := decoder.StackDepth()
		switch {
		case errors.Is(err, io.EOF):
			return reject(protocol.IngressBadJSON, protocol.Malformed, "the body is empty; send JSON")
		case err != nil, depth == 0 && len(bytes.Trim(body[decoder.InputOffset():], " \t\r\n")) > 0:
			return reject(protocol.IngressBadJSON, protocol.Malformed, "the body is not JSON after byte %d", decoder.InputOffset())
		case depth > protocol.MaxPayloadDepth:
			return reject(protocol.IngressTooDeep, protocol.Invalid, "the JSON is nested more than %d deep", protocol.MaxPayloadDepth)
		case depth == 0:
			return nil
		}
	}
}

// at follows a dotted path. Each step is escaped, so that none of gjson's own syntax applies.
func (p payload) at(path string) gjson.Result {
	if p.Type != gjson.JSON {
		return gjson.Result{}
	}
	steps := strings.Split(path, ".")
	for i, step := range steps {
		if step == "" {
			return gjson.Result{}
		}
		steps[i] = gjson.Escape(step)
	}
	return p.Get(strings.Join(steps, "."))
}

// value returns the string, number or boolean at a path, and the zero value for anything else.
func (p payload) value(path string) protocol.Value { return scalarOf(p.at(path)) }

func scalarOf(found gjson.Result) protocol.Value {
	switch found.Type {
	case gjson.String:
		return protocol.StringValue(found.Str)
	case gjson.Number, gjson.True, gjson.False:
		return protocol.Value{Text: found.Raw}
	default:
		return protocol.Value{}
	}
}

func (p payload) text(path string) string { return p.value(path).Text }

func (p payload) passes(f protocol.Filter) bool {
	switch f.Op {
	case protocol.Exists:
		return p.at(f.Path).Type != gjson.Null
	case protocol.NotExists:
		return p.at(f.Path).Type == gjson.Null
	case protocol.OneOf:
		value := p.value(f.Path)
		return slices.ContainsFunc(strings.Split(f.Value.Text, ","), func(item string) bool {
			return !value.IsZero() && equal(value, protocol.ParseValue(strings.TrimSpace(item)))
		})
	case protocol.Neq:
		return !equal(p.value(f.Path), f.Value)
	default:
		return equal(p.value(f.Path), f.Value)
	}
}

// equal takes 1 and 1.0 for the same number, and tells apart ids that a float64 would not.
func equal(a, b protocol.Value) bool {
	const longestNumber, precision = 100, 256
	if a == b || a.Quoted || b.Quoted || len(a.Text) > longestNumber {
		return a == b
	}
	x, _, errX := big.ParseFloat(a.Text, 10, precision, big.ToNearestEven)
	y, _, errY := big.ParseFloat(b.Text, 10, precision, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
