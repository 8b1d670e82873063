package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"delta/agent/runner/sandbox"
)

const (
	// stopPatience is the time between asking a command to stop and killing it.
	stopPatience = 3 * time.Second
	loginPeriod  = 100 * time.Millisecond
	meterPeriod  = time.Second
)

// setup is one turn, with what was made ready for it.
type setup struct {
	Turn
	*Harness
	home           string // the person's
	state, shared  *os.Root
	logins         []login
	meter          *meter
	relay          *http.Server
	stdout, stderr io.Writer
}

func (h *Harness) setUp(turn Turn) (*setup, error) {
	s := &setup{Turn: turn, Harness: h}
	writing := new(sync.Mutex)
	s.stdout = fanOut{writing, []io.Writer{turn.Log, turn.Stdout}}
	s.stderr = fanOut{writing, []io.Writer{turn.Log, turn.Stderr}}
	// Other turns share the policy's lists.
	policy := &s.Policy
	for _, list := range []*[]string{&policy.Read, &policy.Write, &policy.Hidden, &policy.Env, &policy.AllowEnv} {
		*list = slices.Clone(*list)
	}
	if h.HasTools() {
		policy.Read = append(policy.Read, turn.Deltad, packagesOf(h.path, policy.Dir))
	}
	if h.program == nil && !h.acp {
		return s, nil
	}
	if err := s.furnish(); err != nil {
		s.close()
		return nil, fmt.Errorf("preparing the settings of %s: %w", h.Name(), err)
	}
	return s, nil
}

// packagesOf returns the npm packages among which a program is installed, unless they are in the working folder.
// It needs them also where the sandbox would not show them, as under /tmp.
func packagesOf(program, workingFolder string) string {
	const packages = string(filepath.Separator) + "node_modules"
	target, _ := filepath.EvalSymlinks(program) // a missing program is reported when it is started
	prefix, _, found := strings.Cut(target, packages+string(filepath.Separator))
	// A link in the working folder is a run's to change, and must not choose what the next one may read.
	if !found || isWithin(program, workingFolder) || isWithin(target, workingFolder) {
		return ""
	}
	return prefix + packages
}

func isWithin(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (s *setup) furnish() error {
	var err error
	s.home, err = os.UserHomeDir()
	if err != nil {
		return err
	}
	s.state, err = openFolder(s.StateDir)
	if err != nil {
		return err
	}
	if s.program == nil {
		return nil
	}
	s.Policy.Write = append(s.Policy.Write, s.StateDir)
	s.Policy.AllowEnv = append(s.Policy.AllowEnv, s.program.variables...)
	if err := s.program.furnish(s); err != nil {
		return err
	}
	if s.program.transcripts != "" {
		s.meter = newMeter(s.state, s.program.transcripts, s.program.usageEntry)
	}
	return s.syncLogins()
}

func (s *setup) close() {
	if s.relay != nil {
		s.relay.Close()
	}
	for _, folder := range []*os.Root{s.state, s.shared} {
		if folder != nil {
			folder.Close()
		}
	}
}

func (s *setup) setenv(name, value string) { s.Policy.Env = append(s.Policy.Env, name+"="+value) }

// personal returns the folder that a variable names, or else its usual place in the home folder.
func (s *setup) personal(variable, usual string) string {
	moved := os.Getenv(variable)
	if moved != "" {
		return moved
	}
	return filepath.Join(s.home, usual)
}

// lend links what matches some patterns in a folder of the person's into a folder of the task's state. The rest of that
// folder, with the person's own conversations, is hidden.
func (s *setup) lend(from, to string, patterns ...string) error {
	s.Policy.Hidden = append(s.Policy.Hidden, from)
	if err := makeParents(s.state, filepath.Join(to, "file")); err != nil {
		return err
	}
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(from), pattern)
		if err != nil {
			return err
		}
		for _, name := range names {
			path := filepath.Join(from, name)
			if err := replaceLink(s.state, filepath.Join(to, name), path); err != nil {
				return err
			}
			s.Policy.Read = append(s.Policy.Read, path)
		}
	}
	return nil
}

// shareLogin gives all tasks one copy of a login file, and returns its folder.
func (s *setup) shareLogin(original string) (string, error) {
	folder := filepath.Join(s.LoginDir, s.program.name)
	var err error
	s.shared, err = openFolder(folder)
	if err != nil {
		return "", err
	}
	s.logins = append(s.logins, login{original: original, folder: s.shared, name: filepath.Base(original)})
	s.Policy.Write = append(s.Policy.Write, folder)
	return folder, nil
}

// copyLogin keeps a copy of a login file in the task's state.
func (s *setup) copyLogin(original, name string) {
	s.logins = append(s.logins, login{original: original, folder: s.state, name: name})
}

func (s *setup) syncLogins() error {
	var failures []error
	for _, l := range s.logins {
		failures = append(failures, l.sync())
	}
	return errors.Join(failures...)
}

// run starts the program, and waits until it has ended, or has been stopped because ctx did.
func (s *setup) run(ctx context.Context, command sandbox.Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	command.Args = append([]string{s.path}, s.showCommand(command.Args)...)
	process, err := s.Policy.Start(command)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotStarted, err)
	}
	stop := context.AfterFunc(ctx, func() {
		if s.mustBeKilled() {
			process.Kill()
			return
		}
		process.Interrupt()
		time.AfterFunc(stopPatience, process.Kill)
	})
	defer stop()

	exited := make(chan error)
	go func() { exited <- process.Wait() }()
	err = s.attend(exited)
	if ctx.Err() != nil {
		return context.Cause(ctx) // also if it answered the signal with exit status 0
	}
	return err
}

func (s *setup) mustBeKilled() bool { return s.program != nil && s.program.forgetsWhenStopped }

// attend keeps the logins and the usage up to date until the program has exited.
func (s *setup) attend(exited <-chan error) error {
	if s.program == nil {
		return <-exited
	}
	logins, usage := time.Tick(loginPeriod), time.Tick(meterPeriod)
	for {
		select {
		case <-logins:
			_ = s.syncLogins() // a failure that lasts is reported below
		case <-usage:
			s.readMeter()
		case outcome := <-exited:
			if err := s.syncLogins(); err != nil {
				steps{s.stderr}.problem("The login could not be kept in step with yours: " + strings.TrimSpace(err.Error()))
			}
			s.readMeter()
			return outcome
		}
	}
}

func (s *setup) readMeter() {
	if s.meter != nil && s.meter.read() && s.OnUsage != nil {
		s.OnUsage(s.meter.turn)
	}
}

// finalUsage prefers what the program reported at the end of its turn to what its transcripts show.
func (s *setup) finalUsage(reported Usage) Usage {
	if s.meter != nil {
		reported = reported.or(s.meter.turn)
	}
	if s.OnUsage != nil && reported != (Usage{}) {
		s.OnUsage(reported)
	}
	return reported
}
