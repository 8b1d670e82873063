package client

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
)

// The environment variables that clients read.
const (
	EnvHome  = "DELTA_HOME"
	EnvURL   = "DELTA_URL"
	EnvKey   = "DELTA_KEY"
	EnvAgent = "DELTA_AGENT"
)

// Home is the folder that holds one daemon's database, socket, settings and agents' key files.
type Home string

// DefaultHome is DELTA_HOME, or else delta in the XDG data folder.
func DefaultHome() Home {
	return Home(cmp.Or(os.Getenv(EnvHome), filepath.Join(xdg.DataHome, "delta")))
}

// Path names a file in the folder.
func (h Home) Path(name ...string) string { return filepath.Join(string(h), filepath.Join(name...)) }

// Socket is where the daemon listens.
func (h Home) Socket() string { return h.Path("deltad.sock") }

// WriteSecret replaces a file with one line that only its owner can read.
func WriteSecret(path, secret string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	defer func() { _ = draft.Close() }() // after a failure
	if _, err := draft.WriteString(secret + "\n"); err != nil {
		return err
	}
	if err := draft.Sync(); err != nil {
		return err
	}
	if err := draft.Close(); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

const operatorFile = "operator"

// LastOperator is the name under which somebody last signed in from this folder, or empty.
func (h Home) LastOperator() string {
	name, _ := os.ReadFile(h.Path(operatorFile)) // without it, the name is asked for
	return strings.TrimSpace(strings.TrimPrefix(string(name), "\ufeff"))
}

// RememberOperator sets [Home.LastOperator]. It is a convenience, so a folder that cannot be written is no error.
func (h Home) RememberOperator(name string) {
	if h.LastOperator() != name {
		_ = WriteSecret(h.Path(operatorFile), name)
	}
}

// FromEnv returns the options that DELTA_URL, DELTA_KEY and DELTA_AGENT give. With neither of the last two, Key is empty.
// Under deltad run they lead to the runner's socket, which needs no key.
func (h Home) FromEnv() (Options, error) {
	if InRun() {
		return Options{Socket: DefaultHome().Socket(), Key: keyInRun}, nil
	}
	options := Options{Socket: h.Socket(), URL: os.Getenv(EnvURL), Key: strings.TrimSpace(os.Getenv(EnvKey))}
	var err error
	if agent := os.Getenv(EnvAgent); options.Key == "" && agent != "" {
		options.Key, err = h.Key(agent)
	}
	return options, err
}
