package tui

import (
	"time"

	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"delta/protocol"
	"delta/tui/look"
)

// screen is a numbered tab, with one section or a few.
type screen struct {
	name     string
	sections []section
	at       int
}

// console is the root model.
type console struct {
	*shell
	screens []*screen
	at      int

	inbox  *inbox
	pulse  *pulse
	leases *taskList
	glance *taskList // beside the inbox

	width, height int
	reading       bool // keys scroll the preview
	filtering     bool
	filterInput   textinput.Model

	alarm   time.Time // when the timer that counts fires
	frame   string    // empty when it must be drawn again
	drawnAt time.Time
	painted []look.Line
}

func newConsole(sh *shell) *console {
	c := &console{shell: sh, pulse: &pulse{shell: sh}, leases: newLeases(sh), glance: newLeases(sh), filterInput: newInput()}
	c.inbox = newInbox(sh)
	c.screens = []*screen{
		{name: "Inbox", sections: []section{c.inbox}},
		{name: "Leases", sections: []section{c.leases}},
		{name: "Tasks", sections: []section{newUnfinishedTasks(sh), newRecentTasks(sh), newFactSearch(sh), newProjects(sh, c.pulse)}},
		{name: "Agents", sections: []section{newAgents(sh, c.pulse), newOperators(sh), newChannels(sh)}},
		{name: "Memory", sections: memorySections(sh)},
		{name: "Rules", sections: []section{newRules(sh), newSources(sh), newRecurrences(sh), newWebhooks(sh)}},
		{name: "Activity", sections: []section{newEventLog(sh, c.pulse)}},
	}
	return c
}

func (c *console) section() section {
	if len(c.trail) > 0 {
		return c.trail[len(c.trail)-1]
	}
	s := c.screens[c.at]
	return s.sections[s.at]
}

func (c *console) show(screen, section int) {
	c.at, c.screens[screen].at, c.trail, c.reading = screen, section, nil, false
	c.section().list().revisit()
}

// Init implements [tea.Model].
func (c *console) Init() tea.Cmd { return c.settle() }

// alarm is the message of a timer.
type alarm time.Time

// Update implements [tea.Model].
func (c *console) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	frame, link := c.frame, c.link
	c.frame = ""
	switch m := message.(type) {
	case tea.WindowSizeMsg:
		c.width, c.height = m.Width, m.Height
	case tea.KeyMsg:
		c.typed(m)
	case tea.MouseMsg:
		c.pointed(m)
	case step:
		m()
	case alarm:
		if c.alarm.Equal(time.Time(m)) {
			c.alarm = time.Time{}
		}
		if c.working == 0 && c.drawnAt.Unix() == time.Now().Unix() { // no countdown has moved, so it only starts a fetch
			c.frame = frame
		}
	case news:
		for _, s := range m {
			s()
		}
		c.awaitNews()
		if link == c.link { // events only make queries stale; the picture changes when a reply comes
			c.frame = frame
		}
	}
	return c, c.settle()
}

// settle lets all that is on screen ask for its data, sets the one timer, and hands over the commands.
func (c *console) settle() tea.Cmd {
	c.wakeAt = time.Time{}
	if c.link != unstarted {
		c.readClock()
		c.load()
		c.wake(time.Now().Truncate(time.Second).Add(time.Second)) // countdowns and ages
	}
	if c.working > 0 {
		c.wake(time.Now().Add(spinnerStep))
	}
	if at := c.wakeAt; !at.IsZero() && (c.alarm.IsZero() || at.Before(c.alarm)) {
		c.alarm = at
		c.commands = append(c.commands, tea.Tick(time.Until(at), func(time.Time) tea.Msg { return alarm(at) }))
	}
	commands := c.commands
	c.commands = nil
	return tea.Batch(commands...)
}

func (c *console) load() {
	c.beginPass()
	c.inbox.source.need = max(c.inbox.source.need, c.pulse.silence())
	c.inbox.loadItems()
	c.loadDirectory()
	c.section().load()
	c.pulse.load(c.inbox.loaded)
	if c.layout().glance.height > 0 {
		// Nothing is selected there, so no row may outstay its lease.
		c.glance.moveOn = true
		c.glance.loadRows()
		c.glance.cursor = 0
	}
}

func (c *console) leaseCount() int { return c.pulse.stats.value.ByStatus[protocol.Claimed] }
