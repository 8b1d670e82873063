package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// TestMain lets the test program stand in for a command, and for a runner.
func TestMain(m *testing.M) {
	var err error
	switch os.Args[min(1, len(os.Args)-1)] {
	case "dial":
		_, err = net.Dial("unix", os.Args[2])
	case "serve-and-dial":
		_, err = net.Listen("unix", os.Args[2])
		if err == nil {
			_, err = net.Dial("unix", os.Args[2])
		}
	case "runner":
		policy := Policy{Dir: os.Args[2], Off: os.Args[3] == "true"}
		err = policy.Run(context.Background(), Command{Args: []string{"sh", "-c", os.Args[4]}, Stdout: os.Stdout})
	default:
		m.Run()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is a scratch home folder, with a workspace in it.
type scene struct {
	*testing.T
	Policy
	home string
}

func newScene(t *testing.T) *scene {
	_, err := exec.LookPath("bwrap")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("bubblewrap is not installed")
	}
	top, err := os.MkdirTemp("", "s") //nolint:usetesting // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	s := &scene{T: t, home: filepath.Join(top, "home")}
	self, err := os.Executable()
	must(t, err)
	t.Setenv("HOME", s.home)
	t.Setenv("SELF", self)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "GOPATH", "GOMODCACHE", "GOPROXY"} {
		t.Setenv(name, "")
	}
	s.Dir = s.path("work/1")
	must(t, os.MkdirAll(s.Dir, 0o755))
	return s
}

func (s *scene) path(name string) string { return filepath.Join(s.home, name) }

