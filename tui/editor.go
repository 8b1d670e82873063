package tui

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
)

// inEditor hands a text to the person's editor, and passes on what was saved.
func (sh *shell) inEditor(text string, saved func(string)) {
	file, err := os.CreateTemp("", "delta-*.md")
	if err != nil {
		sh.complain(err.Error())
		return
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		sh.complain(err.Error())
		return
	}
	// As in git, the setting is a piece of shell, so that it may hold arguments.
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	command := exec.Command("sh", "-c", editor+` "$1"`, "sh", file.Name())
	sh.commands = append(sh.commands, tea.ExecProcess(command, func(failure error) tea.Msg {
		content, err := os.ReadFile(file.Name())
		_ = os.Remove(file.Name())
		return step(func() {
			sh.commands = append(sh.commands, tea.EnableMouseCellMotion)
			if err = cmp.Or(failure, err); err != nil {
				sh.complain(fmt.Sprintf("%s: %v", editor, err))
				return
			}
			saved(strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")))
		})
	}))
}
