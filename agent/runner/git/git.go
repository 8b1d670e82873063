// Package git runs git so that no hook, filter, merge driver or other program that a repository supplies runs with it.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Process is one program to run to its end.
type Process struct {
	Args           []string
	Dir            string
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Git is a place and a manner in which to run git.
type Git struct {
	dir     string
	env     []string
	options []string
	launch  func(context.Context, Process) error
}

// Error is a git command that failed.
type Error struct {
	Command   string
	Complaint string // its standard error
	Cause     error
}

func (e *Error) Error() string {
	if e.Complaint == "" {
		return fmt.Sprintf("%s: %v", e.Command, e.Cause)
	}
	return fmt.Sprintf("%s: %s", e.Command, e.Complaint)
}

func (e *Error) Unwrap() error { return e.Cause }

// SaidNo reports whether git exited with 1, which is how its queries say no.
func SaidNo(err error) bool {
	var exit interface{ ExitCode() int }
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// At runs git in a folder, with the person's settings and credentials.
func At(dir string) Git {
	env := slices.DeleteFunc(os.Environ(), NamesRepository)
	return Git{dir: dir, env: slices.Concat(env, commonEnv), options: commonOptions, launch: launch}
}

// Isolated runs git in a folder with no settings but the repository's own. The process is started by start.
func Isolated(dir string, env []string, start func(context.Context, Process) error) Git {
	return Git{dir: dir, env: slices.Concat(withoutGit(env), commonEnv, isolatedEnv), options: commonOptions, launch: start}
}

// WithEnv adds NAME=value pairs to the environment.
func (g Git) WithEnv(pairs ...string) Git {
	g.env = slices.Concat(g.env, pairs)
	return g
}

// WithSettings adds key=value settings, which override those in files.
func (g Git) WithSettings(settings ...string) Git {
	g.options = slices.Concat(g.options, asOptions(settings...))
	return g
}

// WithoutFilters switches off the clean and smudge filters, for commands that read or write the files of a checkout.
func (g Git) WithoutFilters(ctx context.Context) (Git, error) {
	keys, err := g.Run(ctx, "config", "--null", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !SaidNo(err) {
		return Git{}, err
	}
	g.options = slices.Clone(g.options)
	for _, key := range Fields(keys) {
		// Unlike -c, this takes a filter whose name has "=" in it.
		g.options = append(g.options, "--config-env="+key+"=DELTA_NO_FILTER")
	}
	return g.WithEnv("DELTA_NO_FILTER="), nil
}

// Run returns what git prints, less the last line's end. It does so even when git fails.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	return g.Feed(ctx, "", args...)
}

// Do is Run for a command whose output is of no use.
func (g Git) Do(ctx context.Context, args ...string) error {
	return g.Stream(ctx, nil, nil, args...)
}

// Feed is Run with standard input.
func (g Git) Feed(ctx context.Context, input string, args ...string) (string, error) {
	var out strings.Builder
	err := g.Stream(ctx, strings.NewReader(input), &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Stream runs git on a reader and a writer, either of which may be nil.
func (g Git) Stream(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	return g.start(ctx, "git "+args[0], slices.Concat([]string{"git"}, g.options, args), in, out)
}

// Script runs a shell script in which git has these settings, and variables have the given values.
func (g Git) Script(ctx context.Context, name, script string, variables map[string]string) (string, error) {
	var text strings.Builder
	text.WriteString("set -eu\ngit() { command git")
	for _, option := range g.options {
		text.WriteString(" " + quote(option))
	}
	text.WriteString(" \"$@\"; }\n")
	for variable, value := range variables {
		text.WriteString(variable + "=" + quote(value) + "\n")
	}
	// The script comes on standard input, where it may be of any size, so its commands must not read that.
	text.WriteString("{\n" + script + "\n} </dev/null\n")
	var out strings.Builder
	err := g.start(ctx, name, []string{"sh"}, strings.NewReader(text.String()), &out)
	return out.String(), err
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

func (g Git) start(ctx context.Context, name string, args []string, in io.Reader, out io.Writer) error {
	var complaint complaints
	err := g.launch(ctx, Process{Args: args, Dir: g.dir, Env: g.env, Stdin: in, Stdout: out, Stderr: &complaint})
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return &Error{Command: name, Cause: ctx.Err()}
	}
	return &Error{Command: name, Complaint: hideCredentials(string(bytes.TrimSpace(complaint.text))), Cause: err}
}

// complaints keeps the start of what git says on standard error.
type complaints struct{ text []byte }

func (c *complaints) Write(p []byte) (int, error) {
	const limit = 4000
	c.text = append(c.text, p[:min(len(p), limit-len(c.text))]...)
	return len(p), nil
}

func launch(ctx context.Context, p Process) error {
	command := exec.CommandContext(ctx, p.Args[0], p.Args[1:]...)
	command.Dir, command.Env = p.Dir, p.Env
	command.Stdin, command.Stdout, command.Stderr = p.Stdin, p.Stdout, p.Stderr
	command.WaitDelay = 3 * time.Second
	detach(command)
	err := command.Run()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // git succeeded, and a helper that stays, such as an ssh master, has its pipes
	}
	return err
}

// Fields splits output whose items each end in NUL.
func Fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// Terminated joins items into input, each followed by end.
func Terminated(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}
