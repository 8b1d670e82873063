//go:build unix

package evidence

import (
	"os/exec"
	"syscall"
)

// isolate gives git a session of its own, in which ssh has no terminal to ask at, and ends together with git.
func isolate(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
}
