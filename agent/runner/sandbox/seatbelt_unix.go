//go:build unix && !linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func ownProgram() (string, error) { return os.Executable() }

func (p Policy) confined(v *view) (launcher, error) {
	if !exists(sandboxExec) {
		return launcher{}, &UnavailableError{Cause: "there is no " + sandboxExec + " on this " + runtime.GOOS, Remedy: remedy("")}
	}
	self, err := ownProgram()
	if err != nil {
		return launcher{}, err
	}
	temp := p.tempFolder()
	err = makeOwnFolder(temp)
	if err != nil {
		return launcher{}, err
	}
	v.rules[temp] = writable
	args := slices.Concat([]string{sandboxExec}, seatbeltArgs(v), []string{self})
	return launcher{args: args, confines: confinement{On: true}}, nil
}

// makeOwnFolder refuses a folder or link that another user has put at the path.
func makeOwnFolder(path string) error {
	err := os.Mkdir(path, 0o700)
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	var stat syscall.Stat_t
	err = syscall.Lstat(path, &stat)
	if err != nil {
		return err
	}
	if stat.Mode&syscall.S_IFMT != syscall.S_IFDIR || int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of yours: remove it", path)
	}
	return nil
}

func remedy(string) string {
	return "Delta's sandbox needs Linux or macOS, and on macOS cannot start inside another sandbox."
}
