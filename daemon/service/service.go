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
	"strconv"
	"strings"
	"unicode"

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

	service     Service
	start, stop [][]string
}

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
	if _, err := exec.LookPath(p.start[0][0]); err != nil {
		return fmt.Errorf("this machine has no %s; use deltad start instead", p.start[0][0])
	}
	if err := errors.Join(p.service.makeHome(), os.MkdirAll(filepath.Dir(p.Path), 0o755)); err != nil {
		return err
	}
	if _, err := os.Stat(p.Path); err == nil {
		_ = runAll(ctx, p.stop) // an earlier definition may be loaded, or may not
	}
	if err := os.WriteFile(p.Path, []byte(p.Text), 0o644); err != nil {
		return err
	}
	last := len(p.start) - 1
	err := runAll(ctx, p.start[:last])
	if err == nil {
		err = makeWay()
	}
	if err != nil {
		return errors.Join(err, os.Remove(p.Path))
	}
	return runAll(ctx, p.start[last:])
}

// Uninstall stops the service and removes its definition. The data stays.
func (p Plan) Uninstall(ctx context.Context) error {
	if _, err := os.Stat(p.Path); errors.Is(err, fs.ErrNotExist) {
		return protocol.NotFound.Errorf("no service is installed at %s", p.Path)
	}
	return errors.Join(runAll(ctx, p.stop), os.Remove(p.Path))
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
	if err := os.Mkdir(string(s.Home), 0o700); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	owner, _ := strconv.Atoi(account.Uid) // these are numbers wherever there is systemd or launchd
	group, _ := strconv.Atoi(account.Gid)
	return os.Chown(string(s.Home), owner, group)
}

func runAll(ctx context.Context, commands [][]string) error {
	for _, words := range commands {
		if said, err := exec.CommandContext(ctx, words[0], words[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(words, " "), err, bytes.TrimSpace(said))
		}
	}
	return nil
}
