package harness

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// login keeps a copy of a person's login file in step with it. A refresh token may work only once, so whichever side
// refreshes, the other must get the new one.
//
// The file itself cannot be shared: harnesses replace it by a rename, which needs its folder to be writable, and that
// folder holds settings that run code outside the sandbox.
type login struct {
	original string
	folder   *os.Root
	name     string
}

// isBeingWritten allows for a harness that writes its login in place.
func isBeingWritten(content []byte, info fs.FileInfo) bool {
	return !json.Valid(content) && time.Since(info.ModTime()).Abs() < 2*time.Second
}

// sync lets the newer side win.
func (l login) sync() error {
	// The copy is read first, so that what another runner takes back meanwhile is not mistaken for older.
	copied, copyInfo, copyErr := readSmall(l.folder, l.name)
	path, err := filepath.EvalSymlinks(l.original)
	if errors.Is(err, fs.ErrNotExist) {
		return l.folder.RemoveAll(l.name)
	}
	if err != nil {
		return err
	}
	personal, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer personal.Close()
	original, originalInfo, err := readSmall(personal, filepath.Base(path))
	if err != nil {
		return err
	}
	if bytes.Equal(original, copied) || isBeingWritten(original, originalInfo) && copyErr == nil {
		return nil
	}
	if copyErr == nil && copyInfo.ModTime().After(originalInfo.ModTime()) {
		if isBeingWritten(copied, copyInfo) {
			return nil
		}
		refreshed := withTokens(original, copied)
		if !bytes.Equal(refreshed, original) {
			return replaceFile(personal, filepath.Base(path), refreshed)
		}
	}
	if err := replaceFile(l.folder, l.name, original); err != nil {
		return err
	}
	// An untouched copy must never look newer than a refresh that the person's harness made meanwhile.
	return l.folder.Chtimes(l.name, time.Time{}, originalInfo.ModTime())
}

// withTokens returns a login with the tokens and expiry times of a copy. Nothing else is taken from a run: it can neither
// empty the login, nor add a setting.
func withTokens(original, copied []byte) []byte {
	if !json.Valid(copied) {
		return original
	}
	result := original
	var visit func(prefix string, object gjson.Result)
	visit = func(prefix string, object gjson.Result) {
		for name, old := range object.Map() {
			path := prefix + gjson.Escape(name)
			if old.IsObject() {
				visit(path+".", old)
				continue
			}
			fresh := gjson.GetBytes(copied, path)
			isSet := fresh.Str != "" || fresh.Num > 0
			if !changesOnRefresh(name) || !isSet || fresh.Type != old.Type || fresh.String() == old.String() {
				continue
			}
			changed, err := sjson.SetRawBytes(result, path, []byte(fresh.Raw))
			if err == nil {
				result = changed
			}
		}
	}
	visit("", gjson.ParseBytes(original))
	return result
}

func changesOnRefresh(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "_", "")
	switch name {
	case "access", "accesstoken", "refresh", "refreshtoken", "idtoken", "lastrefresh":
		return true
	}
	return strings.Contains(name, "expir")
}
