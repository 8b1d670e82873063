package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"delta/daemon"
	"delta/doctor"
	"delta/protocol"
	"delta/protocol/client"
)

const (
	backgroundFlag = "background"
	startedReport  = "started\n"
	// rivalTimeout is how long another daemon, which won the race for the home folder, may take to start.
	rivalTimeout  = 10 * time.Second
	answerTimeout = 3 * time.Second
)

func startCommand(a *app) *cobra.Command {
	var settings settingFlags
	cmd := command("start", "Run the daemon in the background, unless it runs already", func(ctx context.Context, _ []string) error {
		config, err := settings.load()
		if err != nil {
			return err
		}
		err = spawn(ctx, config.Home, settings.given())
		already := err != nil && exitCode(err) == exitConflict
		if err != nil && !already {
			return err
		}
		waiting, cancel := context.WithTimeout(ctx, rivalTimeout)
		defer cancel()
		local := client.New(client.Options{Socket: config.Home.Socket(), REST: true, Retry: rivalTimeout})
		status, failure := a.status(waiting, local, false)
		switch {
		case failure != nil:
			return cmp.Or(err, failure)
		case already && len(settings.given()) > 0:
			return err // it does not run as was asked
		case already:
			note("A daemon is already running.")
		}
		return output(a, status, printStatus)
	})
	settings = a.daemonFlags(cmd)
	return cmd
}

// spawn starts "deltad serve" apart from this terminal, and returns once it serves or has failed.
func spawn(ctx context.Context, home client.Home, settings map[string]string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	crashes, err := daemon.CrashFile(home)
	if err != nil {
		return err
	}
	defer func() { _ = crashes.Close() }()
	child := exec.Command(program, "serve", "--"+backgroundFlag, "--home", string(home))
	child.Stderr = crashes
	child.SysProcAttr = detached()
	child.Env = os.Environ()
	for name, value := range settings {
		// Any user can read a process's arguments, and a database's URL may hold a password.
		child.Env = append(child.Env, daemon.SettingVariable(name)+"="+value)
	}
	pipe, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = child.Process.Signal(os.Interrupt) })()
	report := bufio.NewReader(pipe)
	if first, _ := report.Peek(len(startedReport)); string(first) == startedReport {
		return nil
	}
	cause, _ := io.ReadAll(report) // whatever came is the cause
	if err := child.Wait(); len(cause) == 0 {
		return fmt.Errorf("the daemon ended before it served (%w); see %s", cmp.Or(err, io.EOF), crashes.Name())
	}
	return exitError{child.ProcessState.ExitCode(), errors.New(string(cause))}
}

func stopCommand(a *app) *cobra.Command {
	return command("stop", "Stop the daemon of this home folder, and wait until it has", func(ctx context.Context, _ []string) error {
		type outcome struct {
			Stopped bool `json:"stopped"`
		}
		stopped, err := daemon.Stop(ctx, a.home())
		if err != nil {
			return err
		}
		if !stopped {
			return output(a, outcome{}, says[outcome]("No daemon is running in %s.", a.home()))
		}
		return output(a, outcome{true}, says[outcome]("Stopped."))
	})
}

// daemonStatus leaves the process empty for a remote daemon.
type daemonStatus struct {
	daemon.Process
	Version    string `json:"version"`
	Home       string `json:"home,omitzero"`
	Socket     string `json:"socket,omitzero"`
	NeedsSetup bool   `json:"needs_setup"`
}

func statusCommand(a *app) *cobra.Command {
	return command("status", "Say whether the daemon runs, and how to reach it", func(ctx context.Context, _ []string) error {
		ctx, cancel := context.WithTimeout(ctx, answerTimeout)
		defer cancel()
		status, err := a.status(ctx, a.newClient(""), isRemote())
		if err != nil {
			return err
		}
		return output(a, status, printStatus)
	})
}

func (a *app) status(ctx context.Context, from *client.Client, remote bool) (daemonStatus, error) {
	health, err := protocol.HealthCheck.Call(ctx, from, protocol.None{})
	if errors.Is(err, context.DeadlineExceeded) {
		return daemonStatus{}, exitError{exitNoDaemon, fmt.Errorf("the daemon does not answer; see its log in %s", a.home())}
	}
	if err != nil {
		return daemonStatus{}, a.explainAbsence(err)
	}
	setup, err := protocol.SetupStatus.Call(ctx, from, protocol.None{})
	status := daemonStatus{Version: health.Version, NeedsSetup: setup.Needed}
	if remote || err != nil {
		status.URL = os.Getenv(client.EnvURL)
		return status, err
	}
	status.Home = string(a.home())
	status.Socket = a.home().Socket()
	status.Process, err = daemon.Running(ctx, a.home())
	return status, err
}

func printStatus(s daemonStatus) {
	process := ""
	if s.PID != 0 {
		process = fmt.Sprint(s.PID, ", started ", cell(s.StartedAt))
	}
	say("deltad %s is running.", s.Version)
	printFields("Address", s.URL, "Socket", s.Socket, "Database", s.Database, "Process", process)
	if s.Version != protocol.Version {
		note("But %s", doctor.SameVersionAdvice())
	}
	if s.NeedsSetup {
		say("\nIt has no operator yet. Open the console with deltatui, or run: deltad operator setup NAME")
	}
}
