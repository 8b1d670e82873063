package client

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"delta/protocol"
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

// KeyFile is where an agent's key is kept.
func (h Home) KeyFile(agent string) string { return h.Path("keys", strings.ToLower(agent)+".key") }

// SaveKey writes an agent's key to a file that only its owner can read, and returns the path.
func (h Home) SaveKey(agent, key string) (string, error) {
	if err := protocol.CheckName(agent); err != nil {
		return "", err
	}
	return h.KeyFile(agent), WriteSecret(h.KeyFile(agent), key)
}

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

// Key reads an agent's key file.
func (h Home) Key(agent string) (string, error) {
	if err := protocol.CheckName(agent); err != nil {
		return "", err
	}
	content, err := os.ReadFile(h.KeyFile(agent))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no key file %s; make it with: deltad agent add %s", h.KeyFile(agent), agent)
	}
	if err != nil {
		return "", err
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if key == "" {
		return "", fmt.Errorf("the key file %s is empty; get a new key with: deltad agent rotate %s", h.KeyFile(agent), agent)
	}
	return key, nil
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
