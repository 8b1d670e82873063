package sandbox

import (
	"errors"
	"os/exec"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a command with every process that it starts. Windows ends them when the job's handle closes, which it does
// even if the runner is killed outright.
type group struct {
	command *exec.Cmd
	kill    func()
}

func (p Policy) startGroup(command Command) (*group, error) {
	if !p.Off {
		return nil, &UnavailableError{Cause: "Delta has none for Windows", Remedy: "Run Delta in WSL 2."}
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	child := exec.Command(command.Args[0], command.Args[1:]...)
	child.Dir, child.Env = command.Dir, command.Env
	child.Stdin, child.Stdout, child.Stderr = command.Stdin, command.Stdout, command.Stderr
	child.WaitDelay = time.Second
	g := &group{command: child, kill: sync.OnceFunc(func() {
		_ = windows.TerminateJobObject(job, 1)
		_ = windows.CloseHandle(job)
	})}
	err = startInJob(child, job)
	if err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func startInJob(command *exec.Cmd, job windows.Handle) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	err = command.Start()
	if err != nil {
		return err
	}
	var joining error
	err = command.Process.WithHandle(func(process uintptr) { joining = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	err = errors.Join(err, joining)
	if err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	return err
}

// interrupt cannot be gentle: Windows has no signal that asks a job to end.
func (g *group) interrupt() { g.kill() }

func (g *group) wait() error {
	err := g.command.Wait()
	g.kill()
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // a child held the output open, and is now gone
	}
	return err
}
