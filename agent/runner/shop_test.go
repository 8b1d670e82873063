//go:build unix

package runner_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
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
		"PATH=" + filepath.Dir(Binary(t, "deltad")) + ":" + os.Getenv("PATH"), "HOME=" + filepath.Join(folder, "home"),
		"SCRATCH=" + s.scratch(""), "GIT_CONFIG_NOSYSTEM=1", "DELTA_HOME=" + string(s.Home), "DELTA_AGENT=w",
	}
	for _, made := range []string{s.repository, s.scratch(""), filepath.Join(folder, "home")} {
		Must(t, os.Mkdir(made, 0o755))
	}
	s.git("init", "--initial-branch=main")
	s.git("config", "user.name", "A Person")
	s.git("config", "user.email", "person@test.invalid")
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

// scratch names a file in a folder that commands may write to, as $SCRATCH.
func (s *shop) scratch(name string) string {
	return filepath.Join(filepath.Dir(s.repository), "scratch", name)
}

func (s *shop) read(name string) string {
	s.T.Helper()
	content, err := os.ReadFile(s.scratch(name))
	Must(s.T, err)
	return string(content)
}

// commit commits a file on the branch that is checked out.
func (s *shop) commit(name, content string) {
	s.T.Helper()
	Must(s.T, os.WriteFile(filepath.Join(s.repository, name), []byte(content), 0o644))
	s.git("add", name)
	s.git("commit", "-m", "Change "+name)
}

// person runs deltad as the operator.
func (s *shop) person(args ...string) *process {
	s.T.Helper()
	return s.launch(slices.Concat(s.env, []string{"DELTA_AGENT="}), Passphrase+"\n", args...)
}

// init makes the repository a project, whose own agent runs its tasks from then on.
func (s *shop) init(flags ...string) (printed string) {
	s.T.Helper()
	s.env = append(s.env, "DELTA_AGENT=")
	return s.person(append([]string{"init", "--name", "shop", "--allow-write", s.scratch("")}, flags...)...).exits(0)
}

func inShop(f *protocol.TaskFields) { f.ProjectID = "shop" }

func (s *shop) runs(task protocol.Task) []protocol.Run {
	s.T.Helper()
	return Call(s.Operator, protocol.RunsList, protocol.ByID{ID: task.ID})
}

func (s *shop) diff(task protocol.Task) string {
	s.T.Helper()
	return s.person("evidence", "diff", string(task.ID)).exits(0)
}

func (s *shop) accept(task protocol.Task) {
	s.T.Helper()
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Accept})
}

func (s *shop) sendBack(task protocol.Task, note string) {
	s.T.Helper()
	Call(s.Operator, protocol.TasksReview, protocol.Review{ID: task.ID, Verdict: protocol.Reject, Note: note})
}

func (s *shop) comment(task protocol.Task, text string) {
	s.T.Helper()
	Call(s.Operator, protocol.CommentsCreate, protocol.NewComment{Fence: protocol.Fence{ID: task.ID}, Content: text})
}

// gate makes a named pipe for a script to read. reached waits for the script to get there, and returns a function that
// lets it go on.
func (s *shop) gate(name string) (reached func() (open func())) {
	Must(s.T, syscall.Mkfifo(s.scratch(name), 0o600))
	return func() func() {
		file := within(s.T, "the script to reach "+name, func() (*os.File, error) { return os.OpenFile(s.scratch(name), os.O_WRONLY, 0) })
		return func() { Must(s.T, file.Close()) }
	}
}

func (s *shop) worktree(task protocol.Task) string {
	return filepath.Join(s.repository+".worktrees", strings.TrimPrefix(branch(task), "delta/"))
}

func branch(task protocol.Task) string {
	return "delta/" + string(protocol.TaskNumber(task.Number)) + "-" + string(task.ID[:8])
}

// process is a running deltad.
type process struct {
	*exec.Cmd
	t      testing.TB
	output transcript
}

// transcript is what a process has printed so far.
type transcript struct {
	mu    sync.Mutex
	text  strings.Builder
	grown chan struct{}
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case t.grown <- struct{}{}:
	default:
	}
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// prints waits until the process has printed a text.
func (p *process) prints(text string) {
	p.t.Helper()
	for !strings.Contains(p.output.String(), text) {
		select {
		case <-p.output.grown:
		case <-time.After(Patience):
			p.t.Fatalf("waited in vain for %q", text)
		}
	}
}

// stop ends a runner's loop.
func (p *process) stop() string {
	p.t.Helper()
	Must(p.t, p.Process.Signal(syscall.SIGTERM))
	return p.exits(0)
}

// start runs a shell script as the command.
func (s *shop) start(script string, flags ...string) *process {
	s.T.Helper()
	return s.launch(s.env, "", slices.Concat([]string{"run", "--allow-write", s.scratch("")}, flags, []string{"--", "sh", "-ec", script})...)
}

func (s *shop) launch(env []string, input string, args ...string) *process {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 4*Patience)
	p := &process{Cmd: exec.CommandContext(ctx, Binary(s.T, "deltad"), args...), t: s.T}
	p.Dir, p.Env, p.Stdout, p.Stderr = s.repository, env, &p.output, &p.output
	p.output.grown = make(chan struct{}, 1)
	p.Stdin = strings.NewReader(input)
	Must(s.T, p.Start())
	s.T.Cleanup(func() {
		cancel()
		_ = p.Wait()
		if s.T.Failed() {
			s.T.Logf("deltad %s printed:\n%s", args[0], &p.output)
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
