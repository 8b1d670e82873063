package tui

import (
	"delta/protocol"
	"delta/tui/screen"
	"delta/tui/screens/activity"
	"delta/tui/screens/agents"
	"delta/tui/screens/inbox"
	"delta/tui/screens/leases"
	"delta/tui/screens/memory"
	"delta/tui/screens/rules"
	"delta/tui/screens/tasks"
)

// newScreens returns every screen, in the order of their tabs. Their keys are 1 to 9, so there is room for nine.
// Docs and hints name those keys, so add a screen at the end.
func newScreens(host screen.Host) []*screen.Screen {
	inboxScreen := inbox.New(host)
	leasesScreen := leases.New(host)
	inboxScreen.Aside = leases.NewAside(host, leasesScreen)
	return []*screen.Screen{
		inboxScreen,
		leasesScreen,
		tasks.New(host),
		agents.New(host),
		memory.New(host),
		rules.New(host),
		activity.New(host),
	}
}

// links implements [screen.Links].
type links struct{ host screen.Host }

func (l links) TaskTree(id protocol.ID, number int64) screen.Section {
	return tasks.NewTree(l.host, id, number)
}

func (l links) TaskPlan(id protocol.ID, number int64) screen.Section {
	return tasks.NewPlan(l.host, id, number)
}

func (l links) TaskFacts(task protocol.Task) screen.Section { return tasks.NewFacts(l.host, task) }

func (l links) TaskMemories(task protocol.Task) screen.Section { return memory.OfTask(l.host, task) }

func (l links) AgentMemories(agent protocol.Agent) screen.Section {
	return memory.OfAgent(l.host, agent)
}
