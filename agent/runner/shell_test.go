package runner_test

import (
	"context"
	"image/color"
	"os/exec"
	"testing"

	. "delta/daemon/daemontest"
	"delta/tui/virtual"
)

func TestAShellInAWorkspaceIsConfinedAndHasATerminalOfItsOwn(t *testing.T) {
	s := newShop(t)
	s.init()
	task := s.Operator.NewTask("Write it", inShop)
	s.start(`echo "the agent's" > work.txt`).exits(0)
	Contains(t, s.launch(s.env, "", "task", "shell", "1").exits(1), "needs a terminal")

	terminal, err := virtual.Open(200, 30, color.Black)
	Must(t, err)
	defer terminal.Close()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	shell := exec.CommandContext(ctx, Binary(t, "deltad"), "task", "shell", string(task.ID))
	shell.Dir, shell.Env = s.repository, s.env
	Must(t, terminal.Start(shell, "SHELL=/bin/sh", "CHECKOUT="+s.repository))
	types := func(line, answer string) {
		t.Helper()
		Must(t, terminal.Type(line+"\r"))
		Must(t, terminal.AwaitText(ctx, answer))
	}
	Must(t, terminal.AwaitText(ctx, "inside the sandbox"))
	types("cat work.txt", "the agent's")
	types("stty size </dev/tty", "30 200")
	types(`test -e "$CHECKOUT/.git/config" || echo "hidden $((1+1)) [$DELTA_HOME]"`, "hidden 2 []")
	types(`printf '\033]52;c;eA==\a\033\001]52;c;eA==\a\033[1mbold %s\n' text`, "bold text")
	Lacks(t, terminal.Received(), "\x1b]52", "\x1b\x01")
	Contains(t, s.launch(s.env, "", "task", "shell", "1").exits(6), "another shell")
	types(`sh -c 'echo "asleep $((1+2))"; exec sleep 600'`, "asleep 3")
	types("\x03", "^C")
	types(`echo "awake $((2+2))"; exit 3`, "awake 4")
	Must(t, shell.Wait())
}
