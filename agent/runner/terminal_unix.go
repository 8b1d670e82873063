//go:build unix

package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"delta/agent/runner/sandbox"
)

// runOnOwnTerminal gives a command a new pseudo-terminal, and relays between that and the person's.
func runOnOwnTerminal(ctx context.Context, policy sandbox.Policy, args []string, keys, screen *os.File) error {
	if !term.IsTerminal(int(keys.Fd())) {
		return errors.New("a shell needs a terminal")
	}
	outer, inner, err := pty.Open()
	if err != nil {
		return err
	}
	defer outer.Close()
	defer inner.Close()
	defer followSize(keys, outer)()

	cooked, err := term.MakeRaw(int(keys.Fd()))
	if err != nil {
		return err
	}
	defer func() { _ = term.Restore(int(keys.Fd()), cooked) }()

	go func() { _, _ = io.Copy(outer, keys) }() // a read of the keys cannot be ended, so nothing waits for it
	shown := make(chan struct{})
	go func() {
		defer close(shown)
		_, _ = io.Copy(&controlStringFilter{to: screen}, outer) // it ends with an error once the other end is closed
	}()

	err = policy.Run(ctx, sandbox.Command{Args: args, Stdin: inner, Stdout: inner, Stderr: inner, OwnTerminal: true})
	_ = inner.Close()
	select {
	case <-shown:
	case <-time.After(time.Second):
	}
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil // a shell ends with the status of whatever was typed last
	}
	return err
}

func followSize(from, to *os.File) (stop func()) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	_ = pty.InheritSize(from, to)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for range resized {
			_ = pty.InheritSize(from, to)
		}
	}()
	return func() {
		signal.Stop(resized)
		close(resized)
		<-ended
	}
}

// controlStringFilter lets a program draw, but not send the control strings by which a terminal reads and writes the
// clipboard, moves files or passes commands on. Without its opening, such a string is mere text.
type controlStringFilter struct {
	to       io.Writer
	held     byte // a first byte of what may be an opening
	inString bool
}

func (f *controlStringFilter) Write(output []byte) (int, error) {
	const escape, bell, c1Lead = 0x1b, 0x07, 0xc2
	passed := make([]byte, 0, len(output)+1)
	for _, b := range output {
		held := f.held
		f.held = 0
		switch {
		case held == escape && (b == ']' || b == 'P' || b == '_' || b == '^' || b == 'X' || b == 'k'):
			f.inString = true
		case held == escape && b == '\\', held == c1Lead && b >= 0x80 && b <= 0x9f:
			f.inString = false
		case b == escape, b == c1Lead:
			f.held = b
		case held == escape && (b < ' ' || b > '~'): // a terminal would pass over it, and take the next byte for the opening
		case held == escape:
			f.inString = false
			passed = append(passed, held, b)
		case f.inString:
			f.inString = b != bell && b != '\n'
		case held != 0:
			passed = append(passed, held, b)
		default:
			passed = append(passed, b)
		}
	}
	_, err := f.to.Write(passed)
	return len(output), err
}
