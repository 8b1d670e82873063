package daemontest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// root is found at the start, before any test changes the current folder. The source's own path would not do:
// -trimpath removes it.
var root = findRoot()

// Root is the top of the source tree.
func Root() string { return root }

func findRoot() string {
	folder, _ := os.Getwd()
	for folder != filepath.Dir(folder) {
		_, err := os.Stat(filepath.Join(folder, "go.mod"))
		if err == nil {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

var builds sync.Map // a program's name to its func() error

// Binary builds one of the programs below cmd, and returns its path. All go to one folder, where the go command
// leaves alone a program that is up to date, so the test packages of a run share one build.
func Binary(t testing.TB, name string) string {
	t.Helper()
	folder := filepath.Join(Root(), "bin", "test")
	build, _ := builds.LoadOrStore(name, sync.OnceValue(func() error {
		if err := os.MkdirAll(folder, 0o755); err != nil {
			return err
		}
		lock := flock.New(filepath.Join(folder, name+".lock"))
		if err := lock.Lock(); err != nil {
			return err
		}
		defer func() { _ = lock.Unlock() }()
		command := exec.Command("go", "build", "-o", filepath.Join(folder, name), "./cmd/"+name)
		command.Dir = Root()
		command.Stdout = os.Stderr
		command.Stderr = os.Stderr
		return command.Run()
	}))
	Must(t, build.(func() error)())
	return filepath.Join(folder, name)
}
