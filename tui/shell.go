package tui

import (
	"cmp"
	"context"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"delta/protocol"
	"delta/tui/look"
)

// shell is what sections and dialogs may ask of the console. Only the loop touches it.
type shell struct {
	ctx      context.Context
	options  Options
	terminal *os.File
	commands []tea.Cmd // for Update to return

	connection
	queries
	directory
	dossier dossier

	now     protocol.Time // the daemon's; it stands still while the daemon is away
	wakeAt  time.Time     // the earliest that anything has asked to be looked at again
	working int           // jobs under way
	flash   flash
	dialogs []dialog
	drafts  map[string][]string
	trail   []section // opened from the current screen, and closed by esc
	target  target    // of the action that is being run
}

func newShell(ctx context.Context, options Options) *shell {
	sh := &shell{ctx: ctx, options: options, terminal: cmp.Or(options.Terminal, os.Stdout), drafts: map[string][]string{}}
	sh.dossier.sh = sh
	return sh
}

// step is a message that the loop runs.
type step func()

// async runs work off the loop. It must touch no model; the step that it returns may.
func (sh *shell) async(work func(context.Context) step) {
	const patience = 30 * time.Second
	sh.commands = append(sh.commands, func() tea.Msg {
		ctx, cancel := context.WithTimeout(sh.ctx, patience)
		defer cancel()
		return work(ctx)
	})
}

func (sh *shell) wake(at time.Time) {
	if sh.wakeAt.IsZero() || at.Before(sh.wakeAt) {
		sh.wakeAt = at
	}
}

// Invoke implements [protocol.Invoker]. A read-only console offers no action that writes; this is the second lock.
func (sh *shell) Invoke(ctx context.Context, op *protocol.Spec, in, out any) error {
	if sh.options.ReadOnly && op.Writes() && op.Role != protocol.Anyone {
		return protocol.Forbidden.Errorf("this console is read-only")
	}
	return sh.options.Client.Invoke(ctx, op, in, out)
}

// flash is a message that the footer shows for a while.
type flash struct {
	line  look.Line
	until time.Time
}

func (sh *shell) say(text string) {
	sh.flash = flash{look.Good.Text("✓ " + text), time.Now().Add(4 * time.Second)}
}

func (sh *shell) complain(text string) {
	sh.flash = flash{look.Bad.Text("✗ " + text), time.Now().Add(10 * time.Second)}
}

// tell writes to the terminal. It is one write, so it cannot land inside one of Bubble Tea's.
func (sh *shell) tell(sequence string) { _, _ = sh.terminal.WriteString(sequence) }

func (sh *shell) setTitle(title string) { sh.tell(ansi.SetWindowTitle(title)) }

func (sh *shell) copy(text string) {
	text = protocol.Printable(text)
	sh.tell(ansi.SetSystemClipboard(text))
	sh.say("Copied " + protocol.Shorten(protocol.PrintableLine(text), 48))
}

func (sh *shell) visit(s section) { sh.trail = append(sh.trail, s) }

// age is how long ago something was, for a column.
func (sh *shell) age(then protocol.Time) look.Line {
	if then == 0 {
		return ""
	}
	return look.Muted.Text(look.Span(sh.now.Sub(then)))
}

// ago is [shell.age] in a sentence.
func (sh *shell) ago(then protocol.Time) look.Line {
	if then == 0 {
		return ""
	}
	return look.Muted.Text(look.Span(sh.now.Sub(then)) + " ago")
}
