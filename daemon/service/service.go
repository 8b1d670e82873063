// Package service has systemd or launchd run the daemon.
package service

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"

	"delta/protocol"
	"delta/protocol/client"
)

// Service is how the daemon is to be run. Its settings come from config.toml, so its definition holds no secret.
type Service struct {
	Program string
	Home    client.Home
	// User makes it a service of the whole system, run as that OS user. Without one it is the calling user's own.
	User string
}

// Plan is a service's definition for one manager, and the commands that act on it.
type Plan struct {
	Path string `json:"path"`
	Text string `json:"text"`

	service Service
	prepare command // tells the manager of the definition
	start   command
	stop    command
	// busyCodes are the exit codes with which start asks to be tried again.
	busyCodes []int
}

// command is a program and its arguments.
type command []string

// launchd lets go of a service a few seconds after its process has ended, which may take its exit time-out of 20.
const (
	startPatience = 40 * time.Second
	startPause    = 250 * time.Millisecond
)

// Plan makes the definition for an operating system, as named by runtime.GOOS.
func (s Service) Plan(system string) (Plan, error) {
	if strings.ContainsFunc(s.Program+string(s.Home)+s.User, unicode.IsControl) {
		return Plan{}, protocol.Invalid.Errorf("a service's paths and user must not hold control characters")
	}
	switch system {
	case "linux":
		return s.systemd()
	case "darwin":
		return s.launchd()
	}
	return Plan{}, protocol.Invalid.Errorf("services need systemd or launchd; on %s, use deltad start", system)
}

// Install writes the definition and starts the service. makeWay runs just before the start.
func (p Plan) Install(ctx context.Context, makeWay func() error) error {
	manager := p.start[0]
	if _, err := exec.LookPath(manager); err != nil {
		return fmt.Errorf("this machine has no %s; use deltad start instead", manager)
	}
	if err := p.service.makeHome(); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o755); err != nil {
		return err
	}
	if _, err := os.Stat(p.Path); err == nil {
		_ = p.stop.run(ctx) // an earlier definition may be loaded, or may not
	}
	if err := os.WriteFile(p.Path, []byte(p.Text), 0o644); err != nil {
		return err
	}
	if err := p.prepare.run(ctx); err != nil {
		return p.abandon(err)
	}
	if err := makeWay(); err != nil {
		return p.abandon(err)
	}
	return p.startWhenFree(ctx)
}

// abandon removes the definition of a service that will not be started.
func (p Plan) abandon(cause error) error {
	err := os.Remove(p.Path)
	return errors.Join(cause, err)
}

// startWhenFree waits out a manager that is still stopping the service, perhaps for an earlier uninstall.
func (p Plan) startWhenFree(ctx context.Context) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := p.start.run(ctx)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && slices.Contains(p.busyCodes, exit.ExitCode()) {
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(startPause)), backoff.WithMaxElapsedTime(startPatience))
	return err
}

// Uninstall stops the service and removes its definition. The data stays.
func (p Plan) Uninstall(ctx context.Context) error {
	if _, err := os.Stat(p.Path); errors.Is(err, fs.ErrNotExist) {
		return protocol.NotFound.Errorf("no service is installed at %s", p.Path)
	}
	stopErr := p.stop.run(ctx)
	removeErr := os.Remove(p.Path)
	return errors.Join(stopErr, removeErr)
}

// makeHome gives a new home folder to the service's user. One that exists keeps its owner.
func (s Service) makeHome() error {
	if s.User == "" {
		return os.MkdirAll(string(s.Home), 0o700)
	}
	account, err := user.Lookup(s.User)
	if err != nil {
		return protocol.Invalid.Errorf("there is no OS user %q; create it first", s.User)
	}
	err = os.Mkdir(string(s.Home), 0o700)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	owner, _ := strconv.Atoi(account.Uid) // these are numbers wherever there is systemd or launchd
	group, _ := strconv.Atoi(account.Gid)
	return os.Chown(string(s.Home), owner, group)
}

func (c command) run(ctx context.Context) error {
	output, err := exec.CommandContext(ctx, c[0], c[1:]...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", strings.Join(c, " "), err, bytes.TrimSpace(output))
	}
	return nil
}
