//go:build unix

package main_test

import (
	"bufio"
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"delta/daemon"
	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
)

// installation is the built deltad with a home folder.
type installation struct {
	t    *testing.T
	home client.Home
}

func newInstallation(t *testing.T) installation {
	t.Parallel()
	i := installation{t, NewHome(t)}
	t.Cleanup(func() { _, _ = daemon.Stop(context.Background(), i.home) })
	return i
}

func (i installation) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(i.t.Context(), Patience)
	i.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, Binary(i.t, "deltad"), args...)
	command.Env = []string{client.EnvHome + "=" + string(i.home), "DELTA_LISTEN=127.0.0.1:0"}
	return command
}

func (i installation) run(wantCode int, args ...string) string {
	i.t.Helper()
	command := i.command(args...)
	command.Stdin = strings.NewReader(Passphrase)
	printed, _ := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code != wantCode {
		i.t.Fatalf("deltad %v exited with %d, want %d:\n%s", args, code, wantCode, printed)
	}
	return string(printed)
}

// watch starts a command, and returns all that it prints.
func (i installation) watch(command *exec.Cmd) *bufio.Reader {
	printed, err := command.StdoutPipe()
	Must(i.t, err)
	command.Stderr = command.Stdout
	Must(i.t, command.Start())
	return bufio.NewReader(printed)
}

func (i installation) serve() *exec.Cmd {
	command := i.command("serve")
	readUntil(i.t, i.watch(command), `"msg":"serving"`)
	return command
}

func (i installation) worker() *client.Client {
	i.run(0, "operator", "setup", OperatorName)
	i.run(0, "agent", "add", "api-1")
	key, err := i.home.Key("api-1")
	Must(i.t, err)
	worker := client.New(client.Options{Socket: i.home.Socket(), Key: key, Retry: -1})
	i.t.Cleanup(worker.Close)
	return worker
}

func readUntil(t *testing.T, from io.ByteReader, text string) string {
	t.Helper()
	var read []byte
	for !bytes.HasSuffix(read, []byte(text)) {
		next, err := from.ReadByte()
		if err != nil {
			t.Fatalf("%v before %q came:\n%s", err, text, read)
		}
		read = append(read, next)
	}
	return string(read)
}

func addTask(ctx context.Context, as *client.Client, content string) (protocol.Task, error) {
	return protocol.TasksCreate.Call(ctx, as, protocol.NewTask{TaskFields: protocol.TaskFields{Content: content}})
}

func TestAcknowledgedMeansKept_APlainStartFollowsAKill(t *testing.T) {
	i := newInstallation(t)
	served := i.serve()
	worker := i.worker()

	acknowledged := make(chan protocol.Task)
	var writers sync.WaitGroup
	for w := range 8 {
		writers.Go(func() {
			for n := 0; ; n++ {
				task, err := addTask(t.Context(), worker, fmt.Sprint("task ", w, ".", n))
				if err != nil {
					return
				}
				acknowledged <- task
			}
		})
	}
	go func() {
		writers.Wait()
		close(acknowledged)
	}()
	var kept []protocol.Task
	for task := range acknowledged {
		kept = append(kept, task)
		if len(kept) == 200 {
			Must(t, served.Process.Kill())
		}
	}
	_ = served.Wait()
	Equal(t, "killed while writing", len(kept) >= 200, true)

	Contains(t, i.run(1, "doctor"), "socket was left behind", "delta.db is sound")
	Contains(t, i.run(0, "stop"), "No daemon is running")
	i.run(0, "start")
	for _, want := range kept {
		got, err := protocol.TasksGet.Call(t.Context(), worker, protocol.ByID{ID: want.ID})
		Must(t, err)
		Equal(t, "content", got.Content, want.Content)
	}
}

func TestOfRacingStartsOneServes(t *testing.T) {
	i := newInstallation(t)
	starts := []*exec.Cmd{i.command("start"), i.command("start"), i.command("start"), i.command("start")}
	said := make([]string, len(starts))
	var racing sync.WaitGroup
	for n, start := range starts {
		racing.Go(func() {
			printed, err := start.CombinedOutput()
			said[n] = string(printed)
			if err != nil {
				t.Errorf("%v: %s", err, printed)
			}
		})
	}
	racing.Wait()
	winners := slices.DeleteFunc(said, func(text string) bool { return strings.Contains(text, "already running") })
	Equal(t, "starts that served", len(winners), 1)

	before, err := os.Stat(i.home.Socket())
	Must(t, err)
	Contains(t, i.run(6, "serve"), "already running in "+string(i.home))
	after, err := os.Stat(i.home.Socket())
	Must(t, err)
	Equal(t, "the socket is the same", os.SameFile(before, after), true)
	i.run(0, "status")
}

