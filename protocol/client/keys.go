package client

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"delta/protocol"
)

// KeyFile is where an agent's key is kept.
func (h Home) KeyFile(agent string) string { return h.Path("keys", strings.ToLower(agent)+".key") }

// SavedKey says where a key was written.
type SavedKey struct {
	Path string
	// Earlier is where the key that the file held before is now. It is empty if there was none.
	Earlier string
}

// SaveKey writes an agent's key to a file that only its owner can read.
//
// Several daemons can share a home folder, so a key that is there already may be the only copy of another's. It is
// kept, as NAME.key.old, or as NAME.key.old.2 and so on where that is taken.
func (h Home) SaveKey(agent, key string) (SavedKey, error) {
	if err := protocol.CheckName(agent); err != nil {
		return SavedKey{}, err
	}
	path := h.KeyFile(agent)
	earlier, err := keepCopy(path)
	if err != nil {
		return SavedKey{}, err
	}
	if err := WriteSecret(path, key); err != nil {
		return SavedKey{}, err
	}
	return SavedKey{Path: path, Earlier: earlier}, nil
}

// RenameKey follows an agent's new name. A key of that name is kept, as by [Home.SaveKey], and where is returned.
func (h Home) RenameKey(from, to string) (string, error) {
	if h.KeyFile(from) == h.KeyFile(to) {
		return "", nil
	}
	if _, err := os.Stat(h.KeyFile(from)); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	earlier, err := keepCopy(h.KeyFile(to))
	if err != nil {
		return "", err
	}
	return earlier, os.Rename(h.KeyFile(from), h.KeyFile(to))
}

// RetireKey takes a removed agent's key file out of use. Its key is kept, as by [Home.SaveKey].
func (h Home) RetireKey(agent string) error {
	earlier, err := keepCopy(h.KeyFile(agent))
	if err != nil || earlier == "" {
		return err
	}
	return os.Remove(h.KeyFile(agent))
}

// keepCopy copies a key file to the first free name beside it, which it returns. With no such file it does nothing.
func keepCopy(path string) (string, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	name := path + ".old"
	for number := 2; ; number++ {
		// Creating the file claims its name, also against another process.
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			name = fmt.Sprintf("%s.old.%d", path, number)
			continue
		}
		if err != nil {
			return "", err
		}
		if err := file.Close(); err != nil {
			return "", err
		}
		return name, WriteSecret(name, strings.TrimSuffix(string(content), "\n"))
	}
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
