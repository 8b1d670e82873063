package credential

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// FindNamed is [Find] for a value that has a name, such as a member of a JSON object. The name may show what it is.
func FindNamed(name, value string) []Finding {
	prefix := name + "="
	var found []Finding
	for _, f := range Find(prefix + value) {
		if f.End > len(prefix) {
			f.Start = max(f.Start-len(prefix), 0)
			f.End = f.End - len(prefix)
			found = append(found, f)
		}
	}
	return found
}

// MaskJSON masks the credentials of a known shape in the strings of a JSON value, but for the members named in exact.
func MaskJSON(value []byte, exact ...string) ([]byte, error) {
	if len(Find(string(value))) == 0 {
		return value, nil
	}
	return RewriteJSON(value, exact, func(name, text string) string { return Replace(text, FindNamed(name, text)) })
}

// RewriteJSON passes each string of a JSON value through rewrite, with its member's name if it has one. Names pass
// through it too. The values of the members named in exact stay. If no string changes, neither does the spelling.
func RewriteJSON(value []byte, exact []string, rewrite func(name, text string) string) ([]byte, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var rewritten []byte
	var name string
	done := 0
	for {
		if decoder.PeekKind() != '"' {
			name = ""
			_, err := decoder.ReadToken()
			if errors.Is(err, io.EOF) {
				return append(rewritten, value[done:]...), nil
			}
			if err != nil {
				return nil, err
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		unquoted, _ := jsontext.AppendUnquote(nil, quoted) // fails only to say that it replaced bytes that are not UTF-8
		text := string(unquoted)
		if fresh := rewrite(name, text); fresh != text {
			end := int(decoder.InputOffset())
			rewritten = append(rewritten, value[done:end-len(quoted)]...)
			rewritten, _ = jsontext.AppendQuote(rewritten, fresh) // as above
			done = end
		}
		name = ""
		if container, members := decoder.StackIndex(decoder.StackDepth()); container == '{' && members%2 == 1 {
			name = text
		}
		if slices.Contains(exact, name) {
			name = ""
			if err := decoder.SkipValue(); err != nil {
				return nil, err
			}
		}
	}
}
