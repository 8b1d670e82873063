package runner

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a command with every process that it starts. Windows ends them when the job's handle closes, which it does
// even if the runner is killed outright.
type group struct{ job windows.Handle }

func startGroup(command *exec.Cmd) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = g.start(command)
	}
	if err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

func (g *group) start(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	var joining error
	err := command.Process.WithHandle(func(process uintptr) { joining = windows.AssignProcessToJobObject(g.job, windows.Handle(process)) })
	if err = errors.Join(err, joining); err != nil {
		_ = command.Process.Kill()
		_ = command.Wait()
	}
	return err
}

// interrupt cannot be gentle: Windows has no signal that asks a job to end.
func (g *group) interrupt() { _ = windows.TerminateJobObject(g.job, 1) }

func (g *group) kill() { _ = windows.CloseHandle(g.job) }
