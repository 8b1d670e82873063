package tui

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"delta/protocol"
	"delta/tui/data"
	"delta/tui/look"
	"delta/tui/loop"
	"delta/tui/screen"
	"delta/tui/widget"
)

// How long the footer shows a message.
const successDuration, errorDuration = 4 * time.Second, 10 * time.Second

// host implements [screen.Host] and [widget.Host].
type host struct {
	loop     *loop.Loop
	terminal *loop.Terminal
	session  *data.Session
	dialogs  *widget.Dialogs
	nav      *navigation
	repeats  repeatGuard

	message      look.Line // in the footer
	messageUntil time.Time
}

func newHost(ctx context.Context, options Options) *host {
	h := &host{loop: loop.New(ctx)}
	h.terminal = loop.NewTerminal(h.loop, cmp.Or(options.Terminal, os.Stdout))
	h.session = data.NewSession(h.loop, data.Config{
		Client:   options.Client,
		Home:     options.Home,
		ReadOnly: options.ReadOnly,
		Now:      options.Now,
	})
	h.dialogs = widget.NewDialogs(h)
	h.nav = newNavigation(newScreens(h))
	return h
}

func (h *host) Session() *data.Session { return h.session }

func (h *host) Terminal() *loop.Terminal { return h.terminal }

func (h *host) Links() screen.Links { return links{h} }

func (h *host) Open(dialog widget.Dialog) { h.dialogs.Open(dialog) }

func (h *host) Push(section screen.Section) { h.nav.push(section) }

// ShowSuccess is not green, which would pass for a verdict on the work that it names.
func (h *host) ShowSuccess(text string) {
	h.showMessage(look.Accent.Text("✓ "+text), successDuration)
}

func (h *host) ShowError(text string) { h.showMessage(look.Bad.Text("✗ "+text), errorDuration) }

func (h *host) showMessage(line look.Line, duration time.Duration) {
	h.message = line
	h.messageUntil = time.Now().Add(duration)
}

func (h *host) Copy(text string) {
	text = protocol.Printable(text)
	h.terminal.SetClipboard(text)
	h.ShowSuccess("Copied " + protocol.Shorten(protocol.PrintableLine(text), 48))
}

func (h *host) Run(job data.Job) {
	h.RunOn(h.dialogs.Target, job, func(err error) {
		if err != nil {
			h.ShowError(err.Error())
		}
	})
}

func (h *host) RunOn(target widget.Target, job data.Job, done func(error)) {
	h.session.Start(job, func(err error) {
		h.repeats.jobEnded()
		done(err)
		if err != nil {
			h.jobFailed(job, err)
			return
		}
		target.Done()
		if job.Success != "" {
			h.ShowSuccess(job.Success)
		}
		if job.Then != nil {
			job.Then()
		}
		if job.Masked != nil {
			h.reportMasked(job.Masked())
		}
	})
}

// reportMasked adds to a job's message that its text was not stored as it was typed.
func (h *host) reportMasked(kinds []string) {
	if len(kinds) == 0 {
		return
	}
	warning := look.Warn.Text("a credential in it was masked: " + strings.Join(kinds, ", "))
	h.showMessage(look.Dotted(h.message.If(time.Now().Before(h.messageUntil)), warning), errorDuration)
}

func (h *host) jobFailed(job data.Job, err error) {
	if job.Failed != nil {
		job.Failed()
	}
	if protocol.CodeOf(err) == protocol.Unauthenticated && h.session.State() == data.SignedOut && !h.dialogs.IsOpen() {
		h.AskForSignIn()
	}
}

// runAction binds whatever the action opens or runs to the rows that are selected now.
func (h *host) runAction(action widget.Action) {
	h.messageUntil = time.Time{}
	h.dialogs.Target = h.nav.rows().TargetOf(action)
	action.Run()
}
