// Package peer tells which local process is calling, and whether an agent started it.
//
// That guards against an agent that does as it is told, not against one that hides: a process outside the sandbox can
// leave its parent and clear its environment.
package peer

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
)

type pidKey struct{}

// WithPID notes the process at the other end of a unix socket. It suits [http.Server.ConnContext].
func WithPID(ctx context.Context, conn net.Conn) context.Context {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return ctx
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return ctx
	}
	pid := 0
	_ = raw.Control(func(fd uintptr) { pid = pidAt(int(fd)) }) // fails only for a connection that has ended
	return context.WithValue(ctx, pidKey{}, pid)
}

// PID returns what [WithPID] noted, or zero.
func PID(ctx context.Context) int {
	pid, _ := ctx.Value(pidKey{}).(int)
	return pid
}

// process is what the system tells of one. It is empty for one that has ended, or is hidden.
type process struct {
	parent      int
	arguments   []string
	environment []string
}

func (p process) has(variable string) bool {
	return slices.ContainsFunc(p.environment, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return name == variable && value != ""
	})
}

func (p process) isRunner() bool {
	if len(p.arguments) == 0 || filepath.Base(p.arguments[0]) != "deltad" {
		return false
	}
	for i := 1; i < len(p.arguments); i++ {
		switch argument := p.arguments[i]; {
		case argument == "--home", argument == "--operator":
			i++
		case !strings.HasPrefix(argument, "-"):
			return argument == "run"
		}
	}
	return false
}

// Claude Code, Codex, Gemini CLI and Cursor set these for the commands that their models run.
var harnessVariables = []string{"CLAUDECODE", "CODEX_THREAD_ID", "CODEX_SANDBOX", "GEMINI_CLI", "CURSOR_AGENT"}

// underAgent counts a harness only once the home folder has agents' keys. Before that, nothing has been connected, and
// a person may well be installing Delta with a harness's help.
func underAgent(p process, home client.Home) bool {
	if p.has(client.EnvTaskID) {
		return true
	}
	keys, _ := filepath.Glob(home.KeyFile("*")) // fails only for a home whose name is a malformed pattern
	if len(keys) > 0 && slices.ContainsFunc(harnessVariables, p.has) {
		return true
	}
	const deepest = 1000 // ids are reused, so a chain that is read step by step could loop
	for step := 0; step < deepest && p.parent > 0; step++ {
		p = inspect(p.parent)
		if p.isRunner() {
			return true
		}
	}
	return false
}

var errUnderAgent = protocol.Forbidden.Errorf("this is for a person, and the command runs under an agent; run it in a terminal of your own")

// RefuseSelfUnderAgent returns a refusal if this process is part of an agent's run, or of a connected harness.
func RefuseSelfUnderAgent(home client.Home) error {
	if underAgent(process{parent: os.Getppid(), environment: os.Environ()}, home) {
		return errUnderAgent
	}
	return nil
}

// RefuseUnderAgent is [RefuseSelfUnderAgent] for a daemon's caller. A daemon that an agent started, say for a test, is
// that agent's to set up.
func RefuseUnderAgent(pid int, home client.Home) error {
	if pid == 0 || RefuseSelfUnderAgent(home) != nil {
		return nil //nolint:nilerr // the refusal only says where the daemon runs
	}
	if underAgent(inspect(pid), home) {
		return errUnderAgent
	}
	return nil
}
