package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// CallersJSON redacts the strings, numbers and member names of a JSON text, which stays JSON. A member whose name then
// repeats an earlier one is dropped. A text that is not JSON is taken as plain.
func (r Redactor) CallersJSON(in string) string { return r.json(in, false) }

// OwnJSON is [Redactor.CallersJSON] for JSON that Delta decodes into its own types. It leaves what gives that its
// structure: numbers, Delta's member names, and the ids, times and fixed words of the members that hold those.
func (r Redactor) OwnJSON(in string) string { return r.json(in, true) }

func (r Redactor) json(in string, own bool) string {
	if !r.Holds(in) {
		return in
	}
	var out strings.Builder
	c := jsonCopy{
		Redactor: r,
		own:      own,
		from:     jsontext.NewDecoder(strings.NewReader(in), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		to:       jsontext.NewEncoder(&out, jsontext.AllowInvalidUTF8(true)),
	}
	if err := c.value(false); err != nil {
		return r.Text(in)
	}
	if !c.changed {
		return in
	}
	return strings.TrimSuffix(out.String(), "\n")
}

type jsonCopy struct {
	Redactor
	own     bool
	from    *jsontext.Decoder
	to      *jsontext.Encoder
	changed bool
}

// isWord matches what could be one of Delta's names, ids or times.
var isWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z0-9_.]+|[0-9TZ:.+-]+)$`) })

func (c *jsonCopy) redact(text string, keepWord bool) string {
	if keepWord && isWord().MatchString(text) {
		return text
	}
	redacted := c.Text(text)
	if redacted != text {
		c.changed = true
	}
	return redacted
}

func (c *jsonCopy) value(keepWords bool) error {
	token, err := c.from.ReadToken()
	if err != nil {
		return err
	}
	kind := token.Kind()
	if kind == '"' || kind == '0' && !c.own {
		if redacted := c.redact(token.String(), keepWords); redacted != token.String() {
			token = jsontext.String(redacted)
		}
	}
	if err := c.to.WriteToken(token); err != nil {
		return err
	}
	switch kind {
	case '{':
		return c.members()
	case '[':
		return c.elements(keepWords)
	}
	return nil
}

func (c *jsonCopy) elements(keepWords bool) error {
	for c.from.PeekKind() != ']' {
		if err := c.value(keepWords); err != nil {
			return err
		}
	}
	return c.value(false)
}

func (c *jsonCopy) members() error {
	seen := map[string]bool{}
	for c.from.PeekKind() != '}' {
		if err := c.member(seen); err != nil {
			return err
		}
	}
	return c.value(false)
}

func (c *jsonCopy) member(seen map[string]bool) error {
	token, err := c.from.ReadToken()
	if err != nil {
		return err
	}
	name := c.redact(token.String(), c.own)
	if seen[name] {
		c.changed = true
		return c.from.SkipValue()
	}
	seen[name] = true
	if err := c.to.WriteToken(jsontext.String(name)); err != nil {
		return err
	}
	return c.value(c.own && holdsWords(name))
}

// holdsWords reports whether a member of Delta's own JSON holds ids, hashes, times or words of a fixed vocabulary.
func holdsWords(member string) bool {
	switch member {
	case "id", "ids", "project", "rule", "recurrence", "destination", "superseded_by", "source", "source_ingress", "source_recurrence",
		"kind", "type", "event", "status", "state", "handoff_state", "role", "operation", "check", "verdict", "op", "field", "fields",
		"scheme", "policy", "place":
		return true
	}
	return slices.ContainsFunc([]string{"_id", "_at", "_hash", "sha256"}, func(end string) bool { return strings.HasSuffix(member, end) })
}
