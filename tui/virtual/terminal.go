// Package virtual is a terminal with nobody at it: a pseudo-terminal, and an emulator that answers its queries.
// Tests, screenshots and benchmarks drive the console through one.
package virtual

import (
	"context"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Keys that are not letters, as a terminal sends them.
const (
	Enter  = "\r"
	Escape = "\x1b"
	Tab    = "\t"
	Down   = "\x1b[B"
	Right  = "\x1b[C"
	Submit = "\x13" // ctrl+s
)

// Terminal is safe for concurrent use.
type Terminal struct {
	// TTY is the program's end.
	TTY    *os.File
	master *os.File

	mu       sync.Mutex
	emulator *vt.Emulator
	received strings.Builder
	tap      func([]byte)
	changed  chan struct{}
}

// Open returns a terminal of the given size and background.
func Open(width, height int, background color.Color) (*Terminal, error) {
	master, tty, err := pty.Open()
	if err != nil {
		return nil, err
	}
	t := &Terminal{TTY: tty, master: master, emulator: vt.NewEmulator(width, height), changed: make(chan struct{})}
	t.emulator.SetBackgroundColor(background)
	go func() { _, _ = io.Copy(master, t.emulator) }() // the emulator's answers
	go func() { _, _ = io.Copy(screen{t}, master) }()
	return t, t.Resize(width, height)
}

type screen struct{ *Terminal }

func (s screen) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tap != nil {
		s.tap(output)
		return len(output), nil
	}
	close(s.changed)
	s.changed = make(chan struct{})
	s.received.Write(output)
	return s.emulator.Write(output)
}

// Start runs a program on the terminal, as one with 24-bit colour unless env says otherwise.
func (t *Terminal) Start(command *exec.Cmd, env ...string) error {
	command.Stdin, command.Stdout, command.Stderr = t.TTY, t.TTY, t.TTY
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	command.Env = append(command.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor", "NO_COLOR=", "CI=")
	command.Env = append(command.Env, env...)
	return command.Start()
}

// Close ends the terminal.
func (t *Terminal) Close() {
	_ = t.TTY.Close()
	_ = t.master.Close()
	if answers, ok := t.emulator.InputPipe().(io.Closer); ok {
		_ = answers.Close()
	}
}

// Resize changes the size. Only a program that Start ran is told.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	return pty.Setsize(t.master, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Type sends keys.
func (t *Terminal) Type(keys string) error {
	_, err := t.master.WriteString(keys)
	return err
}

// Tap sends all further output to a function instead of the emulator, which is too slow to time frames with.
func (t *Terminal) Tap(see func([]byte)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tap = see
}

// Text is what the screen shows.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Cells is what the screen shows, row by row, with its colours.
func (t *Terminal) Cells() [][]uv.Cell {
	t.mu.Lock()
	defer t.mu.Unlock()
	rows := make([][]uv.Cell, t.emulator.Height())
	for y := range rows {
		for x := range t.emulator.Width() {
			rows[y] = append(rows[y], *t.emulator.CellAt(x, y))
		}
	}
	return rows
}

// Received is every byte that the program has sent.
func (t *Terminal) Received() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.received.String()
}

// Await returns once the condition holds. It tests it again whenever the program has sent something.
func (t *Terminal) Await(ctx context.Context, holds func() bool) error {
	for {
		t.mu.Lock()
		changed := t.changed
		t.mu.Unlock()
		if holds() {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("%w; the screen shows:\n%s", ctx.Err(), t.Text())
		}
	}
}

// AwaitText returns once the screen shows all the texts at one time.
func (t *Terminal) AwaitText(ctx context.Context, texts ...string) error {
	err := t.Await(ctx, func() bool {
		shown := t.Text()
		for _, text := range texts {
			if !strings.Contains(shown, text) {
				return false
			}
		}
		return true
	})
	if err != nil {
		return fmt.Errorf("waiting for %q: %w", texts, err)
	}
	return nil
}
