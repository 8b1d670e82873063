// Package gittest makes real repositories for tests.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"delta/agent/runner/git"
)

// Main runs a package's tests in an empty home folder, so that the developer's git settings have no part in them.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "home-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" || name == "EMAIL" {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("HOME", home)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	m.Run()
}

// ShellSetup defines `commit FILE TEXT`, which writes a line to a file and commits it with the text as the subject.
const ShellSetup = `set -e
commit() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; git add -- "$1"; git commit -qm "$2"; }
`

// Folder is a place to run scripts.
type Folder struct {
	T   testing.TB
	Dir string
}

// New makes a repository, with a space in its path, whose branch main has one commit with the file "readme".
func New(t testing.TB, initOptions ...string) Folder {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Folder{T: t, Dir: parent}.Sh("git init -q -b main " + strings.Join(initOptions, " ") + " 'the shop'")
	repository := Folder{T: t, Dir: filepath.Join(parent, "the shop")}
	repository.Sh("git config user.name Ada; git config user.email ada@test.invalid; commit readme start")
	return repository
}

// Beside returns a folder next to this one, which need not exist.
func (f Folder) Beside(name string) Folder {
	return Folder{T: f.T, Dir: filepath.Join(filepath.Dir(f.Dir), name)}
}

// Publish gives the repository a bare upstream, "origin.git" beside it.
func (f Folder) Publish() Folder {
	f.T.Helper()
	f.Sh(`git clone -q --bare . ../origin.git; git remote add origin "$PWD/../origin.git"; git fetch -q; git branch -q -u origin/main`)
	return f.Beside("origin.git")
}

// Clone makes another clone of the upstream, beside the repository.
func (f Folder) Clone(name string, options ...string) Folder {
	f.T.Helper()
	f.Sh(`git clone -q -c user.name=Ben -c user.email=ben@test.invalid ` + strings.Join(options, " ") + ` "file://$PWD/../origin.git" ../` + name)
	return f.Beside(name)
}

// Sh runs a script that must succeed, and returns its output.
func (f Folder) Sh(script string) string {
	f.T.Helper()
	command := exec.Command("sh", "-c", ShellSetup+script)
	var complaint strings.Builder
	command.Dir, command.Env, command.Stderr = f.Dir, slices.DeleteFunc(os.Environ(), git.NamesRepository), &complaint
	out, err := command.Output()
	if err != nil {
		f.T.Fatalf("%s: %v\n%s%s", script, err, out, &complaint)
	}
	return strings.TrimSpace(string(out))
}

// Files lists the files of a commit, with spaces between them.
func (f Folder) Files(commit string) string {
	f.T.Helper()
	return strings.ReplaceAll(f.Sh("git ls-tree -r --name-only "+commit), "\n", " ")
}
