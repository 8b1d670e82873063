package peer

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

func pidAt(socket int) int {
	pid, err := unix.GetsockoptInt(socket, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}

func inspect(pid int) process {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}
	}
	p := process{parent: int(info.Eproc.Ppid)}
	// The number of arguments comes first; then, parted by NULs, the program's path, the arguments and the environment.
	const countBytes = 4
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < countBytes {
		return p
	}
	count := int(binary.NativeEndian.Uint32(raw))
	texts := strings.FieldsFunc(string(raw[countBytes:]), func(r rune) bool { return r == 0 })
	if len(texts) > count {
		p.arguments = texts[1 : 1+count]
		p.environment = texts[1+count:]
	}
	return p
}
