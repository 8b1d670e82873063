package connect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"delta/protocol"
)

const blanks = " \t\n"

// document is a JSON object under edit. Every byte outside an edit stays, comments included. The first error sticks.
// A path is member names and list indexes between dots, in which -1 is the place after a list's end.
// A backslash makes the next character part of a name.
type document struct {
	original, indent string
	root             hujson.Value
	plain            string // root without its comments
	edited           bool
	err              error
}

func parseJSON(text string, comments bool) *document {
	d := &document{original: text, indent: indentOf(text)}
	text = strings.TrimRight(text, blanks)
	if text == "" {
		text = "{}"
	}
	var looseErr error
	d.root, looseErr = hujson.Parse([]byte(text + "\n"))
	if looseErr == nil {
		d.refresh()
	}
	if comments && looseErr != nil {
		d.err = fmt.Errorf("it is not JSON: %s", strings.TrimPrefix(looseErr.Error(), "hujson: "))
		return d
	}
	if comments {
		text = d.plain // which has the same lines
	}
	var whole jsontext.Value
	err := json.Unmarshal([]byte(text), &whole, jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + strings.Count(text[:min(int(syntax.ByteOffset), len(text))], "\n")
		d.err = fmt.Errorf("line %d is not plain JSON, which has no comments and no trailing commas: %w", line, syntax.Err)
		if comments {
			d.err = fmt.Errorf("line %d is not JSON: %w", line, syntax.Err)
		}
	} else if err != nil || looseErr != nil || whole.Kind() != '{' {
		d.err = errors.New("it does not hold a JSON object")
	}
	return d
}

// indentOf returns what comes before the first member that is indented.
func indentOf(text string) string {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, " \t"); rest != line && strings.HasPrefix(rest, `"`) {
			return strings.TrimSuffix(line, rest)
		}
	}
	return "  "
}

func (d *document) refresh() {
	standard := d.root.Clone()
	standard.Standardize()
	d.plain = standard.String()
}

func (d *document) get(path string) gjson.Result { return gjson.Get(d.plain, path) }

func (d *document) find(steps []string) *hujson.Value {
	var pointer strings.Builder
	for _, step := range steps {
		pointer.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step))
	}
	return d.root.Find(pointer.String())
}

func splitPath(path string) []string {
	steps := []string{""}
	escaped := false
	for _, r := range path {
		switch {
		case r == '\\' && !escaped:
			escaped = true
		case r == '.' && !escaped:
			steps = append(steps, "")
		default:
			steps[len(steps)-1] += string(r)
			escaped = false
		}
	}
	return steps
}

func joinPath(steps []string) string {
	escaped := make([]string, len(steps))
	for i, step := range steps {
		escaped[i] = gjson.Escape(step)
	}
	return strings.Join(escaped, ".")
}

// enclosing lists the containers around a path, the innermost first.
func enclosing(path string) []string {
	steps := splitPath(path)
	var paths []string
	for end := len(steps) - 1; end > 0; end-- {
		paths = append(paths, joinPath(steps[:end]))
	}
	return paths
}

// expectObjects is [document.expect] for a path and those around it.
func (d *document) expectObjects(path string) {
	for _, object := range append(enclosing(path), path) {
		d.expect(object, "an object", gjson.Result.IsObject)
	}
}

// expect refuses a value that an edit would destroy.
func (d *document) expect(path, what string, is func(gjson.Result) bool) {
	if value := d.get(path); d.err == nil && value.Type != gjson.Null && !is(value) {
		d.err = fmt.Errorf("its %q is not %s", path, what)
	}
}

// set also makes the objects on the way that are missing or null.
func (d *document) set(path string, value any) {
	encoded, err := protocol.Marshal(value)
	d.err = cmp.Or(d.err, err)
	if d.err != nil || sameJSON(d.get(path).Raw, string(encoded)) {
		return
	}
	steps := splitPath(path)
	last := len(steps) - 1
	parent := d.find(steps[:last])
	if parent == nil || parent.Value.Kind() == 'n' {
		d.set(joinPath(steps[:last]), map[string]any{steps[last]: value})
		return
	}
	outer := strings.Repeat(d.indent, last)
	text := jsontext.Value(encoded)
	indentErr := text.Indent(jsontext.WithIndentPrefix(outer+d.indent), jsontext.WithIndent(d.indent))
	added, err := hujson.Parse(bytes.TrimSpace(text))
	d.err = cmp.Or(indentErr, err)
	if d.err != nil {
		return
	}
	if old := d.find(steps); old != nil {
		old.Value = added.Value
	} else {
		appendItem(parent, steps[last], added.Value, outer, d.indent)
	}
	d.edited = true
	d.refresh()
}

func (d *document) setIfMissing(path string, value any) {
	if !d.get(path).Exists() {
		d.set(path, value)
	}
}

// add appends to a list, which it makes if there is none.
func (d *document) add(list string, value any) {
	if d.get(list).IsArray() {
		d.set(list+".-1", value)
	} else {
		d.set(list, []any{value})
	}
}

func sameJSON(a, b string) bool {
	first, second := jsontext.Value(a), jsontext.Value(b)
	return first.Canonicalize() == nil && second.Canonicalize() == nil && slices.Equal(first, second)
}

// remove deletes a value, and then the given containers around it for as long as they hold nothing, not even a comment.
func (d *document) remove(path string, containers ...string) {
	if d.err != nil || !d.get(path).Exists() {
		return
	}
	steps := splitPath(path)
	last := len(steps) - 1
	removeItem(d.find(steps[:last]), steps[last])
	d.edited = true
	d.refresh()
	if len(containers) == 0 {
		return
	}
	if items, closing := itemsOf(d.find(splitPath(containers[0]))); len(items) == 0 && closing.IsStandard() {
		d.remove(containers[0], containers[1:]...)
	}
}

func (d *document) result() (string, error) {
	if d.err != nil || !d.edited {
		return d.original, d.err
	}
	return d.root.String(), nil
}