func TestAnUnusableDatabaseIsLeftUntouched(t *testing.T) {
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			content, err := os.ReadFile(path)
			Must(t, err)
			Must(t, os.WriteFile(path, change(content), 0o600))
		}
	}
	for name, c := range map[string]struct {
		spoil func(*testing.T, string)
		want  string
	}{
		"emptied":     {rewrite(func([]byte) []byte { return nil }), "damaged"},
		"cut short":   {rewrite(func(b []byte) []byte { return b[:len(b)/2] }), "damaged"},
		"not SQLite":  {rewrite(func([]byte) []byte { return []byte("a shopping list") }), "damaged"},
		"overwritten": {rewrite(func(b []byte) []byte { return append(b[:len(b)/2], make([]byte, len(b)/2)...) }), "damaged"},
		"newer": {func(t *testing.T, path string) {
			db, err := sql.Open("sqlite", path)
			Must(t, err)
			_, err = db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
			Must(t, err)
			Must(t, db.Close())
		}, "newer version"},
	} {
		t.Run(name, func(t *testing.T) {
			i := newInstallation(t)
			i.run(0, "start")
			i.run(0, "stop")
			path := i.home.Path("delta.db")
			c.spoil(t, path)
			before, err := os.ReadFile(path)
			Must(t, err)

			Contains(t, i.run(1, "start"), path, c.want, "left untouched")
			Contains(t, i.run(1, "doctor"), c.want)
			after, err := os.ReadFile(path)
			Must(t, err)
			Equal(t, "the file is unchanged", bytes.Equal(before, after), true)
		})
	}
}

func TestASignalStopsTheDaemonCleanly(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			i := newInstallation(t)
			served := i.serve()
			_, err := addTask(t.Context(), i.worker(), "kept") // its websocket stays open
			Must(t, err)

			Must(t, served.Process.Signal(signal))
			Must(t, served.Wait())
			for _, leftover := range []string{i.home.Socket(), i.home.Path("delta.db-wal")} {
				if _, err := os.Stat(leftover); err == nil {
					t.Errorf("%s was left behind", leftover)
				}
			}
		})
	}
}

func TestEventsAreFollowedAcrossARestart(t *testing.T) {
	i := newInstallation(t)
	i.run(0, "start")
	worker := i.worker()
	_, err := addTask(t.Context(), worker, "before")
	Must(t, err)
	follow := i.command("events", "--follow")
	follow.Env = append(follow.Env, client.EnvAgent+"=api-1")
	printed := i.watch(follow)
	readUntil(t, printed, "task 1: before")

	i.run(0, "stop")
	readUntil(t, printed, "The daemon is away")
	i.run(0, "start")
	_, err = addTask(t.Context(), worker, "after \x1b[2J\u202e")
	Must(t, err)
	Lacks(t, readUntil(t, printed, "task 2: after ␛[2J\ufffd"), "before")
	Must(t, follow.Process.Signal(os.Interrupt))
	Must(t, follow.Wait())
}

func TestOnATerminal(t *testing.T) {
	i := newInstallation(t)
	i.run(0, "start")
	worker := i.worker()
	for _, content := range []string{"修复缓存 " + strings.Repeat("long ", 40), "wipe \x1b[2J\nthe screen"} {
		_, err := addTask(t.Context(), worker, content)
		Must(t, err)
	}
	open := func(args ...string) (*exec.Cmd, *os.File, *bufio.Reader) {
		command := i.command(args...)
		terminal, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 60})
		Must(t, err)
		t.Cleanup(func() { _ = terminal.Close() })
		screen := bufio.NewReader(terminal)
		readUntil(t, screen, "Passphrase of the operator: ")
		return command, terminal, screen
	}

	list, keys, screen := open("task", "list")
	fmt.Fprint(keys, Passphrase, "\r")
	shown := readUntil(t, screen, "wipe ␛[2J the screen")
	Contains(t, shown, "修复缓存 long long long lo…\r\n")
	Lacks(t, shown, Passphrase)
	Must(t, list.Wait())

	remove, keys, screen := open("task", "delete", "1")
	fmt.Fprint(keys, Passphrase, "\r")
	readUntil(t, screen, "[y/N] ")
	fmt.Fprint(keys, "\r")
	readUntil(t, screen, "nothing was changed")
	_ = remove.Wait()
	i.run(0, "task", "show", "1")

	interrupted, keys, _ := open("inbox")
	fmt.Fprint(keys, "\x03")
	_ = interrupted.Wait()
	Equal(t, "exit status", interrupted.ProcessState.ExitCode(), 130)
}

func TestDeltadLinksNeitherBubbleTeaNorTestCode(t *testing.T) {
	t.Parallel()
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	Must(t, err)
	Contains(t, string(packages), "delta/daemon\n")
	Lacks(t, string(packages), "charmbracelet/bubbletea", "alecthomas/chroma", "\ntesting\n")
}
