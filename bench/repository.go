package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"delta/protocol"
)

// repository is a project that deltad init has made, with a person's home folder of its own.
type repository struct {
	*deltad
	folder string
	env    []string
}

// newRepository commits that many small files, and makes the repository a project.
func (d *deltad) newRepository(name string, files int, initFlags ...string) *repository {
	top := must(os.MkdirTemp(d.r.folder, name))
	d.r.cleanup(func() { _ = os.RemoveAll(top) })
	p := &repository{deltad: d, folder: filepath.Join(top, name), env: []string{"HOME=" + top, "XDG_CACHE_HOME=", "XDG_STATE_HOME=", "XDG_CONFIG_HOME="}}
	for i := range files {
		path := filepath.Join(p.folder, fmt.Sprint("package", i/100), fmt.Sprint("file", i, ".txt"))
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintln("a line of file", i), 40)), 0o644))
	}
	p.git("init", "--initial-branch=main")
	p.git("config", "user.name", "Bench")
	p.git("config", "user.email", "bench@example.invalid")
	p.git("config", "gc.auto", "0")
	p.git("add", ".")
	p.git("commit", "--quiet", "-m", "Start")
	p.git("gc", "--quiet")
	p.asOperator(append([]string{"init", "--name", name}, initFlags...)...)
	return p
}

func (p *repository) git(args ...string) string {
	command := exec.CommandContext(p.r.ctx, "git", args...)
	command.Dir, command.Env = p.folder, append(os.Environ(), p.env...)
	return outputOf(command)
}

func outputOf(command *exec.Cmd) string {
	output, err := command.CombinedOutput()
	if err != nil {
		check(fmt.Errorf("%s: %w: %.2000s", command, err, output))
	}
	return string(output)
}

// command returns deltad, to be run in the repository.
func (p *repository) command(args ...string) *exec.Cmd {
	command := p.r.command(p.home, "deltad", args...)
	command.Dir, command.Env = p.folder, append(command.Env, p.env...)
	return command
}

func (p *repository) asOperator(args ...string) string {
	command := p.command(args...)
	command.Stdin = strings.NewReader(passphrase + "\n")
	return outputOf(command)
}

func (p *repository) addTask() protocol.Task {
	in := newTask()
	in.ProjectID = protocol.ID(filepath.Base(p.folder))
	return must(protocol.TasksCreate.Call(p.r.ctx, p.operator, in))
}

// loop is a running deltad run --loop.
type loop struct {
	lines *bufio.Scanner
	stop  func()
}

// startLoop returns once the runner is waiting for a task.
func (p *repository) startLoop(script string, flags ...string) loop {
	command := p.command(append(append([]string{"run", "--loop"}, flags...), "--", "sh", "-c", script)...)
	printed := must(command.StderrPipe())
	check(command.Start())
	l := loop{lines: bufio.NewScanner(printed), stop: sync.OnceFunc(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_, _ = io.Copy(io.Discard, printed)
		_ = command.Wait()
	})}
	p.r.cleanup(l.stop)
	l.await("is waiting for a task")
	return l
}

// await reads the runner's standard error up to a line that holds the text.
func (l loop) await(text string) {
	for l.lines.Scan() {
		if strings.Contains(l.lines.Text(), text) {
			return
		}
		if strings.Contains(l.lines.Text(), " failed: ") || strings.Contains(l.lines.Text(), " outage: ") {
			break
		}
	}
	check(fmt.Errorf("the runner never printed %q; its last line: %s", text, l.lines.Text()))
}
