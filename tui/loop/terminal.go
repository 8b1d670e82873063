package loop

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
)

// Terminal is what the console asks of its terminal, apart from Bubble Tea's frames.
type Terminal struct {
	loop *Loop
	file *os.File
}

// NewTerminal returns the terminal behind a file.
func NewTerminal(loop *Loop, file *os.File) *Terminal { return &Terminal{loop: loop, file: file} }

// Send writes a control sequence. It is one write, so it cannot land inside one of Bubble Tea's.
func (t *Terminal) Send(sequence string) { _, _ = t.file.WriteString(sequence) }

// SetTitle names the window. The title must be printable.
func (t *Terminal) SetTitle(title string) { t.Send(ansi.SetWindowTitle(title)) }

// Notify rings the bell, with a desktop notification. The text must be printable.
func (t *Terminal) Notify(text string) { t.Send(ansi.Notify(text) + "\a") }

// SetClipboard copies a text as it is.
func (t *Terminal) SetClipboard(text string) { t.Send(ansi.SetSystemClipboard(text)) }

// Exec gives the terminal to a program, and calls done on the loop when it has ended.
func (t *Terminal) Exec(command *exec.Cmd, done func(error)) {
	t.loop.Queue(tea.ExecProcess(command, func(err error) tea.Msg {
		return Callback(func() {
			t.loop.Queue(tea.EnableMouseCellMotion) // Bubble Tea does not restore it
			done(err)
		})
	}))
}

// Edit opens a text in the person's editor, and calls done on the loop with what was saved.
func (t *Terminal) Edit(text string, done func(saved string, err error)) {
	path, err := writeTemporary(text)
	if err != nil {
		done("", err)
		return
	}
	// As in git, the setting is a piece of shell, so that it may hold arguments.
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	t.Exec(exec.Command("sh", "-c", editor+` "$1"`, "sh", path), func(err error) {
		defer os.Remove(path)
		if err != nil {
			done("", fmt.Errorf("%s: %w", editor, err))
			return
		}
		content, err := os.ReadFile(path)
		if err != nil {
			done("", fmt.Errorf("%s: %w", editor, err))
			return
		}
		saved := strings.TrimPrefix(string(content), "\ufeff")
		done(strings.TrimSpace(saved), nil)
	})
}

func writeTemporary(text string) (string, error) {
	file, err := os.CreateTemp("", "delta-*.md")
	if err != nil {
		return "", err
	}
	_, writeErr := file.WriteString(text)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}
