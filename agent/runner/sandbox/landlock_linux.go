package sandbox

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what is used here.
const (
	landlockRefer   = 2 // Linux 5.19; before it, any rule on files forbids moving one to another folder
	landlockScopes  = 6 // Linux 6.12
	landlockSockets = 9
)

// landlockVersion is 0 where the kernel has no Landlock. Tests lower it.
var landlockVersion = func() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// landlock closes, for the calling thread, what a read-only mount leaves open: sockets and named pipes.
func landlock(c confinement) error {
	if c.Landlock < landlockRefer {
		return nil
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_WRITE_FILE}
	if c.Landlock >= landlockScopes {
		handled.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if c.Landlock >= landlockSockets {
		handled.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("making Landlock's rules: %w", errno)
	}
	defer unix.Close(int(ruleset))

	grants := map[uint64][]string{
		unix.LANDLOCK_ACCESS_FS_REFER:        {"/"},
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE:   c.Writable,
		unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX: c.Sockets,
	}
	for right, paths := range grants {
		if handled.Handled_access_fs&right == 0 {
			continue
		}
		for _, path := range paths {
			err := grant(ruleset, right, path)
			if err != nil {
				return fmt.Errorf("allowing %s in Landlock: %w", path, err)
			}
		}
	}
	_, _, errno = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	if errno != 0 {
		return fmt.Errorf("entering Landlock: %w", errno)
	}
	return nil
}

func grant(ruleset uintptr, right uint64, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: right, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
