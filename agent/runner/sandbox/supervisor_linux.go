package sandbox

import (
	"bytes"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// ownProgram still names this program after an upgrade has replaced its file.
func ownProgram() (string, error) { return "/proc/self/exe", nil }

// prepare readies the calling thread to start the command.
func prepare(c confinement) error {
	if !c.On {
		// Orphans then come to the supervisor, whatever session they have moved to.
		return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	// The command must not trace the supervisor, or open its files through /proc.
	err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	if err != nil {
		return err
	}
	// Leave the person's keyring, where Kerberos and others keep tickets. This fails where there are no keyrings.
	_, _ = unix.KeyctlInt(unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0, 0, 0)
	return landlock(c)
}

// killStrays ends the processes that left the command's group.
func killStrays(c confinement) {
	if c.On {
		return // the kernel ends a namespace's processes with its first
	}
	for {
		_, err := unix.Wait4(-1, nil, unix.WNOHANG, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		var killed []int
		for _, child := range children() {
			err := unix.Kill(child, unix.SIGKILL)
			if err == nil {
				killed = append(killed, child)
			}
		}
		if len(killed) == 0 {
			return
		}
		// Their own children come to the supervisor in turn.
		for _, child := range killed {
			_, _ = unix.Wait4(child, nil, 0, nil)
		}
	}
}

func children() []int {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	var found []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, err := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if err != nil {
			continue
		}
		// The line is: pid (name) state parent …
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 1 && string(fields[1]) == self {
			found = append(found, pid)
		}
	}
	return found
}
