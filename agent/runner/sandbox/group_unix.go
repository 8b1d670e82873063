//go:build unix

package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// group is the runner's hold on a supervisor.
type group struct {
	supervisor *exec.Cmd
	lifeline   *os.File // the supervisor ends everything when this closes, as it does if the runner is killed outright
	streams    *streams
}

// launcher is a way to start the supervisor.
type launcher struct {
	args     []string   // up to and including the supervisor's program
	files    []*os.File // inherited from firstLauncherFD on
	confines confinement
}

func (p Policy) startGroup(command Command) (*group, error) {
	streams, err := openStreams(command, p.Off || command.OwnTerminal)
	if err != nil {
		return nil, err
	}
	g, err := p.launch(command, streams)
	// A file that was listed for the sandbox may have gone before it was mounted.
	var unavailable *UnavailableError
	if errors.As(err, &unavailable) {
		g, err = p.launch(command, streams)
	}
	closeFiles(streams.lent)
	if err != nil {
		_ = streams.wait()
		return nil, err
	}
	streams.feed()
	return g, nil
}

func (p Policy) launcher(command Command) (launcher, error) {
	if p.Off {
		program, err := ownProgram()
		return launcher{args: []string{program}}, err
	}
	view, err := p.view(command)
	if err != nil {
		return launcher{}, err
	}
	return p.confined(view)
}

func (p Policy) launch(command Command, streams *streams) (*group, error) {
	how, err := p.launcher(command)
	if err != nil {
		return nil, err
	}
	defer closeFiles(how.files)
	orders, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	replies, replying, err := os.Pipe()
	if err != nil {
		closeFiles([]*os.File{orders, lifeline})
		return nil, err
	}
	defer replies.Close()

	var complaints strings.Builder
	supervisor := exec.Command(how.args[0], append(how.args[1:], supervisorFlag)...)
	supervisor.Dir = "/"
	supervisor.Env = []string{}
	supervisor.Stderr = &complaints
	supervisor.WaitDelay = time.Second
	supervisor.ExtraFiles = slices.Concat([]*os.File{orders, replying}, streams.files[:], how.files)
	supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err = supervisor.Start()
	closeFiles([]*os.File{orders, replying})
	if err != nil {
		_ = lifeline.Close()
		return nil, err
	}

	// If the order cannot be sent, no reply comes either.
	_ = gob.NewEncoder(lifeline).Encode(order{Args: command.Args, Dir: command.Dir, Env: command.Env, OwnTerminal: command.OwnTerminal, Confinement: how.confines})
	var answer reply
	err = gob.NewDecoder(replies).Decode(&answer)
	if err == nil && answer.Failure == "" {
		return &group{supervisor: supervisor, lifeline: lifeline, streams: streams}, nil
	}

	_ = lifeline.Close()
	exit := supervisor.Wait()
	cause := strings.TrimSpace(complaints.String())
	if cause == "" {
		cause = fmt.Sprint(exit)
	}
	switch {
	case answer.NotFound:
		return nil, p.notFound(command.Args[0])
	case answer.Failure != "":
		return nil, errors.New(answer.Failure)
	case p.Off:
		return nil, fmt.Errorf("the command's supervisor did not start: %s", cause)
	}
	return nil, &UnavailableError{Cause: cause, Remedy: remedy(cause)}
}

func (p Policy) notFound(program string) error {
	missing := &exec.Error{Name: program, Err: exec.ErrNotFound}
	outside, err := exec.LookPath(program)
	if p.Off || err != nil {
		return missing
	}
	return fmt.Errorf("%w: the sandbox hides %s; allow its folder with --allow-read", missing, outside)
}

func (g *group) interrupt() { _, _ = g.lifeline.Write([]byte{interruptOrder}) }

func (g *group) kill() { _ = g.lifeline.Close() }

func (g *group) wait() error {
	exit := g.supervisor.Wait()
	g.kill()
	copying := g.streams.wait()
	// The delay is reported only after a success, and only for the supervisor's own complaints, as on a starved machine.
	if exit != nil && !errors.Is(exit, exec.ErrWaitDelay) {
		return exit
	}
	return copying
}

func closeFiles(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
