package runner

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"delta/protocol"
	"delta/protocol/credential"
)

const (
	// tailBytes is far more than is ever shown, so that a private key which ends in the part shown is masked whole.
	tailBytes = 32 << 10
	showEvery = 250 * time.Millisecond
)

// tail keeps the end of what a command prints.
type tail struct {
	mu    sync.Mutex
	text  []byte
	grown chan struct{}
}

func newTail() *tail { return &tail{grown: make(chan struct{}, 1)} }

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.text = append(t.text, p...); len(t.text) > 2*tailBytes {
		t.text = slices.Delete(t.text, 0, len(t.text)-tailBytes)
	}
	select {
	case t.grown <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	text := string(t.text)
	t.mu.Unlock()
	return readable(text)
}

// end returns the last characters, marked if there were more.
func (t *tail) end(most int) string {
	text := []rune(t.String())
	if len(text) <= most {
		return string(text)
	}
	return "…" + string(text[len(text)-most+1:])
}

// show sends the last lines to the console whenever there are new ones, until ctx ends.
func (t *tail) show(ctx context.Context, daemon protocol.Invoker, fence protocol.Fence) {
	for {
		select {
		case <-t.grown:
		case <-ctx.Done():
			return
		}
		lines := strings.Split(t.String(), "\n")
		// The next output replaces one that was lost.
		_, _ = protocol.OutputShow.Call(ctx, daemon, protocol.NewOutput{Fence: fence, Lines: lines[max(len(lines)-protocol.MaxOutputLines, 0):]})
		select {
		case <-time.After(showEvery):
		case <-ctx.Done():
		}
	}
}

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\x1b\\[[0-?]*[ -/]*[@-~]|\x1b\\][^\a\x1b\n]*(\a|\x1b\\\\)")
})

// readable returns output as a terminal would leave it, without colours, earlier states of a progress bar, or credentials.
func readable(output string) string {
	lines := strings.Split(escapeSequence().ReplaceAllString(output, ""), "\n")
	for i, line := range lines {
		line = strings.TrimRight(line, "\r")
		lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
	}
	masked, _ := credential.Mask(protocol.Printable(strings.Join(lines, "\n")))
	return strings.TrimSpace(masked)
}

// echo passes a command's output on. With a prefix, it passes whole lines, so that those of several jobs do not mix.
// It never fails, so that the output is still kept when it cannot be shown.
type echo struct {
	to      io.Writer
	mu      *sync.Mutex // of the writer
	prefix  string
	partial []byte
}

func (e *echo) Write(p []byte) (int, error) {
	if e.prefix == "" {
		e.send(p)
		return len(p), nil
	}
	for line := range bytes.Lines(p) {
		if e.partial = append(e.partial, line...); line[len(line)-1] == '\n' || len(e.partial) > tailBytes {
			e.flush()
		}
	}
	return len(p), nil
}

func (e *echo) flush() {
	if len(e.partial) > 0 {
		e.send(slices.Concat([]byte(e.prefix), bytes.TrimSuffix(e.partial, []byte("\n")), []byte("\n")))
		e.partial = e.partial[:0]
	}
}

func (e *echo) send(p []byte) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, _ = e.to.Write(p)
}
