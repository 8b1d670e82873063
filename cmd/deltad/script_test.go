package main_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"delta/daemon/daemontest"
	"delta/protocol"
)

// TestScripts runs the built deltad through each file in testdata/script. A script starts with an empty DELTA_HOME and
// the file "pass", which holds a passphrase.
func TestScripts(t *testing.T) {
	t.Parallel()
	program := daemontest.Binary(t, "deltad")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "script"),
		Setup: func(env *testscript.Env) error {
			home := daemontest.NewHome(t)
			env.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("DELTA_HOME", string(home))
			env.Setenv("FRESH_HOME", string(home)) // "team" replaces DELTA_HOME
			env.Setenv("DELTA_LISTEN", "127.0.0.1:0")
			env.Values[scriptTest{}] = env.T()
			env.Defer(func() { _ = exec.Command(program, "stop", "--home", string(home)).Run() })
			return os.WriteFile(filepath.Join(env.WorkDir, "pass"), []byte(daemontest.Passphrase+"\n"), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"team": scriptTeam, "exits": scriptExits, "capture": scriptCapture},
	})
}

type scriptTest struct{}

// scriptTeam is "team": it gives the script a daemon with the operator boss, the workers api-1 and web-1, and the
// admin chief.
func scriptTeam(ts *testscript.TestScript, _ bool, _ []string) {
	d := daemontest.Start(ts.Value(scriptTest{}).(testing.TB), daemontest.RealClock)
	d.Worker("api-1")
	d.Worker("web-1")
	d.Agent("chief", protocol.Admin)
	ts.Setenv("DELTA_HOME", string(d.Home))
	ts.Setenv("URL", d.URL)
}

// scriptExits is "exits CODE PROGRAM ARGS...".
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// scriptCapture is "capture NAME REGEXP": it sets a variable to the first group that matches in standard output.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}
