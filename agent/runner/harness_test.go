//go:build unix

package runner_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// shop is a daemon, a git repository, and the real deltad to run in it.
type shop struct {
	*Daemon
	repository string
	env        []string
	worker     *Caller
}

func newShop(t *testing.T) *shop {
	t.Parallel()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	s := &shop{Daemon: Start(t), repository: filepath.Join(folder, "the shop")}
	s.worker = s.Worker("w")
	s.env = []string{
		"PATH=" + filepath.Dir(Binary(t, "deltad")) + ":" + os.Getenv("PATH"), "DELTA_AGENT=w", "SCRATCH=" + folder,
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=w", "GIT_AUTHOR_EMAIL=w@test.invalid", "GIT_COMMITTER_NAME=w", "GIT_COMMITTER_EMAIL=w@test.invalid",
	}
	Must(t, os.Mkdir(s.repository, 0o755))
	s.git("init", "--initial-branch=main")
	s.git("commit", "--allow-empty", "-m", "Start")
	return s
}

func (s *shop) git(args ...string) string {
	s.T.Helper()
	command := exec.Command("git", args...)
	command.Dir, command.Env = s.repository, s.env
	out, err := command.CombinedOutput()
	if err != nil {
		s.T.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *shop) scratch(name string) string { return filepath.Join(filepath.Dir(s.repository), name) }

func (s *shop) worktree(task protocol.Task) string {
	return filepath.Join(s.repository+".worktrees", strings.TrimPrefix(branch(task), "delta/"))
}

func branch(task protocol.Task) string {
	return "delta/" + string(protocol.TaskNumber(task.Number)) + "-" + string(task.ID[:8])
}

// process is a running deltad run.
type process struct {
	*exec.Cmd
	t      testing.TB
	output strings.Builder
}

// start runs a shell script as the command.
func (s *shop) start(script string, flags ...string) *process {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*Patience)
	args := append(append([]string{"run", "--home", string(s.Home)}, flags...), "--", "sh", "-ec", script)
	p := &process{Cmd: exec.CommandContext(ctx, Binary(s.T, "deltad"), args...), t: s.T}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.repository, s.env, &p.output, &p.output
	Must(s.T, p.Start())
	s.T.Cleanup(func() {
		cancel()
		if _ = p.Wait(); s.T.Failed() {
			s.T.Logf("deltad run printed:\n%s", &p.output)
		}
	})
	return p
}

// exits waits for the exit code, and returns all that was printed.
func (p *process) exits(code int) string {
	p.t.Helper()
	if err := p.Wait(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatal(err)
	}
	Equal(p.t, "exit code", p.ProcessState.ExitCode(), code)
	return p.output.String()
}

// pipe makes a named pipe for a script to write to. Opening it waits for the script, and its end shows that every
// process that had it open is gone.
func (s *shop) pipe(name string) (open func() io.Reader) {
	Must(s.T, syscall.Mkfifo(s.scratch(name), 0o600))
	return func() io.Reader {
		return within(s.T, "the script to start", func() (*os.File, error) {
			file, err := os.Open(s.scratch(name))
			s.T.Cleanup(func() { _ = file.Close() })
			return file, err
		})
	}
}

func drain(t testing.TB, pipe io.Reader) string {
	return string(within(t, "every process to end", func() ([]byte, error) { return io.ReadAll(pipe) }))
}

func within[T any](t testing.TB, what string, wait func() (T, error)) (result T) {
	t.Helper()
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = wait()
		done <- err
	}()
	select {
	case err := <-done:
		Must(t, err)
	case <-time.After(Patience):
		t.Fatalf("waited in vain for %s", what)
	}
	return result
}

func after(tasks ...protocol.Task) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) {
		for _, task := range tasks {
			f.DependsOn = append(f.DependsOn, task.ID)
		}
	}
}
