//go:build unix

package runner

import (
	"io"
	"os/exec"
	"syscall"
)

// guardScript ends its own process group when its input closes, which it does even if the runner is killed outright.
const guardScript = `trap '' HUP INT TERM; read -r _; kill -s KILL 0`

// group is a command with every process that it starts.
type group struct {
	guard    *exec.Cmd
	lifeline io.Closer
}

func startGroup(command *exec.Cmd) (_ *group, err error) {
	g := &group{guard: exec.Command("/bin/sh", "-c", guardScript)}
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if g.lifeline, err = g.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := g.guard.Start(); err != nil {
		return nil, err
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.guard.Process.Pid}
	if err := command.Start(); err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) interrupt() { _ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGTERM) }

// kill must be called once. Until then the guard is not reaped, so the group's id cannot pass to another.
func (g *group) kill() {
	_ = syscall.Kill(-g.guard.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.guard.Wait()
}
