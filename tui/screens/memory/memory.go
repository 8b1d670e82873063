// Package memory is the screen of what agents remember, and of what they are told.
package memory

import (
	"delta/protocol"
	"delta/tui/look"
	"delta/tui/manage"
	"delta/tui/screen"
	"delta/tui/widget"
)

// New returns the screen.
func New(host screen.Host) *screen.Screen {
	whose := &scope{}
	return &screen.Screen{
		Name:     "Memory",
		Sections: []screen.Section{newMemories(host, whose), newCommits(host, whose), newBriefings(host, whose), newNotes(host)},
	}
}

// scope is the agent whose memory is shown, or every agent. The screen's sections share one.
type scope struct {
	agent protocol.ID
	name  string
}

func (s *scope) label() look.Line {
	if s.agent == "" {
		return look.Muted.Text("all agents")
	}
	return look.Code.Text(s.name)
}

func (s *scope) chooseAction(host screen.Host) widget.Action {
	return widget.Key("a", "choose an agent", func() {
		manage.ChooseAgent(host, "Whose memory", "all agents", func(id protocol.ID, name string) {
			*s = scope{agent: id, name: name}
		})
	})
}
