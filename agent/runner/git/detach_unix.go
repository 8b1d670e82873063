//go:build unix

package git

import (
	"os/exec"
	"syscall"
)

// detach gives git a session of its own. It cannot prompt on the terminal, and what ends the runner does not stop it
// halfway through a write. When cancelled it gets SIGTERM, on which it removes its locks.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
}
