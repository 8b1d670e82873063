package peer

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func pidAt(socket int) int {
	credentials, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(credentials.Pid)
}

func inspect(pid int) process {
	read := func(name string) string {
		content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name) // see [process]
		return string(content)
	}
	_, fromParent, _ := strings.Cut(read("status"), "\nPPid:\t")
	parentText, _, _ := strings.Cut(fromParent, "\n")
	parent, _ := strconv.Atoi(parentText) // zero ends the chain
	return process{parent: parent, arguments: strings.Split(read("cmdline"), "\x00"), environment: strings.Split(read("environ"), "\x00")}
}
