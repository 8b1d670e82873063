// Package loop connects the console's models to Bubble Tea's loop and to the terminal.
//
// Models are touched only on the loop, and nothing there may block. Slow work runs elsewhere, and comes back as a
// [Callback].
package loop

import (
	"context"
	"time"

	tea "github.com/charmbracelet/bubbletea"
)

// Callback is a message that the loop runs.
type Callback func()

// Loop collects the commands and the timer that models ask for while one message is handled.
type Loop struct {
	ctx      context.Context
	commands []tea.Cmd
	wakeAt   time.Time // the earliest time asked for since the last flush
	timerAt  time.Time // when the earliest running timer fires
}

// New returns a loop whose work ends with ctx.
func New(ctx context.Context) *Loop { return &Loop{ctx: ctx} }

// Context ends when the console does.
func (l *Loop) Context() context.Context { return l.ctx }

// Queue hands a command to Bubble Tea once the present message is handled.
func (l *Loop) Queue(command tea.Cmd) { l.commands = append(l.commands, command) }

// Go runs work off the loop, with a deadline. It must touch no model; the callback that it returns may.
func (l *Loop) Go(work func(context.Context) Callback) {
	const timeout = 30 * time.Second
	l.Queue(func() tea.Msg {
		ctx, cancel := context.WithTimeout(l.ctx, timeout)
		defer cancel()
		return work(ctx)
	})
}

// WakeAt asks for a message at the given time or before. Ask again after each message.
func (l *Loop) WakeAt(at time.Time) {
	if l.wakeAt.IsZero() || at.Before(l.wakeAt) {
		l.wakeAt = at
	}
}

// TimerMsg is the message that [Loop.WakeAt] asks for. Pass it to [Loop.TimerFired].
type TimerMsg time.Time

// TimerFired notes that a timer has ended.
func (l *Loop) TimerFired(message TimerMsg) {
	if l.timerAt.Equal(time.Time(message)) {
		l.timerAt = time.Time{}
	}
}

// Flush returns all that was asked for since the last call, as one command.
func (l *Loop) Flush() tea.Cmd {
	at := l.wakeAt
	l.wakeAt = time.Time{}
	if !at.IsZero() && (l.timerAt.IsZero() || at.Before(l.timerAt)) {
		l.timerAt = at
		l.Queue(tea.Tick(time.Until(at), func(time.Time) tea.Msg { return TimerMsg(at) }))
	}
	commands := l.commands
	l.commands = nil
	return tea.Batch(commands...)
}
