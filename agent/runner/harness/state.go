package harness

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A run can put links and pipes in its state folder, so the runner touches it only through an [os.Root] and these functions.

func openFolder(path string) (*os.Root, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(path)
}

func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// readSmall returns the start of a file: all of any login.
func readSmall(root *os.Root, name string) ([]byte, fs.FileInfo, error) {
	file, info, err := openRegular(root, name)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return content, info, err
}

// makeParents makes the folders that lead to a name, in place of whatever else has their names.
func makeParents(root *os.Root, name string) error {
	parent := filepath.Dir(name)
	if parent == "." {
		return nil
	}
	if err := makeParents(root, parent); err != nil {
		return err
	}
	info, err := root.Lstat(parent)
	if err == nil && info.IsDir() {
		return nil
	}
	if err == nil {
		if err := root.Remove(parent); err != nil {
			return err
		}
	}
	return root.MkdirAll(parent, 0o700)
}

// replaceFile writes a file so that a reader sees the old content or the new.
func replaceFile(root *os.Root, name string, content []byte) error {
	if err := makeParents(root, name); err != nil {
		return err
	}
	info, err := root.Lstat(name)
	if err == nil && info.IsDir() {
		if err := root.RemoveAll(name); err != nil {
			return err
		}
	}
	temporary := name + "." + rand.Text()
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer root.Remove(temporary) //nolint:errcheck // it is gone once renamed
	_, err = file.Write(content)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return root.Rename(temporary, name)
}

func replaceLink(root *os.Root, name, target string) error {
	if err := makeParents(root, name); err != nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

// readOptional reads a file of the person's, which may be absent.
func readOptional(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}

// settings is a JSON file of the person's, on its way to the task's state. The first error stops all later changes.
type settings struct {
	text string
	err  error
}

func readSettings(path string) *settings {
	content, err := readOptional(path)
	if err != nil {
		return &settings{err: err}
	}
	return parseSettings(path, content)
}

func parseSettings(path string, content []byte) *settings {
	if strings.TrimSpace(string(content)) == "" {
		return &settings{text: "{}"}
	}
	content, err := hujson.Standardize(append(content, '\n'))
	if err != nil {
		return &settings{err: fmt.Errorf("%s: %w", path, err)}
	}
	if !gjson.ParseBytes(content).IsObject() {
		return &settings{err: fmt.Errorf("%s does not hold a JSON object", path)}
	}
	return &settings{text: strings.TrimSpace(string(content))}
}

func (s *settings) get(path string) gjson.Result { return gjson.Get(s.text, path) }

func (s *settings) set(path string, value any) {
	if s.err == nil {
		s.text, s.err = sjson.Set(s.text, path, value)
	}
}

func (s *settings) add(list string, value any) {
	if !s.get(list).IsArray() {
		s.set(list, []string{})
	}
	s.set(list+".-1", value)
}

func (s *settings) save(root *os.Root, name string) error {
	if s.err != nil {
		return s.err
	}
	return replaceFile(root, name, []byte(s.text))
}