func (s *scene) write(name, text string) {
	s.Helper()
	must(s.T, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
	must(s.T, os.WriteFile(s.path(name), []byte(text), 0o755))
}

func (s *scene) listen(address string) string {
	s.Helper()
	listener, err := net.Listen("unix", address)
	must(s.T, err)
	s.Cleanup(func() { _ = listener.Close() })
	return address
}

func (s *scene) shell(script string) (string, error) {
	var output strings.Builder
	err := s.Policy.Run(s.Context(), Command{Args: []string{"sh", "-c", script}, Stdout: &output, Stderr: &output})
	return output.String(), err
}

// can runs a script that must succeed.
func (s *scene) can(script string) string {
	s.Helper()
	output, err := s.shell(script)
	if err != nil {
		s.Errorf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(output)
}

// cannot runs scripts that must each start, and fail.
func (s *scene) cannot(scripts ...string) {
	s.Helper()
	for _, script := range scripts {
		output, err := s.shell(script)
		if _, ran := errors.AsType[*exec.ExitError](err); !ran {
			s.Errorf("%s: want a failure, got %v\n%s", script, err, output)
		}
	}
}

func (s *scene) prints(script, want string) {
	s.Helper()
	if got := s.can(script); got != want {
		s.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// meanwhile returns what a script prints when it goes on after change has been made outside.
func (s *scene) meanwhile(change func(), script string) string {
	s.Helper()
	input, release := io.Pipe()
	var output strings.Builder
	process, err := s.Start(Command{Args: []string{"sh", "-c", "read _; " + script}, Stdin: input, Stdout: &output})
	must(s.T, err)
	change()
	must(s.T, release.Close())
	_ = process.Wait()
	return output.String()
}

func TestARunIsConfined_ItChangesOnlyItsWorkspace(t *testing.T) {
	s := newScene(t)
	s.write("notes/a.txt", "mine")
	s.write("state/login.json", "old")
	s.Write = []string{s.path("state/login.json"), s.path("missing")}
	s.can("mkdir a b && echo x > a/f && mv a/f b/f && ln b/f a/g && echo y > /tmp/own && echo z > /dev/shm/own && echo new > ~/state/login.json")
	s.prints("cat b/f ~/notes/a.txt", "x\nmine")
	s.cannot("echo x > ~/notes/a.txt", "touch ~/new", "touch ~/state/other", "touch ../other", "ln ~/notes/a.txt linked", "chmod 0 ~/notes",
		"cat /tmp/own", "test -w /usr", `test -w "$SELF"`, "test $(id -u) = 0", "grep -q '^CapEff:.*[1-9a-f]$' /proc/self/status")
	s.can("id -un")
	if os.Getuid() != 0 {
		s.prints("id -u", fmt.Sprint(os.Getuid()))
	}
}

func TestARunIsConfined_CredentialsAndOtherWorkAreHidden(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{
		".ssh/id", ".netrc", ".config/gh/hosts.yml", ".cargo/credentials.toml", ".mozilla/cookies", ".local/share/delta/keys/admin.key",
		"dotfiles/aws/credentials", "dotfiles/pgpass", "dotfiles/key", "elsewhere/kube", "xdg/gcloud/db",
		"repo/.env", "repo/.git/config", "work/2/file", "data/delta.db", "data/inner/key",
	} {
		s.write(name, "SECRET")
	}
	s.write("repo/.git/objects/pack", "objects")
	s.write("data/runs/1/prompt", "prompt")
	s.write(".config/tool/settings", "settings")
	must(t, os.Symlink("dotfiles/aws", s.path(".aws")))
	must(t, os.Symlink(s.path("dotfiles/pgpass"), s.path(".pgpass")))
	must(t, os.Symlink("../dotfiles/key", s.path(".ssh/linked")))
	must(t, os.Symlink(".config/tool", s.path("tool")))
	t.Setenv("KUBECONFIG", s.path("elsewhere/kube"))
	t.Setenv("XDG_CONFIG_HOME", s.path("xdg"))
	s.Hidden = []string{s.path("repo"), s.path("work"), s.path("data"), s.path("data/inner"), s.path("no/such/path")}
	s.Read = []string{s.path("repo/.git/objects")}
	s.Write = []string{s.path("data/runs/1")}

	// The home folder is reached through a link, as /home is on some systems.
	link := filepath.Join(filepath.Dir(s.home), "link")
	must(t, os.Symlink("home", link))
	for _, home := range []string{s.home, link} {
		t.Setenv("HOME", home)
		s.prints("grep -Rls SECRET ~/ ; cat ~/repo/.git/objects/pack ~/data/runs/1/prompt ~/tool/settings", "objectspromptsettings")
		s.can("touch ~/data/runs/1/state here")
		s.cannot("touch ~/repo/.git/objects/x", "mkdir ~/repo/.git/hooks", "touch ~/data/x")
	}
	s.Read = append(s.Read, s.path(".netrc"))
	s.prints("cat ~/.netrc", "SECRET")
}

func TestARunIsConfined_ACredentialThatComesLaterIsHiddenToo(t *testing.T) {
	s := newScene(t)
	s.write(".git-credentials", "old")
	s.write(".config/tool/settings", "settings")
	seen := s.meanwhile(func() {
		s.write("draft", "SECRET")
		must(t, os.Rename(s.path("draft"), s.path(".git-credentials")))
		s.write(".aws/credentials", "SECRET")
		s.write(".config/gh/hosts.yml", "SECRET")
	}, "cat ~/.git-credentials ~/.aws/credentials ~/.config/gh/hosts.yml ~/.config/tool/settings")
	if seen != "settings" {
		t.Errorf("the command read %q", seen)
	}
}

func TestARunIsConfined_SettingsWorkWithoutTheirTokens(t *testing.T) {
	s := newScene(t)
	s.write(".npmrc", "registry=https://npm.example.com/\n//npm.example.com/:_authToken=SECRET\n")
	s.write(".gitconfig", "[user]\n\tname = Test\n[url \"https://me:SECRET@example.com/\"]\n\tinsteadOf = https://example.com/\n")
	s.write(".profile", "if true; then\n  export DEPLOY_TOKEN='SECRET x'\nfi\nexport COLOUR=blue\n")
	s.cannot("grep -Rs SECRET ~/.npmrc ~/.gitconfig ~/.profile | grep .")
	s.prints(". ~/.profile; echo $COLOUR; git config user.name; head -1 ~/.npmrc", "blue\nTest\nregistry=https://npm.example.com/")
}

func TestARunIsConfined_SocketsAreClosed(t *testing.T) {
	present := landlockVersion()
	for _, version := range slices.Compact([]int{0, min(present, landlockScopes), present}) {
		t.Run(fmt.Sprint("Landlock ", version), func(t *testing.T) {
			usual := landlockVersion
			landlockVersion = func() int { return version }
			defer func() { landlockVersion = usual }()

			s := newScene(t)
			s.write("deep/er/file", "")
			s.write("run/file", "")
			s.Hidden = []string{s.path("run")}
			s.Sockets = []string{s.listen(s.path("run/deltad.sock"))}
			const dial = `"$SELF" dial `
			s.can(dial + s.Sockets[0])
			s.can(`"$SELF" serve-and-dial own.$$.sock && "$SELF" serve-and-dial /tmp/own.sock && "$SELF" serve-and-dial @own` + s.home)
			for _, name := range []string{"../tmux.sock", "agent.sock", "deep/er/docker.sock", "run/other.sock", "work/1/editor.sock"} {
				s.cannot(dial + s.listen(s.path(name)))
			}
			if os.Getuid() == 0 {
				s.write("other/deep/file", "")
				others := s.listen(s.path("other/deep/their.sock"))
				must(t, os.Chown(s.path("other"), 4242, 4242))
				must(t, os.Chmod(s.path("other"), 0o700))
				s.can("true")
				s.cannot(dial + others)
			}
			if version >= landlockRefer {
				s.can("mkfifo pipe && exec 3<>pipe")
			}
			if version >= landlockScopes {
				s.cannot(dial + s.listen("@"+s.home))
			}
			if version >= landlockSockets {
				late := s.path("deep/er/late.sock")
				seen := s.meanwhile(func() { s.listen(late) }, dial+late)
				if !strings.Contains(seen, "permission denied") {
					t.Errorf("connecting to a socket made after the start gave %q", seen)
				}
			}
			s.Write = []string{s.path("deep/er/docker.sock")}
			s.can(dial + s.Write[0])
		})
	}
}

func TestARunIsConfined_ItHasNoTerminalAndSeesNoOtherProcess(t *testing.T) {
	s := newScene(t)
	master, terminal, err := pty.Open()
	must(t, err)
	defer master.Close()
	defer terminal.Close()
	script := "! test -t 0 && ! test -t 1 && ! test -t 2 && ! test -e " + terminal.Name() + " && ! (: </dev/tty)"
	must(t, s.Policy.Run(t.Context(), Command{Args: []string{"sh", "-c", script}, Stdin: terminal, Stdout: terminal, Stderr: terminal}))

	s.prints("cd /proc; set -- [0-9]*; echo $#", "2")
	s.cannot("cat /proc/1/environ", "readlink /proc/1/exe", "readlink /proc/1/fd/3")

	// A file that the runner's own shell left open.
	leaked, err := syscall.Open(s.home, syscall.O_RDONLY, 0)
	must(t, err)
	defer syscall.Close(leaked)
	s.prints("ls /proc/$$/fd", "0\n1\n2")
}

func TestARunIsConfined_TheEnvironmentHoldsNoCredential(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"DELTA_KEY", "DELTA_DATABASE", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "SSH_AUTH_SOCK", "TMUX", "GIT_DIR", "stripe_key"} {
		t.Setenv(name, "SECRET")
	}
	t.Setenv("DATABASE_URL", "postgres://app:SECRET@db.example.com/app")
	t.Setenv("PLAIN", "SECRET ghp_"+strings.Repeat("a1B2c3", 6))
	kept := []string{"ANTHROPIC_API_KEY", "GIT_AUTHOR_NAME", "MAX_THINKING_TOKENS", "KEYBOARD", "DATABASE_HOST"}
	for _, name := range kept {
		t.Setenv(name, "kept")
	}
	s.AllowEnv = []string{"ANTHROPIC_*", "DELTA_KEY"}
	s.Env = []string{"DELTA_RUN=kept"}
	s.prints("env | grep SECRET; env | grep -c =kept", fmt.Sprint(len(kept)+1))
	s.Off = true
	s.prints("echo $DELTA_KEY $GIT_DIR $GITHUB_TOKEN $DELTA_RUN", "SECRET kept")
}

func TestARunIsConfined_APlantedLinkOpensNothing(t *testing.T) {
	s := newScene(t)
	s.write(".ssh/id", "SECRET")
	s.write("../outside/tool", "SECRET")
	s.can("ln -s ~/.ssh state && ln -s ~/../outside bin")
	s.Env = []string{"PATH=" + s.Dir + "/bin:" + os.Getenv("PATH")}
	s.cannot("cat bin/tool")
	s.Write = []string{filepath.Join(s.Dir, "state")}
	_, err := s.shell("true")
	if err == nil || !strings.Contains(err.Error(), "is a link that a command could have made") {
		t.Errorf("got %v", err)
	}
}

func TestARunIsConfined_AWideFolderKeepsWhatRunsOutside(t *testing.T) {
	s := newScene(t)
	s.write("../src/shop/.git/config", "")
	s.write("../tools/bin/tool", "")
	s.write("../conf/delta/key", "SECRET")
	s.Dir = filepath.Dir(s.home)
	s.Hidden = []string{s.path("../conf/delta")}
	t.Setenv("PATH", s.path("../tools/bin")+":"+os.Getenv("PATH"))
	s.can("touch new src/shop/file")
	s.cannot("touch ~/.bashrc", "touch src/shop/.git/config", "touch tools/bin/git", "mv tools moved", "mv conf moved", "cat conf/delta/key")
	for dir, reason := range map[string]string{s.home: "shell's settings", s.Hidden[0]: "which the sandbox hides"} {
		s.Dir = dir
		_, err := s.shell("true")
		if err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("working in %s: %v", dir, err)
		}
	}
}

// strays starts a child in a session of its own, which ignores polite signals and holds a lock for as long as it lives.
const strays = `exec 9>lock; flock 9; (setsid sh -c 'trap "" TERM HUP; sleep 600 & echo started >ready; wait' &) >/dev/null 2>&1; ` +
	`until test -s ready; do sleep 0.01; done; echo started; `

func (s *scene) lockIsFree(how int) bool {
	lock, err := os.Open(filepath.Join(s.Dir, "lock"))
	must(s.T, err)
	defer lock.Close()
	freed := make(chan error, 1)
	go func() { freed <- syscall.Flock(int(lock.Fd()), how) }()
	select {
	case err := <-freed:
		return err == nil
	case <-time.After(30 * time.Second):
		return false
	}
}

func TestARunIsConfined_NothingOutlivesIt(t *testing.T) {
	const now = syscall.LOCK_EX | syscall.LOCK_NB
	for _, off := range []bool{false, true} {
		for ending, want := range map[string]int{"exit": 3, "interrupt": 7, "kill": 128 + int(syscall.SIGKILL)} {
			t.Run(fmt.Sprint(ending, " off=", off), func(t *testing.T) {
				s := newScene(t)
				s.Off = off
				output, sink := io.Pipe()
				input, release := io.Pipe()
				defer release.Close()
				process, err := s.Start(Command{Args: []string{"sh", "-c", "trap 'exit 7' TERM; " + strays + "read _; exit 3"}, Stdin: input, Stdout: sink})
				must(t, err)
				_, err = bufio.NewReader(output).ReadString('\n')
				must(t, err)
				if s.lockIsFree(now) {
					t.Fatal("nothing holds the lock")
				}
				map[string]func(){"exit": func() { _ = release.Close() }, "interrupt": process.Interrupt, "kill": process.Kill}[ending]()
				exit, _ := errors.AsType[*exec.ExitError](process.Wait())
				if exit == nil || exit.ExitCode() != want || !s.lockIsFree(now) {
					t.Errorf("it ended with %v, want %d and no process left", exit, want)
				}
				process.Interrupt()
				process.Kill()
			})
		}
		t.Run(fmt.Sprint("runner killed off=", off), func(t *testing.T) {
			s := newScene(t)
			runner := exec.Command(os.Getenv("SELF"), "runner", s.Dir, fmt.Sprint(off), strays+"sleep 600")
			output, err := runner.StdoutPipe()
			must(t, err)
			must(t, runner.Start())
			_, err = bufio.NewReader(output).ReadString('\n')
			must(t, err)
			must(t, runner.Process.Kill())
			_ = runner.Wait()
			if !s.lockIsFree(syscall.LOCK_EX) {
				t.Error("a process outlived the runner")
			}
		})
	}
}

func TestWhatIsInstalledUnderTmpStillRuns(t *testing.T) {
	s := newScene(t)
	s.write("../store/bin/tool", "#!/bin/sh\necho tool")
	s.write("../scripts/job", "#!/bin/sh\ntool")
	must(t, os.Symlink("store", s.path("../current")))
	t.Setenv("PATH", s.path("../current/bin")+":/tmp:"+os.Getenv("PATH"))
	var output strings.Builder
	must(t, s.Policy.Run(t.Context(), Command{Args: []string{s.path("../scripts/job")}, Stdout: &output}))
	if output.String() != "tool\n" {
		t.Errorf("it printed %q", &output)
	}
	s.cannot("cat ~/../scripts/job")
	resolver, err := os.ReadFile("/etc/resolv.conf")
	if err == nil {
		s.prints("cat /etc/resolv.conf", strings.TrimSpace(string(resolver)))
	}
	err = s.Policy.Run(t.Context(), Command{Args: []string{"no-such-program"}})
	if !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestCachesLastAndAreApart(t *testing.T) {
	s := newScene(t)
	s.write(".cargo/config.toml", "offline")
	s.write("go/pkg/mod/cache/download/module", "")
	s.write(".config/go/env", "GOPROXY=https://proxy.example.com\n")
	s.Cache = s.path("caches/runs")
	s.can(`for c in "$GOCACHE" "$npm_config_cache" "$PIP_CACHE_DIR" "$CARGO_HOME" "$XDG_CACHE_HOME"; do mkdir -p "$c" && echo warm > "$c/x" || exit; done`)
	s.prints("cat $GOCACHE/x $CARGO_HOME/config.toml", "warm\noffline")
	s.prints("echo $GOPROXY", "file://"+s.path("go/pkg/mod/cache/download")+",https://proxy.example.com")
	s.Cache = s.path("caches/checks")
	s.cannot("cat $GOCACHE/x", "touch ~/caches/runs/x")
	s.Cache = ""
	s.can("mkdir -p $GOCACHE")
}

func TestAFailureSaysWhatToAllow(t *testing.T) {
	s := newScene(t)
	s.write(".tool/state/file", "")
	s.write(".netrc", "SECRET")
	t.Setenv("NPM_TOKEN", "SECRET")
	output, _ := s.shell(`touch ~/.tool/state/new; mkdir ~/'new tool'; cat ~/.netrc ~/typo; : ${NPM_TOKEN?}`)
	want := []Denial{
		{"--allow-write", s.path(".tool/state")}, {"--allow-write", s.path("new tool")}, {"--allow-read", s.path(".netrc")}, {"--allow-env", "NPM_TOKEN"},
	}
	got := s.Denials(output)
	if !slices.Equal(got, want) {
		t.Fatalf("from\n%s\ngot %v, want %v", output, got, want)
	}
	if !strings.HasSuffix(got[1].String(), "was denied; allow it with --allow-write '"+s.path("new tool")+"'") {
		t.Errorf("the advice is: %s", got[1])
	}
}

func TestASandboxThatCannotStartSaysWhy(t *testing.T) {
	s := newScene(t)
	must(t, Check(t.Context()))
	t.Setenv("PATH", s.path("bin"))
	for _, want := range []string{"apt install bubblewrap", "No permissions to create a new namespace"} {
		err := Check(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "--no-sandbox") {
			t.Errorf("got %v, want %q", err, want)
		}
		s.write("bin/bwrap", "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1")
	}
}

func TestAllOfThisHoldsForAUserWhoIsNotRoot(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests ran as one")
	}
	s := newScene(t)
	program, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	s.write("sandbox.test", string(program))
	must(t, os.Chmod(filepath.Dir(s.home), 0o755))
	const nobody = 65534
	tests := exec.Command(s.path("sandbox.test"), "-test.v", "-test.run", "TestARunIsConfined")
	tests.Dir, tests.Env = "/", []string{"PATH=/usr/local/bin:/usr/bin:/bin"}
	tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	output, err := tests.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: TestARunIsConfined") {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestTheHomeFolderIsLeftOutUnlessAProgramNeedsIt(t *testing.T) {
	s := newScene(t)
	s.write("notes", "mine")
	s.write("allowed", "shown")
	s.write("bin/tool", "#!/bin/sh")
	t.Setenv("PATH", s.path("bin")+":"+os.Getenv("PATH"))
	s.Read = []string{s.path("allowed")}
	s.Policy = s.WithoutHome("sh", "tool")
	s.prints("cat ~/notes", "mine")
	s.Policy = s.WithoutHome("sh")
	s.prints("touch work; cat ~/allowed", "shown")
	s.cannot("cat ~/notes")
}
