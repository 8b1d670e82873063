package harness

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// steps writes what a harness does as readable text. It never fails: a log that cannot be written must not stop the work.
type steps struct{ to io.Writer }

func (s steps) say(text string) {
	if strings.TrimSpace(text) != "" {
		fmt.Fprintln(s.to, strings.TrimRight(text, "\n"))
	}
}

func (s steps) ran(command string) { s.say("$ " + command) }

func (s steps) did(action, object string) { s.say(strings.TrimSpace("> " + action + " " + object)) }

func (s steps) problem(text string) { s.say("! " + text) }

func (s steps) output(text string) { s.indented("  ", text) }

func (s steps) changed(before, after string) {
	s.indented("  - ", before)
	s.indented("  + ", after)
}

func (s steps) indented(prefix, text string) {
	text = strings.TrimRight(text, "\n")
	if text != "" {
		s.say(prefix + strings.ReplaceAll(text, "\n", "\n"+prefix))
	}
}

// called shows a tool call. The harnesses agree on the names of the common arguments.
func (s steps) called(tool string, input gjson.Result) {
	command, path := input.Get("command").String(), input.Get("file_path").String()
	switch {
	case command != "" && (tool == "Bash" || tool == "run_shell_command"):
		s.ran(command)
	case path != "":
		s.did(tool, path)
		s.changed(input.Get("old_string").String(), input.Get("new_string").String()+input.Get("content").String())
	default:
		s.did(tool, input.Raw)
	}
}

// textOf returns content that is a string or a list of blocks, with a placeholder for what is not text.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var parts []string
	for _, block := range content.Array() {
		text := block.Get("text")
		if text.Exists() {
			parts = append(parts, text.String())
		} else {
			parts = append(parts, "["+block.Get("type").String()+"]")
		}
	}
	return strings.Join(parts, "\n")
}

// maxLine is far above the longest event, which holds a picture or a whole file. A longer line is passed on in pieces.
const maxLine = 32 << 20

// lineWriter calls a function with each line that is written to it.
type lineWriter struct {
	each    func(line string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		w.partial = append(w.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.partial) > maxLine {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.each(strings.TrimRight(string(w.partial), "\r\n"))
		w.partial = w.partial[:0]
	}
}

// tailBytes is far more than a summary shows, so that a private key which ends in the part shown can be masked whole.
const tailBytes = 32 << 10

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if len(t.text) > 2*tailBytes {
		t.text = bytes.Clone(t.text[len(t.text)-tailBytes:])
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.text), ""))
}

// fanOut writes to each of its writers, whatever the others do. Those that share a lock take turns.
type fanOut struct {
	mu      *sync.Mutex
	writers []io.Writer
}

func (f fanOut) Write(p []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, w := range f.writers {
		if w != nil {
			_, _ = w.Write(p)
		}
	}
	return len(p), nil
}
