package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"syscall"

	"delta/protocol"
	"delta/protocol/credential"
)

// longestLine is how much of an unfinished line is held back.
const longestLine = 64 << 10

var escapeSequence = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("\x1b\\[[0-?]*[ -/]*[@-~]|\x1b\\][^\a\x1b\n]*(\a|\x1b\\\\)")
})

// readable returns output as a terminal would leave it, without colours, earlier states of a progress bar, or credentials.
func readable(output string) string {
	if strings.Contains(output, "\x1b") {
		output = escapeSequence().ReplaceAllString(output, "")
	}
	if strings.Contains(output, "\r") {
		lines := strings.Split(output, "\n")
		for i, line := range lines {
			line = strings.TrimRight(line, "\r")
			lines[i] = line[strings.LastIndexByte(line, '\r')+1:]
		}
		output = strings.Join(lines, "\n")
	}
	masked, _ := credential.Mask(protocol.Storable(output))
	return masked
}

// echo passes a command's output on. For a terminal or several jobs it passes whole lines, so that they can be made
// harmless and do not mix. It never fails, so that the output is still kept when it cannot be shown.
type echo struct {
	runner  *runner
	to      io.Writer
	prefix  string
	partial []byte
}

func (r *runner) echo(to io.Writer, task int64) *echo {
	e := &echo{runner: r, to: to}
	if r.Jobs > 1 {
		e.prefix = fmt.Sprintf("[%d] ", task)
	}
	return e
}

func (e *echo) Write(p []byte) (int, error) {
	e.runner.printing.Lock()
	defer e.runner.printing.Unlock()
	if e.prefix == "" && !e.runner.OnTerminal {
		e.send(p)
		return len(p), nil
	}
	e.partial = append(e.partial, p...)
	whole := bytes.LastIndexByte(e.partial, '\n') + 1
	if len(e.partial)-whole > longestLine {
		whole = len(e.partial)
	}
	e.sendLines(whole)
	return len(p), nil
}

func (e *echo) flush() {
	e.runner.printing.Lock()
	defer e.runner.printing.Unlock()
	e.sendLines(len(e.partial))
}

func (e *echo) sendLines(size int) {
	if size == 0 {
		return
	}
	text := string(e.partial[:size])
	e.partial = append(e.partial[:0], e.partial[size:]...)
	if e.runner.OnTerminal {
		text = protocol.Printable(readable(text))
	}
	var lines bytes.Buffer
	for line := range strings.Lines(text) {
		lines.WriteString(e.prefix)
		lines.WriteString(strings.TrimSuffix(line, "\n"))
		lines.WriteByte('\n')
	}
	e.send(lines.Bytes())
}

func (e *echo) send(p []byte) {
	_, err := e.to.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		e.runner.interrupt()
	}
}
