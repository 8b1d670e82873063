// Package tui is Delta's console.
//
// This package is the root model. It draws the header, the footer and one section of one screen, as a list beside a
// preview, and passes each key on. It knows the screens only through the contract in [screen]; screens.go lists them.
package tui

import (
	"cmp"
	"context"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/protocol/client"
	"delta/tui/data"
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
	h := newHost(ctx, options)
	switch {
	case options.SignedIn:
		h.session.Connect()
	case setup.Needed && options.ReadOnly:
		return protocol.Forbidden.Errorf("there is no operator yet; start once without --read-only")
	case setup.Needed:
		h.askForSetup(options.Operator)
	case setup.Several:
		name := cmp.Or(options.Operator, options.Home.LastOperator())
		h.openSignIn(name, name == "")
	default:
		h.openSignIn(options.Operator, false)
	}

	settings := []tea.ProgramOption{
		tea.WithContext(ctx),
		tea.WithAltScreen(),
		tea.WithMouseCellMotion(),
		tea.WithFPS(ticksPerSecond),
		tea.WithoutSignalHandler(), // Bubble Tea's own deadlocks when the same signal also ends ctx
	}
	if options.Terminal != nil {
		settings = append(settings, tea.WithInput(options.Terminal), tea.WithOutput(options.Terminal))
	}
	_, err = tea.NewProgram(newRoot(h), settings...).Run()

	h.terminal.SetTitle("")
	if h.session.State() == data.Live && !options.SignedIn {
		signOut(ctx, options.Client)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func signOut(ctx context.Context, daemon protocol.Invoker) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = protocol.Logout.Call(ctx, daemon, protocol.None{}) // the token dies with this process anyway
}
