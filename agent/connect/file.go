package connect

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"delta/agent/mcp"
	"delta/protocol/client"
)

const byteOrderMark = "\ufeff"

var errForeignServer = errors.New(`its MCP server "` + mcp.Name + `" is not Delta's; rename that one`)

// File is a settings file with a change that has not been written yet.
type File struct {
	Path string

	before, text string // with plain line ends and no byte-order mark
	marked, crlf bool
}

func load(path string) (*File, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &File{Path: path, crlf: strings.Contains(string(content), "\r\n")}
	if !utf8.Valid(content) || strings.ContainsRune(string(content), 0) {
		return nil, f.blame(errors.New("it is not UTF-8 text"))
	}
	f.before, f.marked = strings.CutPrefix(strings.ReplaceAll(string(content), "\r\n", "\n"), byteOrderMark)
	f.text = f.before
	return f, nil
}

func (f *File) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s was left alone, and nothing was changed: %w", f.Path, err)
}

// Write replaces the file in one step. It keeps the file's mode and line ends, and writes through a link.
// A file that is left with no text is removed.
func (f *File) Write() error {
	if f.text == "" {
		return os.Remove(f.Path)
	}
	content := strings.TrimSuffix(f.text, "\n")
	path := f.Path
	mode := fs.FileMode(0o600)
	if f.crlf {
		content = strings.ReplaceAll(content, "\n", "\r\n") + "\r"
	}
	if f.marked {
		content = byteOrderMark + content
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return err
		}
	}
	// The file may hold other servers' credentials, so its draft is private too.
	if err := client.WriteSecret(path, content); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}
