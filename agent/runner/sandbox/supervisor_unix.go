//go:build unix

package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
)

const supervisorFlag = "--supervise-delta-run"

// The files that the supervisor inherits.
const (
	ordersFD = 3 + iota
	replyFD
	stdinFD
	stdoutFD
	stderrFD
	firstLauncherFD
)

// order is the first thing on the lifeline. Each byte after it is an interruptOrder.
type order struct {
	Args, Env   []string
	Dir         string
	OwnTerminal bool
	Confinement confinement
}

const interruptOrder = 'i'

// confinement is the part of a sandbox that is applied from inside.
type confinement struct {
	On                bool
	Landlock          int // the version to use
	Writable, Sockets []string
}

type reply struct {
	Failure  string
	NotFound bool
}

// Taking over here spares every program that uses this package, tests included, a call in its main.
func init() {
	if len(os.Args) == 2 && os.Args[1] == supervisorFlag {
		syscall.Exit(supervise())
	}
}

// supervise runs the command that it is sent, ends whatever that leaves behind, and returns its exit code.
func supervise() int {
	// Ignoring these instead would pass on to the command.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT)

	lifeline := bufio.NewReader(os.NewFile(ordersFD, "orders"))
	var todo order
	err := gob.NewDecoder(lifeline).Decode(&todo)
	if err != nil {
		fmt.Fprintln(os.Stderr, "no command came:", err)
		return 1
	}

	var answer reply
	pid, err := spawnOnOwnThread(todo)
	if err != nil {
		answer = reply{Failure: err.Error(), NotFound: errors.Is(err, exec.ErrNotFound)}
	}
	_ = gob.NewEncoder(os.NewFile(replyFD, "reply")).Encode(answer)
	if err != nil {
		return 1
	}

	go obey(lifeline, pid)
	code := reapUntil(pid)
	_ = syscall.Kill(-pid, syscall.SIGKILL)
	killStrays(todo.Confinement)
	return code
}

// spawnOnOwnThread keeps the supervisor out of the command's confinement, which holds for a thread and its children.
func spawnOnOwnThread(todo order) (int, error) {
	var pid int
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		var err error
		pid, err = spawn(todo)
		done <- err
	}()
	err := <-done
	return pid, err
}

func spawn(todo order) (int, error) {
	err := closeInheritedOnExec()
	if err != nil {
		return 0, err
	}
	err = os.Chdir(todo.Dir)
	if err != nil {
		return 0, err
	}
	err = os.Setenv("PATH", lookup(todo.Env, "PATH"))
	if err != nil {
		return 0, err
	}
	program, err := exec.LookPath(todo.Args[0])
	if errors.Is(err, fs.ErrNotExist) {
		return 0, exec.ErrNotFound
	}
	if err != nil {
		return 0, err
	}
	err = prepare(todo.Confinement)
	if err != nil {
		return 0, err
	}
	pid, err := syscall.ForkExec(program, todo.Args, &syscall.ProcAttr{
		Env:   todo.Env,
		Files: []uintptr{stdinFD, stdoutFD, stderrFD},
		Sys:   &syscall.SysProcAttr{Setpgid: !todo.OwnTerminal, Setsid: todo.OwnTerminal, Setctty: todo.OwnTerminal},
	})
	if err != nil {
		return 0, fmt.Errorf("starting %s: %w", program, err)
	}
	for fd := stdinFD; fd <= stderrFD; fd++ {
		_ = syscall.Close(fd)
	}
	return pid, nil
}

// closeInheritedOnExec keeps from the command both the supervisor's files and any that the runner's shell left open.
func closeInheritedOnExec() error {
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, name := range names {
		fd, err := strconv.Atoi(name)
		if err == nil && fd >= ordersFD {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}

func obey(lifeline *bufio.Reader, pid int) {
	for {
		_, err := lifeline.ReadByte()
		if err != nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			return
		}
		err = syscall.Kill(-pid, syscall.SIGTERM)
		if err != nil {
			_ = syscall.Kill(pid, syscall.SIGTERM) // it has left its group
		}
	}
}

// reapUntil collects children, adopted ones too, until pid ends. It returns the exit code that a shell would give.
func reapUntil(pid int) int {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return 1
		case ended == pid && status.Signaled():
			return 128 + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}
