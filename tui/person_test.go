package tui_test

import (
	"context"
	"encoding/base64"
	"image/color"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	. "delta/daemon/daemontest"
	"delta/protocol"
	"delta/protocol/client"
	"delta/tui"
	"delta/tui/virtual"
)

const (
	enter  = virtual.Enter
	escape = virtual.Escape
	tab    = virtual.Tab
	submit = virtual.Submit

	wipe = "\x15" // ctrl+u empties a field
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("UTC", 0)
	lipgloss.SetColorProfile(termenv.TrueColor)
	lipgloss.SetHasDarkBackground(true)
	os.Exit(m.Run())
}

// person sits at a terminal.
type person struct {
	*virtual.Terminal
	t *testing.T
}

func sit(t *testing.T, width, height int, background color.Color) person {
	t.Helper()
	terminal, err := virtual.Open(width, height, background)
	Must(t, err)
	t.Cleanup(terminal.Close)
	return person{terminal, t}
}

// watch runs a signed-in console in this process, on the daemon's driven clock.
func watch(d *Daemon, width, height int, changes ...func(*tui.Options)) person {
	t := d.T.(*testing.T)
	t.Helper()
	p := sit(t, width, height, color.Black)
	options := tui.Options{Client: d.Connect(d.Operator.Key).Client, SignedIn: true, Home: d.Home, Terminal: p.TTY, Now: d.Now}
	for _, change := range changes {
		change(&options)
	}
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- tui.Run(ctx, options) }()
	t.Cleanup(func() {
		stop()
		Must(t, <-ended)
	})
	p.sees("●")
	return p
}

// launch runs the real deltatui.
func (p person) launch(home client.Home, env []string, args ...string) *exec.Cmd {
	p.t.Helper()
	command := exec.Command(Binary(p.t, "deltatui"), args...)
	Must(p.t, p.Start(command, append([]string{client.EnvHome + "=" + string(home), client.EnvURL + "=", "DELTA_LISTEN=127.0.0.1:0"}, env...)...))
	p.t.Cleanup(func() {
		_ = command.Process.Kill() // unless it has quit
		_ = command.Wait()
	})
	return command
}

func (p person) patience() context.Context {
	ctx, cancel := context.WithTimeout(p.t.Context(), Patience)
	p.t.Cleanup(cancel)
	return ctx
}

// types sends keys, and waits until the screen shows the texts.
func (p person) types(keys string, then ...string) {
	p.t.Helper()
	Must(p.t, p.Type(keys))
	p.sees(then...)
}

func (p person) sees(texts ...string) {
	p.t.Helper()
	Must(p.t, p.AwaitText(p.patience(), texts...))
}

func (p person) until(holds func() bool) {
	p.t.Helper()
	Must(p.t, p.Await(p.patience(), holds))
}

func (p person) seesNo(text string) {
	p.t.Helper()
	p.until(func() bool { return !strings.Contains(p.Text(), text) })
}

// leaves presses esc, and waits for it to close what showed the text. A key that came at once would read as alt+key.
func (p person) leaves(text string) {
	p.t.Helper()
	p.types(escape)
	p.seesNo(text)
}

// isOn waits until the selected row of the list holds the text.
func (p person) isOn(text string) {
	p.t.Helper()
	p.until(func() bool {
		_, row, _ := strings.Cut(p.Text(), "\n│▸")
		row, _, _ = strings.Cut(row, "│")
		return strings.Contains(row, text)
	})
}

func (p person) received(sequence string) {
	p.t.Helper()
	p.until(func() bool { return strings.Contains(p.Received(), sequence) })
}

// copied waits until the console has put a text on the clipboard, and returns the last.
func (p person) copied() string {
	p.t.Helper()
	const opening = "\x1b]52;c;"
	p.received(opening)
	received := p.Received()
	encoded, _, _ := strings.Cut(received[strings.LastIndex(received, opening)+len(opening):], "\a")
	text, err := base64.StdEncoding.DecodeString(encoded)
	Must(p.t, err)
	return string(text)
}

func tabs(n int) string { return strings.Repeat(tab, n) }

func needsReview(f *protocol.TaskFields) { f.Review = true }

func priority(n int) func(*protocol.TaskFields) {
	return func(f *protocol.TaskFields) { f.Priority = &n }
}

func ask(agent *Caller, held protocol.Task, question string, options ...string) protocol.Decision {
	agent.T.Helper()
	return Call(agent, protocol.DecisionsAsk, protocol.Question{Fence: held.Fence(), Question: question, Options: options})
}

func answerTo(agent *Caller, d protocol.Decision) protocol.Text {
	agent.T.Helper()
	return Call(agent, protocol.DecisionsGet, protocol.AwaitDecision{ID: d.ID, Wait: protocol.MaxWaitSeconds}).Answer
}

func finish(agent *Caller, held protocol.Task, evidence ...protocol.Evidence) {
	agent.T.Helper()
	Call(agent, protocol.TasksComplete, protocol.Completion{Fence: held.Fence(), Evidence: evidence})
}

func claimFor(agent *Caller, task protocol.Task, lease time.Duration) protocol.Task {
	agent.T.Helper()
	return *Call(agent, protocol.TasksClaimByID, protocol.ClaimByID{ID: task.ID, LeaseSeconds: new(int(lease.Seconds()))}).Task
}
