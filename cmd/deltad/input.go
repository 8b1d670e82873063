package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"delta/protocol"
)

var errNoInput = usageError("standard input ended, or gave an empty line, where a passphrase was expected")

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// interruptible returns when ctx ends, although the read goes on: the process is about to exit.
func interruptible(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (a *app) readLine(ctx context.Context) (string, error) {
	return interruptible(ctx, func() (string, error) {
		line, err := a.stdin.ReadSlice('\n')
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			return "", usageError("a line of standard input has more than %d bytes", len(line))
		case errors.Is(err, io.EOF):
			err = nil
		}
		return strings.TrimRight(strings.TrimPrefix(string(line), "\ufeff"), "\r\n"), err
	})
}

// readText reads a file, or standard input for "-". The text is UTF-8, or what its byte-order mark says.
func (a *app) readText(ctx context.Context, path string, mostBytes int) (string, error) {
	from, name := io.Reader(a.stdin), "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = file.Close() }()
		from, name = file, path
	}
	return interruptible(ctx, func() (string, error) {
		text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), int64(mostBytes)+1))
		if len(text) > mostBytes {
			return "", protocol.TooLarge.Errorf("%s is larger than the limit of %d bytes", name, mostBytes)
		}
		return string(text), err
	})
}

// readSecret asks on the terminal without echo. With no terminal it takes the next line of standard input.
func (a *app) readSecret(ctx context.Context, prompt string) (secret string, err error) {
	if isTerminal(os.Stdin) {
		secret, err = readUnechoed(ctx, prompt)
	} else {
		secret, err = a.readLine(ctx)
	}
	if err != nil {
		return "", err
	}
	if secret == "" {
		return "", errNoInput
	}
	return secret, nil
}

// askSecret signs in first, so that a script always gives the passphrase on the first line. A secret is never an
// argument, which other users and the shell's history could see.
func (a *app) askSecret(ctx context.Context, least protocol.Role, prompt string) (string, error) {
	if _, err := a.client(ctx, least); err != nil {
		return "", err
	}
	secret, err := a.readSecret(ctx, prompt)
	if errors.Is(err, errNoInput) {
		err = usageError("%s was expected on the next line of standard input", strings.ToLower(prompt))
	}
	return secret, err
}

type secretAsker = func(context.Context) (string, error)

// secretFlag adds --ask-secret, and returns a function that asks if it was given.
func (a *app) secretFlag(cmd *cobra.Command, least protocol.Role, prompt, help string) secretAsker {
	ask := cmd.Flags().Bool("ask-secret", false, help)
	return func(ctx context.Context) (string, error) {
		if !*ask {
			return "", nil
		}
		return a.askSecret(ctx, least, prompt)
	}
}

func readUnechoed(ctx context.Context, prompt string) (string, error) {
	terminal := int(os.Stdin.Fd())
	before, err := term.MakeRaw(terminal) // before the prompt, so that nothing typed after it is echoed
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(terminal, before) }()
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stderr}, "")
	secret, err := interruptible(ctx, func() (string, error) { return editor.ReadPassword(prompt + ": ") })
	if errors.Is(err, io.EOF) { // Ctrl-C or Ctrl-D
		fmt.Fprint(os.Stderr, "\r\n")
		return "", context.Canceled
	}
	return secret, err
}

// newPassphrase asks twice on a terminal, where a typing mistake cannot be seen.
func (a *app) newPassphrase(ctx context.Context, prompt string) (string, error) {
	passphrase, err := a.readSecret(ctx, prompt)
	if err != nil {
		return "", err
	}
	if err := protocol.CheckPassphrase(passphrase); err != nil {
		return "", err
	}
	if !isTerminal(os.Stdin) {
		return passphrase, nil
	}
	again, err := a.readSecret(ctx, "The same again")
	if err != nil {
		return "", err
	}
	if again != passphrase {
		return "", usageError("the two passphrases differ; nothing was changed")
	}
	return passphrase, nil
}

type confirmer = func(ctx context.Context, question string) error

// confirmation adds --yes to a command, and returns a function that asks unless it was given. With no terminal there is
// nobody to ask, so --yes is required.
func (a *app) confirmation(cmd *cobra.Command) confirmer {
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask for confirmation")
	return func(ctx context.Context, question string) error {
		if *yes {
			return nil
		}
		if !isTerminal(os.Stdin) {
			return usageError("%s Confirm with --yes", question)
		}
		fmt.Fprint(os.Stderr, protocol.PrintableLine(question), " [y/N] ")
		answer, err := a.readLine(ctx)
		answer = strings.ToLower(strings.TrimSpace(answer))
		if err != nil || answer == "y" || answer == "yes" {
			return err
		}
		return errors.New("nothing was changed")
	}
}
