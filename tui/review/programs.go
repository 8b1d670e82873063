package review

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
	"delta/tui/diff"
	"delta/tui/look"
	"delta/tui/loop"
	"delta/tui/screen"
)

func (v *view) openPager() {
	d := v.shown()
	parts := []string{d.messages}
	for _, f := range d.files {
		parts = append(parts, f.Source)
	}
	text, writer := io.Pipe()
	go func() { _ = writer.CloseWithError(writeHarmless(writer, parts)) }()

	// As in git, the setting is a piece of shell. Told to quit at a short text, less would be gone at once.
	pager := cmp.Or(os.Getenv("PAGER"), "less")
	command := exec.Command("sh", "-c", pager)
	command.Env = append(os.Environ(), "LESS="+os.Getenv("LESS")+" -+F")
	command.Stdin = text
	v.host.Terminal().Exec(command, func(err error) {
		_ = text.Close()
		if err != nil {
			v.host.ShowError(pager + ": " + err.Error())
		}
	})
}

// writeHarmless spells out what a pager might pass on to the terminal, or hide.
func writeHarmless(to io.Writer, parts []string) error {
	out := bufio.NewWriter(to)
	for _, part := range parts {
		for line := range strings.Lines(part) {
			if _, err := out.WriteString(diff.Show(strings.TrimSuffix(line, "\n")).Text + "\n"); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// OpenShell gives the terminal to a shell in the workspace of a task that has had a run.
func OpenShell(host screen.Host, task *data.TaskDetails) {
	id, number, project, change := task.ID, task.Number, task.ProjectID, task.Change
	agent := task.Runs[len(task.Runs)-1].Agent
	home := host.Session().Home()
	prepare := func(ctx context.Context, daemon protocol.Invoker) (*exec.Cmd, error) {
		if change != nil && !exists(change.Repository.GitDir) {
			return nil, fmt.Errorf("the workspace is on another machine, where %s runs. In the repository there, run: deltad task shell %d", agent, number)
		}
		command := exec.Command(loop.Deltad(), "task", "shell", string(id))
		command.Env = append(os.Environ(), client.EnvHome+"="+string(home))
		if exists(home.KeyFile(agent)) {
			command.Env = append(command.Env, client.EnvAgent+"="+agent, client.EnvKey+"=")
		}
		var err error
		command.Dir, err = repositoryOf(ctx, daemon, project)
		return command, err
	}
	data.Once(host.Session(), prepare, func(command *exec.Cmd, err error) {
		if err != nil {
			host.ShowError(look.Capital(err.Error()))
			return
		}
		var complaint strings.Builder
		command.Stderr = &complaint
		host.Terminal().Exec(command, func(err error) {
			if err != nil {
				host.ShowError(cmp.Or(protocol.PrintableLine(complaint.String()), err.Error()))
			}
		})
	})
}

// repositoryOf returns the folder of a project's repository, or "" for the current one. It goes by an operator's setting,
// and not by where a change says that it is from, as git trusts the repository that it runs in.
func repositoryOf(ctx context.Context, daemon protocol.Invoker, project protocol.ID) (string, error) {
	projects, err := protocol.ProjectsSettings.Call(ctx, daemon, protocol.SettingsFilter{})
	if err != nil {
		return "", err
	}
	for _, settings := range projects {
		gitDir := settings.Repository.GitDir
		if settings.ID == project && filepath.Base(gitDir) == ".git" && exists(gitDir) {
			return filepath.Dir(gitDir), nil
		}
	}
	return "", nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
