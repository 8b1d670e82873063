package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// signalsConfined is true once the supervisor has seen that it cannot signal the runner, which is outside its sandbox.
var signalsConfined bool

func prepare(c confinement) error {
	runner := os.Getppid()
	signalsConfined = c.On && runner != 1 && errors.Is(unix.Kill(runner, 0), unix.EPERM)
	return nil
}

// killStrays ends the processes that left the command's group. They are the only ones that the profile lets it signal.
func killStrays(confinement) {
	if !signalsConfined {
		return
	}
	tried := map[int]bool{os.Getpid(): true}
	for again := true; again; {
		again = false
		processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
		for _, process := range processes {
			pid := int(process.Proc.P_pid)
			if tried[pid] || pid <= 1 {
				continue
			}
			tried[pid] = true
			err := unix.Kill(pid, unix.SIGKILL)
			if err == nil {
				again = true // it may have started another since the list was made
			}
		}
	}
}
