// Package tui is Delta's console.
//
// The root model ([console]) draws one [section] at a time, as a list beside a preview, under any open [dialog].
// Sections get their data through a [query], which fetches again when an event concerns it, and change things
// through a [job]. Both run off the loop, and report back in a message that the loop runs.
package tui

import (
	"context"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/protocol/client"
)

// Options say what the console connects to, and as whom.
type Options struct {
	Client   *client.Client
	SignedIn bool        // Client holds an operator's token already
	Operator string      // the name to sign in with
	Home     client.Home // where the keys of new agents are saved
	ReadOnly bool

	// For tests: a terminal other than the process's own, and the daemon's clock.
	Terminal *os.File
	Now      func() protocol.Time
}

// Run shows the console until the person quits or ctx ends. Signals are the caller's to handle.
func Run(ctx context.Context, options Options) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	setup, err := protocol.SetupStatus.Call(ctx, options.Client, protocol.None{})
	if err != nil {
		return err
	}
	sh := newShell(ctx, options)
	settings := []tea.ProgramOption{
		tea.WithContext(ctx), tea.WithAltScreen(), tea.WithMouseCellMotion(), tea.WithFPS(ticksPerSecond),
		tea.WithoutSignalHandler(), // Bubble Tea's own deadlocks when the same signal also ends ctx
	}
	if options.Terminal != nil {
		settings = append(settings, tea.WithInput(options.Terminal), tea.WithOutput(options.Terminal))
	}
	root := newConsole(sh)
	switch {
	case options.SignedIn:
		sh.follow()
	case setup.Needed && options.ReadOnly:
		return protocol.Forbidden.Errorf("there is no operator yet; start once without --read-only")
	case setup.Needed:
		sh.askForSetup()
	default:
		sh.askForSignIn()
	}
	_, err = tea.NewProgram(root, settings...).Run()
	sh.leave()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// leave gives the terminal its title back, and ends a session that the console began.
func (sh *shell) leave() {
	sh.setTitle("")
	if sh.link == live && !sh.options.SignedIn {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(sh.ctx), time.Second)
		defer cancel()
		_, _ = protocol.Logout.Call(ctx, sh.options.Client, protocol.None{}) // the token dies with this process anyway
	}
}
