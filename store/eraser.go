package store

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"delta/protocol"
)

// eraser takes one text out of values.
type eraser struct {
	spellings []string
	// ownNames says that the member names of the JSON are Delta's, and must stay with what they give structure to.
	ownNames bool
}

func newEraser(text string, ownNames bool) eraser { return eraser{spellingsOf(text), ownNames} }

// spellingsOf returns a text as it is given, and with each kind of line end.
func spellingsOf(text string) []string {
	unix := strings.ReplaceAll(text, "\r\n", "\n")
	return slices.Compact([]string{strings.ReplaceAll(unix, "\n", "\r\n"), text, unix})
}

func (e eraser) fromText(value string) string {
	for _, spelling := range e.spellings {
		value = strings.ReplaceAll(value, spelling, protocol.ErasedMark)
	}
	return value
}

// fromJSON works on decoded strings, so that the result is still JSON. A value that is not JSON is taken as text.
func (e eraser) fromJSON(value string) string {
	var out strings.Builder
	if e.copyValue(jsontext.NewEncoder(&out), jsontext.NewDecoder(strings.NewReader(value))) != nil {
		return e.fromText(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (e eraser) copyValue(to *jsontext.Encoder, from *jsontext.Decoder) error {
	token, err := from.ReadToken()
	if err != nil {
		return err
	}
	switch kind := token.Kind(); {
	case kind == '{' || kind == '[':
		return e.copyContents(to, from, token)
	case kind == '"' || kind == '0' && !e.ownNames:
		if fresh := e.fromText(token.String()); fresh != token.String() {
			token = jsontext.String(fresh)
		}
	}
	return to.WriteToken(token)
}

func (e eraser) copyContents(to *jsontext.Encoder, from *jsontext.Decoder, opening jsontext.Token) error {
	isObject, names := opening.Kind() == '{', map[string]bool{}
	err := to.WriteToken(opening)
	for err == nil && from.PeekKind() != '}' && from.PeekKind() != ']' {
		if isObject {
			err = e.copyMember(to, from, names)
		} else {
			err = e.copyValue(to, from)
		}
	}
	if err != nil {
		return err
	}
	return e.copyValue(to, from)
}

// copyMember drops a member whose name, once erased, repeats an earlier one.
func (e eraser) copyMember(to *jsontext.Encoder, from *jsontext.Decoder, names map[string]bool) error {
	token, err := from.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	if !e.ownNames {
		name = e.fromText(name)
	}
	if names[name] {
		return from.SkipValue()
	}
	names[name] = true
	if err := to.WriteToken(jsontext.String(name)); err != nil || !e.ownNames || !structural(name) {
		return cmp.Or(err, e.copyValue(to, from))
	}
	value, err := from.ReadValue()
	return cmp.Or(err, to.WriteValue(value))
}
