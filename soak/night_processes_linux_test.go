package soak_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "delta/daemon/daemontest"
	"delta/protocol"
)

// runner is a real deltad run --loop.
type runner struct {
	t       *testing.T
	command *exec.Cmd
	log     string
}

func (n *night) agent() []string { return []string{"sh", n.record("agent.sh")} }

func (n *night) startRunner() *runner {
	log, err := os.CreateTemp(n.records, "runner-*.log")
	Must(n.t, err)
	defer log.Close()
	args := append([]string{"run", "--loop", "--lease", fmt.Sprint(protocol.MinLeaseSeconds), "--"}, n.agent()...)
	r := &runner{t: n.t, command: n.command(Binary(n.t, "deltad"), args...), log: log.Name()}
	r.command.Stdout = log
	r.command.Stderr = log
	Must(n.t, r.command.Start())
	n.t.Cleanup(func() {
		_ = r.command.Process.Kill()
		_ = r.command.Wait()
		if n.t.Failed() {
			n.t.Logf("a runner printed:\n%s", n.read(r.log))
		}
	})
	if !soon(func() bool { return strings.Contains(n.read(r.log), "is waiting for a task") }) {
		n.t.Fatal("a runner did not start")
	}
	return r
}

func soon(holds func() bool) bool {
	for began := time.Now(); time.Since(began) < Patience; time.Sleep(glance) {
		if holds() {
			return true
		}
	}
	return false
}

func (r *runner) kill() { r.end(syscall.SIGKILL, "signal: killed") }
func (r *runner) stop() { r.end(syscall.SIGTERM, "exit status 0") }

// end also shows a runner that has given up by itself.
func (r *runner) end(signal syscall.Signal, wanted string) {
	Must(r.t, r.command.Process.Signal(signal))
	_ = r.command.Wait()
	Equal(r.t, "a runner's end", r.command.ProcessState.String(), wanted)
}

// adoptOrphans keeps the processes of a killed runner among the test's descendants.
func adoptOrphans(t *testing.T) {
	Must(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	t.Cleanup(func() { Must(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)) })
}

type descendant struct {
	pid  int
	args []string
}

// descendants lists the live processes that the test has started, directly or not.
func descendants() []descendant {
	children := map[string][]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		// The line is: pid (name) state parent …
		fields := strings.Fields(string(stat)[strings.LastIndexByte(string(stat), ')')+1:])
		if len(fields) > 1 && fields[0] != "Z" {
			children[fields[1]] = append(children[fields[1]], entry.Name())
		}
	}
	var found []descendant
	for queue := children[strconv.Itoa(os.Getpid())]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		pid, err := strconv.Atoi(queue[0])
		if err != nil {
			continue
		}
		args, _ := os.ReadFile("/proc/" + queue[0] + "/cmdline")
		found = append(found, descendant{pid, strings.Split(strings.TrimSuffix(string(args), "\x00"), "\x00")})
	}
	return found
}

func (p *process) stop() {
	Must(p.t, p.command.Process.Signal(os.Interrupt))
	Must(p.t, p.command.Wait())
}
